"""Videos, through PyAV: read from a file or as they arrive, and written."""
