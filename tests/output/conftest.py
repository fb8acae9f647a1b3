from tests.commands.fixtures import scrapy, store

__all__ = ["scrapy", "store"]
