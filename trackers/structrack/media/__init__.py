"""Users' files: images, videos and annotations."""
