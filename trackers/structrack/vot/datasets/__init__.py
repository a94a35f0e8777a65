"""Datasets as they are downloaded."""
