"""Users' files: images, videos and annotations."""

CHANNELS = ("color", "ir", "depth")  # the toolkit's kinds of image, in our order of preference
