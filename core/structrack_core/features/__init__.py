"""Descriptions of image boxes as vectors or maps."""
