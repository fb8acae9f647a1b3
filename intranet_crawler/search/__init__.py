"""Queries, ranking and snippets, and the indexes that follow the store: the built-in one, and OpenSearch."""
