"""Finding servers that nothing links to, and their names."""
