"""Arguments and settings, parsed and checked once. `settings.py` declares them, and `sites.py` the site options."""
