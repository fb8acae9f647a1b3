"""The pages for those who run the network: servers, one site, why, and status."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus

from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import parse_target
from intranet_crawler.store.reports import published
from intranet_crawler.store.reports.published import Row
from intranet_crawler.store.reports.status import problems, status
from intranet_crawler.web import pictures
from intranet_crawler.web.paging import Paging, whole_number
from intranet_crawler.web.rendering import Answer, problem

_SERVERS_A_PAGE = 100
_BLOCKS_DRAWN = 24
_ROWS_LISTED = 200  # of broken links, and of each reason; the reports have them all


@dataclass
class Sample:
    """The first rows of many."""

    rows: list[Row] = field(default_factory=list)
    total: int = 0

    def add(self, row: Row) -> None:
        self.total += 1
        if self.total <= _ROWS_LISTED:
            self.rows.append(row)


def servers_page(db: sqlite3.Connection, parameters: Mapping[str, str]) -> Answer:
    asked = {name: parameters.get(name, "").strip() for name in ("q", "show")}
    matching = [host | {"look": pictures.look_of(host)} for host in _matching(published.hosts(db), asked["q"])]
    hosts = [host for host in matching if asked["show"] in ("", host["look"])]
    paging = Paging(whole_number(parameters, "page", 1), _SERVERS_A_PAGE, len(hosts))
    blocks = pictures.address_blocks(hosts)
    values = {
        "asked": asked,
        "hosts": hosts[paging.offset : paging.offset + paging.size],
        "paging": paging,
        "looks": pictures.LOOKS,
        "counts": Counter(host["look"] for host in matching),
        "blocks": blocks[:_BLOCKS_DRAWN],
        "further_blocks": blocks[_BLOCKS_DRAWN:],
        "hours": pictures.servers_up_by_hour(hosts),
    }
    return Answer("servers.html", values)


def site_page(db: sqlite3.Connection, parameters: Mapping[str, str]) -> Answer:
    host = _host_at(db, parameters.get("url", ""))
    if host is None:
        return problem(HTTPStatus.NOT_FOUND, "No server has been found there.")
    broken = Sample()
    for row in published.broken(db, host["url"]):
        broken.add(row)
    skipped: dict[str, Sample] = defaultdict(Sample)
    for row in published.skipped(db, host["url"]):
        skipped[row["reason"]].add(row)
    values = {
        "host": host | {"look": pictures.look_of(host)},
        "looks": pictures.LOOKS,
        "broken": broken,
        "skipped": sorted(skipped.items(), key=lambda item: -item[1].total),
        "hours": pictures.servers_up_by_hour([host]),
    }
    return Answer("site.html", values)


def why_page(db: sqlite3.Connection, parameters: Mapping[str, str]) -> Answer:
    asked = parameters.get("url", "").strip()
    try:
        answer = published.why(db, asked) if asked else None
    except ConfigError as error:
        return Answer("why.html", {"asked": asked, "answer": None, "error": str(error)}, HTTPStatus.BAD_REQUEST)
    host = _host_at(db, answer["url"]) if answer else None
    return Answer("why.html", {"asked": asked, "answer": answer, "host": host, "error": None})


def status_page(db: sqlite3.Connection, _: Mapping[str, str]) -> Answer:
    return Answer("status.html", {"status": status(db), "problems": problems(db)})


def _host_at(db: sqlite3.Connection, text: str) -> Row | None:
    url = urls.normalize(text)
    if not (url and url.startswith(urls.FETCHABLE)):
        return None
    origin = urls.split(url)[0]
    try:
        hosts = published.hosts(db, origin + "/")
    except ConfigError:
        return None
    return next((host for host in hosts if origin in (host["url"], *host["aliases"])), None)


def _matching(hosts: Iterable[Row], text: str) -> list[Row]:
    """An address or a range is matched as such, and anything else as a piece of text."""
    try:
        target = parse_target(text)
    except ConfigError:
        target = None
    if target and target.first and target.port is None:
        return [host for host in hosts if target.spans(urls.parse_address(host["address"] or ""))]
    return [host for host in hosts if text.casefold() in _description(host).casefold()]


def _description(host: Row) -> str:
    facts = [host[name] for name in ("url", "address", "title", "server", "owner")]
    return "\n".join(filter(None, [*facts, *host["aliases"]]))
