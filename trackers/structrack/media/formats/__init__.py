"""Annotation formats: one module each, read and written there."""
