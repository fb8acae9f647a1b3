"""The built-in index: a folder beside the store, which can always be built again from it."""
