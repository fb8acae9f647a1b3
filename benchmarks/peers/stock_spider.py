"""A peer: Scrapy as it comes, breadth-first and polite, keeping each page's title and text."""

from typing import ClassVar
from urllib.parse import urlsplit

from scrapy.http import HtmlResponse
from scrapy.spiders import CrawlSpider, Rule


class StockSpider(CrawlSpider):
    name = "stock"
    rules = (Rule(callback="parse_start_url", follow=True),)
    custom_settings: ClassVar = {
        "CONCURRENT_REQUESTS": 32,
        "DEPTH_PRIORITY": 1,
        "LOG_LEVEL": "WARNING",
        "REMOTE_CONTROL_ENABLED": False,
        "ROBOTSTXT_OBEY": True,
        "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
        "TELNETCONSOLE_ENABLED": False,
    }

    def __init__(self, urls):
        super().__init__(start_urls=urls.split(), allowed_domains=[urlsplit(url).hostname for url in urls.split()])

    def parse_start_url(self, response):
        if isinstance(response, HtmlResponse):
            response.css("script, style").drop()
            text = response.xpath("normalize-space(//body)").get()
            yield {"url": response.url, "title": response.xpath("//title/text()").get(), "text": text}
