"""The pages for those who run the network: servers, one site, why, and status."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from http import HTTPStatus

from intranet_crawler import clock
from intranet_crawler.config.live import Notice
from intranet_crawler.errors import ConfigError
from intranet_crawler.output.reasons import reason_as_heading
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import TargetSet, parse_target
from intranet_crawler.store.reports import published
from intranet_crawler.store.reports.health import problems
from intranet_crawler.store.reports.published import Row
from intranet_crawler.store.reports.status import status
from intranet_crawler.store.visibility import GivenRules
from intranet_crawler.text.wording import duration
from intranet_crawler.web import pictures
from intranet_crawler.web.paging import Paging, whole_number
from intranet_crawler.web.rendering import Answer, problem

_SERVERS_A_PAGE = 100
_BLOCKS_DRAWN = 24
_ROWS_LISTED = 200  # of broken links, and of each reason; the reports have them all

# What the list can be narrowed to besides a look, each with its label.
_MARKS: dict[str, tuple[str, Callable[[Row], object]]] = {
    "new": ("New", lambda host: host["change"] == "new"),
    "missing": ("Missing", lambda host: host["change"] == "missing"),
    "certificate": ("Certificate warning", lambda host: host["tls"]),
    "outage": ("Outage", lambda host: host["outage"]),
    "shares": ("Shares open to guests", lambda host: host["open_shares"]),
}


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
    matching = [_for_show(host) for host in _matching(published.hosts(db), asked["q"])]
    hosts = [host for host in matching if not asked["show"] or asked["show"] in host["filters"]]
    paging = Paging(whole_number(parameters, "page", 1), _SERVERS_A_PAGE, len(hosts))
    blocks = pictures.address_blocks(hosts)
    values = {
        "asked": asked,
        "hosts": hosts[paging.offset : paging.offset + paging.size],
        "paging": paging,
        "looks": pictures.LOOKS,
        "marks": {name: label for name, (label, _) in _MARKS.items()},
        "total": len(matching),
        "counts": Counter(name for host in matching for name in host["filters"]),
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
        skipped[reason_as_heading(row["reason"])].add(row)
    values = {
        "host": _for_show(host),
        "looks": pictures.LOOKS,
        "broken": broken,
        "skipped": sorted(skipped.items(), key=lambda item: -item[1].total),
        "hours": pictures.servers_up_by_hour([host]),
    }
    return Answer("site.html", values)


def why_page(db: sqlite3.Connection, parameters: Mapping[str, str], rules: GivenRules) -> Answer:
    asked = parameters.get("url", "").strip()
    try:
        answer = published.why(db, asked, rules.preview(db)) if asked else None
    except ConfigError as error:
        return Answer("why.html", {"asked": asked, "answer": None, "error": str(error)}, HTTPStatus.BAD_REQUEST)
    host = _host_at(db, answer["url"]) if answer else None
    return Answer("why.html", {"asked": asked, "answer": answer, "host": host, "error": None})


def status_page(db: sqlite3.Connection, _: Mapping[str, str], notices: Sequence[Notice] = ()) -> Answer:
    return Answer("status.html", {"notices": notices, "status": status(db), "problems": problems(db)})


def _for_show(host: Row) -> Row:
    look = pictures.look_of(host)
    marks = [name for name, (_, applies) in _MARKS.items() if applies(host)]
    return host | {"look": look, "filters": [look, *marks], "gone_for": _gone_for(host)}


def _gone_for(host: Row) -> str | None:
    if host["state"] != "asleep":
        return None
    seconds = clock.now() - datetime.fromisoformat(host["last_seen"]).timestamp()
    return duration(seconds) if seconds >= 0 else None  # the clock has been set back since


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


def _matching(hosts: list[Row], text: str) -> list[Row]:
    """An address, a range or a URL is matched as such, and anything else as a piece of text."""
    try:
        target = parse_target(text)
    except ConfigError:
        target = None
    if target and target.first and target.port is None:
        return [host for host in hosts if target.spans(urls.parse_address(host["address"] or ""))]
    if target and target.url:
        targets = TargetSet([text])
        at_url = [host for host in hosts if _answers_at(host, targets)]
        if at_url:
            return at_url
    return [host for host in hosts if _is_described_by(host, text)]


def _answers_at(host: Row, targets: TargetSet) -> bool:
    origins = map(urls.parse_origin, (host["url"], *host["aliases"]))
    return any(targets.matching(origin) for origin in origins)


def _is_described_by(host: Row, text: str) -> bool:
    certificate = host["certificate"] or {}
    facts = [
        *(host[name] for name in ("url", "address", "title", "server", "owner")),
        *(fact for name in ("aliases", "applications", "open_shares", "tls") for fact in host[name]),
        certificate.get("subject"),
        certificate.get("issuer"),
        *certificate.get("names", []),
    ]
    wanted = text.casefold().removesuffix("/")
    return any(wanted in fact.casefold() for fact in facts if fact)
