"""Pixels, and what is measured on them: sums, superpixels, masks and outlines."""
