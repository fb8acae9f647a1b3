"""One module for each `scrapy` command."""
