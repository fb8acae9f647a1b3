"""What the crawl makes: documents, who may read them, and how alike they are. It imports nothing of ours."""
