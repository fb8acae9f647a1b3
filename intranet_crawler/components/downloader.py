"""Scrapy's downloader without its slots, which would pace a second time what the frontier has already paced.

It is also the one place that sees how every download ends, whatever the middlewares do, so it reports that.
"""

import asyncio
from typing import Any

from scrapy import Request, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.internet.defer import Deferred

from intranet_crawler.components.outcomes import is_for_the_spider, outcome_of, outcome_of_error
from intranet_crawler.components.services import services_of
from intranet_crawler.components.visit import VISIT, Visit, visit_of
from intranet_crawler.frontier.messages import Abandoned, Refused, Unreachable
from intranet_crawler.states import Reason, Refusal


class LeaseDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        # The first component to be built, so that a store that cannot be opened ends the crawl before it starts.
        self._frontier = services_of(crawler).frontier
        super().__init__(crawler)
        self._count = crawler.stats.inc_value
        self._tasks: set[asyncio.Task[Response | Request]] = set()
        # A feed holds what the run downloaded, and a user's pipeline expects the same.
        self._read_unchanged = bool(self.settings.getdict("FEEDS") or self.settings.getdict("ITEM_PIPELINES"))

    def fetch(self, request: Request, spider: Any = None) -> Deferred[Response | Request]:
        self.active.add(request)
        task = asyncio.get_running_loop().create_task(self._fetch(request))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return Deferred.fromFuture(task)

    def abandon_all(self) -> None:
        for task in self._tasks:
            # After its first step. A task that is cancelled before that never runs, and the engine would wait for ever.
            task.get_loop().call_soon(task.cancel)

    async def _fetch(self, request: Request) -> Response | Request:
        visit = visit_of(request)
        try:
            result = await self.middleware.download_async(self._transfer, request)
        except asyncio.CancelledError:
            if visit:
                visit.outcome = Abandoned()
                visit.settle()
            request.errback = None
            raise IgnoreRequest("the crawl is stopping") from None
        except Exception as error:
            if visit is None:
                raise
            expected = outcome_of_error(error, visit.exchange)
            visit.outcome = expected or Refused(Refusal(Reason.ERROR, f"its download raised {error!r}"))
            if isinstance(expected, Unreachable):
                request.errback = None  # the URL has not failed: it waits for its server
            visit.settle()
            if expected:  # `why` has it, so no traceback is logged
                raise IgnoreRequest(str(error)) from error
            raise
        finally:
            self.active.discard(request)
        if visit and isinstance(result, Request):
            result.meta[VISIT] = visit
        elif visit and isinstance(result, Response):
            self._report(visit, request, result)
        return result

    async def _transfer(self, request: Request) -> Response:
        if visit := visit_of(request):
            if visit.downloads:
                await asyncio.sleep(visit.lease.pause)
            visit.downloads += 1
        send, spider = self.signals.send_catch_log, self.crawler.spider
        send(signals.request_reached_downloader, request=request, spider=spider)
        self._count("downloader/request_count")
        try:
            response = await self.handlers.download_request_async(request)
        except Exception:
            self._count("downloader/exception_count")
            raise
        else:
            self._count("downloader/response_count")
            self._count(f"downloader/response_status_count/{response.status}")
            self._count("downloader/response_bytes", len(response.body))
            send(signals.response_downloaded, response=response, request=request, spider=spider)
        finally:
            send(signals.request_left_downloader, request=request, spider=spider)
        return response

    def _report(self, visit: Visit, request: Request, response: Response) -> None:
        visit.outcome = outcome_of(response, visit, read_unchanged=self._read_unchanged)
        response.request = request = response.request or request
        request.meta[VISIT] = visit
        if is_for_the_spider(visit, request):
            self._frontier.release(visit.lease, visit.outcome)
        else:
            visit.settle()
            request.callback = _no_output
            request.meta["handle_httpstatus_all"] = True


def _no_output(response: Response, **cb_kwargs: Any) -> None:
    """The callback of answers that are the frontier's business alone."""
