"""Rows as tables, CSV and JSON lines, and reports in words. Crawled text stays text in all of them."""
