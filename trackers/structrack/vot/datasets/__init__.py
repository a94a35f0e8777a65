"""Datasets as they are downloaded. To add one, put a module here with a subclass of `Dataset`."""
