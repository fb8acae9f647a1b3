"""Which servers make a crawl long, why, and how long their queues will take."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from statistics import fmean
from typing import Any, NamedTuple

from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.store.queries import SERVER_IN_PASS
from intranet_crawler.store.reports.scopes import last_scope
from intranet_crawler.text.wording import count, duration

WORTH_SAYING = 600  # seconds that a crawl is made to take
_LONG_DELAY = 5  # seconds; it is named at once, since the crawl seems to hang before any queue has formed
_LATEST_REQUESTS = 20_000
_FEWEST_REQUESTS = 10  # to judge a server's pace by
_SLOW_SECONDS = 1
_FAILING_SHARE = 0.2
_UNUSUAL_GAPS = 0.1  # the longest tenth may be the time between two runs


class _Pace(NamedTuple):
    seconds: float  # for each request
    cause: str


def slow_servers(db: sqlite3.Connection, pass_id: int) -> list[dict[str, Any]]:
    """The longest queue first. A queue grows as pages are read, so `seconds_left` is a lower bound."""
    agent = last_scope(db).agent
    sql = (
        "SELECT id, origin, robots, (SELECT count(*) FROM pages WHERE server = servers.id) AS pages,"
        " (SELECT count(*) FROM urls WHERE server = servers.id AND pass = servers.pass AND state = 'queued') AS queued"
        f" FROM servers WHERE {SERVER_IN_PASS} AND alias_of IS NULL AND robots IS NOT NULL"
    )
    servers = db.execute(sql, {"pass": pass_id}).fetchall()
    requests = _latest_requests(db) if any(server["queued"] for server in servers) else defaultdict(list)
    slow = []
    for server in servers:
        delay = RobotsPolicy(server["robots"], agent).delay
        pace = _asked_for(delay, server["pages"] + server["queued"]) or _observed(requests[server["id"]], server)
        if pace:
            slow.append(_row(server, pace))
    return sorted(slow, key=itemgetter("seconds_left"), reverse=True)


def _latest_requests(db: sqlite3.Connection) -> dict[int, list[sqlite3.Row]]:
    sql = (
        "SELECT server, at, latest.status, ms FROM (SELECT * FROM requests ORDER BY rowid DESC LIMIT ?) AS latest"
        " CROSS JOIN urls ON urls.id = latest.url"
    )
    by_server = defaultdict(list)
    for request in db.execute(sql, (_LATEST_REQUESTS,)):
        by_server[request["server"]].append(request)
    return by_server


def _asked_for(delay: float, urls: int) -> _Pace | None:
    if delay < _LONG_DELAY and delay * urls < WORTH_SAYING:
        return None
    cost = duration(1000 * delay)
    return _Pace(delay, f"its robots.txt has Crawl-delay: {delay:g}, which costs {cost} for every 1,000 pages")


def _observed(requests: Sequence[sqlite3.Row], server: sqlite3.Row) -> _Pace | None:
    if len(requests) < _FEWEST_REQUESTS:
        return None
    gap = _usual_gap(requests)
    if gap * server["queued"] < WORTH_SAYING:
        return None
    failed = sum(map(_has_failed, requests)) / len(requests)
    if failed >= _FAILING_SHARE:
        return _Pace(gap, f"{failed:.0%} of its latest requests failed or were told to wait, so the crawler backs off")
    answer = fmean(request["ms"] for request in requests) / 1000
    if answer >= _SLOW_SECONDS:
        return _Pace(gap, f"it takes {duration(answer)} to answer")
    if gap >= _SLOW_SECONDS:
        return _Pace(gap, f"its requests are {duration(gap)} apart; see DOWNLOAD_DELAY and its site options")
    return None  # it is only large


def _usual_gap(requests: Sequence[sqlite3.Row]) -> float:
    times = sorted(request["at"] for request in requests)
    gaps = sorted(later - earlier for earlier, later in pairwise(times))
    unusual = max(1, int(_UNUSUAL_GAPS * len(gaps)))
    return fmean(gaps[:-unusual])


def _has_failed(request: sqlite3.Row) -> bool:
    status = request["status"]
    return bool(status is None or status == 429 or status >= 500)


def _row(server: sqlite3.Row, pace: _Pace) -> dict[str, Any]:
    seconds_left = round(pace.seconds * server["queued"])
    cause = pace.cause
    if server["queued"] > 1:
        cause += f"; the {count(server['queued'], 'URL')} in its queue will take at least {duration(seconds_left)}"
    return {"origin": server["origin"], "cause": cause, "seconds_left": seconds_left}
