"""Optional outputs beside the store: metrics and raw copies."""
