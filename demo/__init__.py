"""A small intranet on loopback, and a crawl of it: `make demo`."""
