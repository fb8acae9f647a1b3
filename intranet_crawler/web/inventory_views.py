"""The pages for those who run the network: servers, one site, why, and status."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from http import HTTPStatus

from intranet_crawler import clock
from intranet_crawler.config.live import Notice
from intranet_crawler.errors import ConfigError
from intranet_crawler.output import layouts
from intranet_crawler.scope import urls
from intranet_crawler.store.reports import published
from intranet_crawler.store.reports.health import problems
from intranet_crawler.store.reports.history import page_counts
from intranet_crawler.store.reports.published import Row
from intranet_crawler.store.reports.status import status
from intranet_crawler.store.visibility import GivenRules
from intranet_crawler.text.wording import duration
from intranet_crawler.web import pictures, server_filter, site_lists
from intranet_crawler.web.actions import buttons_for
from intranet_crawler.web.paging import Paging, whole_number
from intranet_crawler.web.rendering import Answer, csv_file, problem

_SERVERS_A_PAGE = 100
_WAITING_A_PAGE = 20
_BLOCKS_DRAWN = 24

# What the list can be narrowed to besides a look, each with its label.
_MARKS: dict[str, tuple[str, Callable[[Row], object]]] = {
    "new": ("New", lambda host: host["change"] == "new"),
    "missing": ("Missing", lambda host: host["change"] == "missing"),
    "port": ("A port is off", lambda host: host["asleep_aliases"]),
    "certificate": ("Certificate warning", lambda host: host["tls"]),
    "outage": ("Outage", lambda host: host["outage"]),
    "held": ("Held up", lambda host: host["state"] == "up" and host["problem"]),
    "shares": ("Shares open to guests", lambda host: host["open_shares"]),
}


def servers_page(db: sqlite3.Connection, parameters: Mapping[str, str]) -> Answer:
    asked = _filters(parameters)
    matching = [_for_show(host) for host in server_filter.matching(published.hosts(db), asked["q"])]
    hosts = [host for host in matching if _has_mark(host, asked["show"])]
    paging = Paging(whole_number(parameters, "page", 1), _SERVERS_A_PAGE, len(hosts))
    blocks = pictures.address_blocks(hosts)
    values = {
        "asked": asked,
        "hosts": paging.part_of(hosts),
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


def servers_csv(db: sqlite3.Connection, parameters: Mapping[str, str]) -> Answer:
    asked = _filters(parameters)
    matching = server_filter.matching(published.hosts(db), asked["q"])
    return csv_file("servers", (host for host in matching if _has_mark(_for_show(host), asked["show"])), layouts.HOSTS)


def site_page(db: sqlite3.Connection, parameters: Mapping[str, str]) -> Answer:
    host = _host_at(db, parameters.get("url", ""))
    if host is None:
        return problem(HTTPStatus.NOT_FOUND, "No server has been found there.")
    values = {
        "host": _for_show(host),
        "looks": pictures.LOOKS,
        "lists": site_lists.listings(db, host["url"], parameters),
        "page_counts": page_counts(db, host["url"]),
        "hours": pictures.servers_up_by_hour([host]),
    }
    return Answer("site.html", values)


def site_csv(db: sqlite3.Connection, parameters: Mapping[str, str]) -> Answer:
    host = _host_at(db, parameters.get("url", ""))
    name = parameters.get("list", "")
    if host is None or name not in site_lists.DOWNLOADS:
        return problem(HTTPStatus.NOT_FOUND, "There is no such page.")
    rows = site_lists.DOWNLOADS[name](db, host["url"])
    return csv_file(f"{name}-{urls.parse_origin(host['url']).authority}", rows, layouts.REPORTS[name])


def why_page(db: sqlite3.Connection, parameters: Mapping[str, str], rules: GivenRules) -> Answer:
    asked = parameters.get("url", "").strip()
    try:
        answer = published.why(db, asked, rules.preview(db)) if asked else None
    except ConfigError as error:
        return Answer("why.html", {"asked": asked, "answer": None, "error": str(error)}, HTTPStatus.BAD_REQUEST)
    host = _host_at(db, answer["url"]) if answer else None
    buttons = buttons_for(db, answer["url"], host["address"] if host else None) if answer else set()
    return Answer("why.html", {"asked": asked, "answer": answer, "host": host, "buttons": buttons, "error": None})


def status_page(db: sqlite3.Connection, parameters: Mapping[str, str], notices: Sequence[Notice] = ()) -> Answer:
    now = status(db)
    paging = Paging(whole_number(parameters, "page", 1), _WAITING_A_PAGE, len(now["waiting"]))
    return Answer("status.html", {"notices": notices, "status": now, "problems": problems(db), "paging": paging})


def _filters(parameters: Mapping[str, str]) -> dict[str, str]:
    return {name: parameters.get(name, "").strip() for name in ("q", "show")}


def _has_mark(host: Row, mark: str) -> bool:
    return not mark or mark in host["filters"]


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
