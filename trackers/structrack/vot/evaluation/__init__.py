"""The toolkit's evaluation, in parallel, and whether its stored results still hold."""
