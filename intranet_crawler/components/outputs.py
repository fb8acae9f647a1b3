"""The outermost spider middleware, which knows when a page is done."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from intranet_crawler.components.pipelines import Passage, current_passage
from intranet_crawler.components.visit import PARENT, VISIT, Visit, visit_of
from intranet_crawler.frontier.messages import Abandoned, Read
from intranet_crawler.items import PageItem
from intranet_crawler.states import Reason, Refusal


class SettlingMiddleware:
    """No signal says that a response's last output has been dealt with, so this one hands them on itself.

    The page's record goes last, after its members'. The store's pipeline then settles the lease, with all at hand.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._item_dropped, signals.item_dropped)
        crawler.signals.connect(self._item_error, signals.item_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in start:
            if isinstance(output, Request):
                output.meta["is_start_request"] = True
            yield output

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        visit: Visit | None = response.meta.get(VISIT)
        if visit is None:
            async for output in result:
                yield output
            return
        engine, page = self._crawler.engine, None
        try:
            async for output in result:
                if isinstance(output, Request):
                    output.meta.pop(VISIT, None)  # copied along with the rest of response.meta
                    output.meta[PARENT] = visit
                    engine.crawl(output)
                elif isinstance(output, PageItem) and output.get("container"):
                    member = visit.members.pop(output.get("url", ""), None)
                    await self._pipe(output, response, Passage(visit, member) if member else None)
                elif page is None and _is_page_of(output, visit):
                    page = output
                elif output is not None:
                    await self._pipe(output, response, None)
        finally:
            if page is not None:
                await self._pipe(page, response, Passage(visit))
            visit.settle()

    def process_spider_exception(self, response: Response, exception: Exception) -> None:
        """A callback that fails after the page was read has kept its record and its links; see the spider."""
        visit = visit_of(response.request)
        if visit is None or isinstance(visit.outcome, Read):
            return
        if isinstance(exception, CloseSpider):
            visit.outcome = Abandoned()
        elif visit.exchange.is_success:
            visit.refuse(Refusal(Reason.ERROR, f"its callback raised {exception!r}"))
        visit.settle()

    async def _pipe(self, item: Any, response: Response, passage: Passage | None) -> None:
        current_passage.set(passage)
        await self._crawler.engine.scraper.start_itemproc_async(item, response=response)
        current_passage.set(None)

    def _item_dropped(self, exception: Exception) -> None:
        passage = current_passage.get()
        if passage and not passage.member:
            passage.visit.refuse(Refusal(Reason.DROPPED, f"an item pipeline dropped it: {exception}".rstrip(": ")))

    def _item_error(self, failure: Failure) -> None:
        if passage := current_passage.get():
            passage.visit.refuse(Refusal(Reason.ERROR, f"an item pipeline raised {failure.value!r}"))


def _is_page_of(output: object, visit: Visit) -> bool:
    """The spider's record, or the copy that another middleware made of it."""
    return visit.page_item is not None and (output is visit.page_item or isinstance(output, PageItem))
