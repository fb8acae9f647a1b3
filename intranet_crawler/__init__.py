"""Finds every web and FTP server in an address range, crawls them politely, and makes them searchable."""

__version__ = "2.0.0"
