"""The SQLite file: its schema, the one write connection, and every query."""
