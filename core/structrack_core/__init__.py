"""Numerical parts of the trackers: arrays in, arrays out."""
