"""FCT and SCT."""
