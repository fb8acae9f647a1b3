from tests.commands.fixtures import rows, scrapy, store

__all__ = ["rows", "scrapy", "store"]
