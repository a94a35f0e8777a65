"""One module for each annotation format. All read into `structrack.media.tracks`."""
