"""Pages that scripts build."""
