"""The questions that people ask of a store."""
