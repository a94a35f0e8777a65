"""The windows in which the user draws first boxes, and corrects a run."""
