"""The Scrapy adapters. They connect the plain logic to the engine and decide nothing themselves."""
