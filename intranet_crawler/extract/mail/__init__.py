"""Mail, as MIME or as Outlook saves it."""
