"""The one owner of URL state: what is queued, what is lent out, and how each URL ended."""
