"""The base of the reading commands. It is defined elsewhere, since Scrapy would list it here as a command."""

from intranet_crawler.components.reading_command import ReadingCommand

__all__ = ["ReadingCommand"]
