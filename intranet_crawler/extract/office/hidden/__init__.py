"""Takes hidden text and tracked deletions out of a file before any reader sees it, so no fallback can show them."""
