"""The fusion trackers."""
