"""robots.txt, asked before every download."""

from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest

from intranet_crawler.components.services import services_of
from intranet_crawler.components.visit import visit_of
from intranet_crawler.scope import urls
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.states import Refusal, Role


class ForbiddenError(IgnoreRequest):
    def __init__(self, refusal: Refusal) -> None:
        super().__init__(f"Forbidden by robots.txt: {refusal.detail}")
        self.refusal = refusal


class IntranetRobotsTxtMiddleware(RobotsTxtMiddleware):
    """It has the frontier's rules, so the stock middleware's race for them cannot arise.

    The frontier spends no turn on a URL that it knows to be forbidden. The rules may have changed since, and another
    middleware may have changed the URL. `dont_obey_robotstxt` is not honoured.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._services = services_of(crawler)

    async def process_request(self, request: Request, spider: Any = None) -> None:
        visit = visit_of(request)
        if visit and request.url == visit.url:
            url = request.url
            # A worker has no rules at hand, and goes by its owner's verdict.
            policy = None if visit.lease.role == Role.ROBOTS else self._services.frontier.robots(urls.split(url)[0])
        else:
            url = urls.resolve(request.url) or ""
            policy = await self._fetch_policy(url)
        if policy and (refusal := self._services.frontier.gate.refuse_by_robots(url, policy)):
            self.crawler.stats.inc_value("robotstxt/forbidden")
            raise ForbiddenError(refusal)

    async def _fetch_policy(self, url: str) -> RobotsPolicy:
        guard = self._services.guard
        if await guard.address(url) is None:
            raise IgnoreRequest(f"{url} is out of scope")
        return await guard.policy(urls.split(url)[0])
