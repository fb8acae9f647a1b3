"""The search index's tables: part of the store's format, like schema.py."""

SEARCH_FORMAT_1 = ""
