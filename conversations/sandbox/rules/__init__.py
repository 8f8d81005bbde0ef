"""The checks with which the sandbox refuses what Meta refuses."""
