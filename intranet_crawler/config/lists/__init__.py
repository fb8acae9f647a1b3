"""Lists of targets and names."""
