"""Windows shares: SMB 2 and 3."""
