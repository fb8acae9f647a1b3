"""Optional outputs beside the store: a search server, metrics, and raw copies."""
