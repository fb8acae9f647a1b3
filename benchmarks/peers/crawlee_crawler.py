"""A peer: Crawlee's ParselCrawler, keeping each page's title and text. Arguments: the output file, then URLs."""

import asyncio
import json
import sys
from pathlib import Path

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient


async def crawl(output, urls):
    async def keep(context):
        await context.enqueue_links(strategy="same-origin")
        page = context.selector
        page.css("script, style").drop()
        title, text = page.xpath("//title/text()").get(), page.xpath("normalize-space(//body)").get()
        print(json.dumps({"url": context.request.url, "title": title, "text": text}), file=output)

    crawler = ParselCrawler(
        request_handler=keep,
        respect_robots_txt_file=True,
        max_request_retries=0,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(desired_concurrency=32, max_concurrency=32),
        configure_logging=False,
    )
    await crawler.run(urls)


with Path(sys.argv[1]).open("w") as file:
    asyncio.run(crawl(file, sys.argv[2:]))
