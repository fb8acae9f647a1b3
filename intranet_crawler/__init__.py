"""Finds every web and FTP server in an address range, crawls them politely, and makes them searchable."""

__version__ = "1.1.0"
