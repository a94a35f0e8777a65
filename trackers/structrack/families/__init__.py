"""One frame loop per family of trackers; the presets configure them."""
