"""From bytes to title, text and links."""
