"""Where a target and the camera are going."""
