"""Reading an HTML page: its text, what it says of itself, and its links."""
