"""Search without its storage: how text becomes terms, what a query means, how results are ranked and quoted."""
