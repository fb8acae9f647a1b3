"""The search and inventory pages. They only read the store."""
