"""What may be fetched: targets, the URL normal form, robots rules, traps."""
