"""Scrapy's downloader without its slots, which would pace a second time what the frontier has already paced.

It is also the one place that sees how every download ends, whatever the middlewares do, so it reports that.
"""

import asyncio
import logging
from collections.abc import Awaitable
from typing import Any

from scrapy import Request, signals
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.internet.defer import Deferred

from intranet_crawler.components.engine import loaded_handler, no_callback
from intranet_crawler.components.handlers import IntranetDownloadHandler
from intranet_crawler.components.outcomes import (
    handles_status,
    is_for_the_spider,
    location_of,
    outcome_of,
    outcome_of_error,
    will_come_again,
)
from intranet_crawler.components.requests import without_credentials
from intranet_crawler.components.services import services_of
from intranet_crawler.components.unchanged import UnchangedPages
from intranet_crawler.components.visit import VISIT, Visit, visit_of
from intranet_crawler.fetch.messages import ShortageError
from intranet_crawler.frontier.messages import Abandoned, Redirected, Refused, Unchanged
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, Refusal, Role

logger = logging.getLogger(__name__)

_SHORTAGE_PAUSE = 1  # seconds


class LeaseDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        # The first component to be built, so that a store that cannot be opened ends the crawl before it starts.
        self._services = services_of(crawler)
        self._frontier = self._services.frontier
        super().__init__(crawler)
        self.unchanged = UnchangedPages()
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
            if not self._note_last_try(visit):
                request.errback = None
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
        elif isinstance(result, Response):
            result = self._redirected(request, result) or result
        if isinstance(result, Response):
            self._count("response_received_count")
        return result

    def _redirected(self, request: Request, response: Response) -> Request | None:
        """For a request with no lease, such as a FilesPipeline's. The next one passes the same checks."""
        location = location_of(response)
        if not location or request.meta.get("dont_redirect") or handles_status(self.crawler, request, response.status):
            return None
        hops = request.meta.get("redirect_times", 0) + 1
        if hops > self._services.config.max_redirects:
            raise IgnoreRequest(f"more than {hops - 1} redirects in a row (REDIRECT_MAX_TIMES)")
        if not location.startswith(urls.FETCHABLE) or self._frontier.gate.refuse_action(location):
            raise IgnoreRequest(f"it redirects to {location.partition('?')[0]}, which is left alone")
        following = request.replace(url=location, meta={**request.meta, "redirect_times": hops, "verbatim_url": True})
        if response.status not in (307, 308) and request.method != "HEAD":
            following = following.replace(method="GET", body=b"")
        return without_credentials(following, first_url=request.url)

    def _note_last_try(self, visit: Visit) -> bool:
        is_last = not will_come_again(visit, self._services.config.retries)
        if is_last and not isinstance(visit.outcome, Redirected):
            self._services.codec.forget(visit.lease)
        return is_last

    async def _transfer(self, request: Request) -> Response:
        if visit := visit_of(request):
            if visit.downloads:
                await asyncio.sleep(visit.lease.pause)
            visit.downloads += 1
        send, spider = self.signals.send_catch_log, self.crawler.spider
        send(signals.request_reached_downloader, request=request, spider=spider)
        self._count("downloader/request_count")
        try:
            response = await self._download_by_handler(request)
        except ShortageError as error:
            await self._bear_shortage(error)
            raise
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

    def _download_by_handler(self, request: Request) -> Awaitable[Response]:
        """Scrapy would parse the whole URL to learn its scheme."""
        handler = loaded_handler(self.handlers, request.url.partition(":")[0])
        if isinstance(handler, IntranetDownloadHandler):
            return handler.download_request(request)
        return self.handlers.download_request_async(request)

    async def _bear_shortage(self, error: ShortageError) -> None:
        if not self.crawler.stats.get_value("intranet/shortages"):
            logger.warning("Downloads wait for this machine (%s); raise ulimit -n, or lower CONCURRENT_REQUESTS", error)
        self._count("intranet/shortages")
        await asyncio.sleep(_SHORTAGE_PAUSE)

    def _report(self, visit: Visit, request: Request, response: Response) -> None:
        follow = visit.lease.role == Role.ROBOTS or not handles_status(self.crawler, request, response.status)
        visit.outcome = outcome_of(response, visit, read_unchanged=self._read_unchanged, follow_redirect=follow)
        response.request = request = response.request or request
        request.meta[VISIT] = visit
        is_last_try = self._note_last_try(visit)
        if is_last_try and is_for_the_spider(visit, request):
            self._frontier.release(visit.lease, visit.outcome)
            return
        request.callback = no_callback
        if isinstance(visit.outcome, Unchanged):
            self.unchanged.add(visit)
        else:
            visit.settle()
