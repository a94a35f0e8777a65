"""The toolkit's analysis and report, plus speed, OTB's plots, attributes and intervals."""
