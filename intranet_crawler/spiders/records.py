"""From a response to extraction's input, and from its output to the page record."""

import time
from urllib.parse import quote

from scrapy.http import Response

from intranet_crawler.components.headers import header, robots_tags
from intranet_crawler.components.visit import Visit
from intranet_crawler.discovery import certificates
from intranet_crawler.extract.reading import Link, Reading, Source
from intranet_crawler.extract.written_dates import is_likely_date
from intranet_crawler.items import OnDemand, PageItem
from intranet_crawler.scope import urls
from intranet_crawler.scope.focus import Topic
from intranet_crawler.states import Role
from intranet_crawler.store.queries import iso_time
from intranet_crawler.text.http_dates import parse_http_date

_JUST_NOW_SECONDS = 2


def source_of(response: Response, visit: Visit) -> Source:
    return Source(
        url=response.url,
        body=response.body,
        content_type=header(response, b"Content-Type"),
        disposition=header(response, b"Content-Disposition"),
        refresh=header(response, b"Refresh"),
        robots_tags=robots_tags(response),
        agent=visit.frontier.gate.scope.agent,
        expect_sitemap=visit.lease.role == Role.SITEMAP and not _may_be_a_page(response),
        archives=visit.frontier.gate.scope.archives.opens(visit.lease.url, visit.lease.address),
    )


def last_modified(response: Response) -> float | None:
    """None where it is only the time of asking, as scripts send it."""
    modified = parse_http_date(header(response, b"Last-Modified"))
    if modified is None or not is_likely_date(modified):
        return None
    now = parse_http_date(header(response, b"Date")) or time.time()
    return modified if modified < now - _JUST_NOW_SECONDS else None


def _may_be_a_page(response: Response) -> bool:
    """A sitemap line may name a page for people, and a missing sitemap may redirect to any page of the site."""
    is_html = "html" in header(response, b"Content-Type") and b"<" in response.body[:1024]
    return is_html and not response.url.endswith("/sitemap.xml")


def page_item(visit: Visit, reading: Reading, topic: Topic | None) -> PageItem:
    lease = visit.lease
    exchange = visit.exchange
    now = time.time()
    origin = urls.split(lease.url)[0]
    return PageItem(
        url=f"{lease.url}#{quote(reading.member)}" if reading.member else lease.url,
        status=exchange.status,
        content_type=reading.content_type,
        charset=reading.charset,
        language=reading.language,
        title=reading.title,
        text=reading.text,
        main_text=reading.main_text,
        depth=lease.depth,
        referrer=lease.url if reading.member else lease.referrer,
        fetched_at=iso_time(now),
        modified_at=iso_time(reading.modified_at or visit.last_modified),
        container=lease.url if reading.member else None,
        content_hash=reading.content_hash,
        access="login" if exchange.logged_in else "public",
        noarchive=bool(reading.noarchive),
        score=topic.page_score(reading.title, reading.main_text) if topic else None,
        tls=certificates.problems(exchange.certificate, urls.parse_origin(origin).host, now)
        if exchange.certificate
        else [],
        links=OnDemand(_link_records, reading.links, origin),
        positions=None,
        duplicate_of=None,
        published=None,
        page_kind=None,
        seq=None,
    )


def _link_records(links: list[Link], origin: str) -> list[dict[str, str]]:
    return [{"url": link.url, "kind": urls.link_kind(link.url, origin), "text": link.text} for link in links]
