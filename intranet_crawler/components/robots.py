"""robots.txt as the last check before any download."""

from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.robotstxt import RobotParser

from intranet_crawler.components.visit import visit_of
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.spiders.intranet import spider_of


class IntranetRobotsTxtMiddleware(RobotsTxtMiddleware):
    """The frontier lends no URL before its robots.txt is known, so the stock middleware's race cannot arise.

    What comes here unchecked is a URL that another middleware changed, or a request sent straight to the engine.
    `dont_obey_robotstxt` is not honoured.
    """

    async def process_request(self, request: Request, spider: Any = None) -> None:
        visit = visit_of(request)
        if visit is None or request.url != visit.url:
            self.process_request_2(await self.robot_parser(request), request)

    async def robot_parser(self, request: Request) -> RobotParser:
        url, checkpoint = urls.resolve(request.url) or "", spider_of(self.crawler).checkpoint
        if await checkpoint.address(url) is None:
            raise IgnoreRequest(f"{request.url} is out of scope")
        return _PolicyParser(await checkpoint.policy(urls.split(url)[0]), spider_of(self.crawler).frontier.gate)


class _PolicyParser(RobotParser):
    def __init__(self, policy: RobotsPolicy, gate: Gate) -> None:
        self._gate = gate
        self._policy = policy

    @classmethod
    def from_crawler(cls, crawler: Crawler, robotstxt_body: bytes) -> "_PolicyParser":
        gate = spider_of(crawler).frontier.gate
        return cls(RobotsPolicy(robotstxt_body, gate.scope.agent), gate)

    def allowed(self, url: str | bytes, user_agent: str | bytes) -> bool:
        resolved = urls.resolve(url if isinstance(url, str) else url.decode())
        return resolved is not None and self._gate.refuse_by_robots(resolved, self._policy) is None
