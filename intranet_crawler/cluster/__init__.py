"""One frontier shared by several processes: leases go out through Redis, and results come back."""
