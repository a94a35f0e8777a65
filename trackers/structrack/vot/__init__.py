"""Preparing, driving and reading the VOT toolkit."""
