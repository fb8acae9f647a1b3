"""What FTP servers and shares have in common."""
