"""Where the requests of each site's last visit went, by family of URL."""

import re
import sqlite3
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from intranet_crawler import clock
from intranet_crawler.sites.budgets import EMPTY_TAB
from intranet_crawler.sites.url_patterns import ANY, family_of, fixed_start, regex_of
from intranet_crawler.store.queries import SiteFilter, snapshot

Row = dict[str, Any]

_FEWEST_NAMES = 4
_AFTER_ANY_URL = "\U0010ffff"
# A near copy has a line of its own.
_IS_CONTENT = """page_kind = 'content' AND content_hash IS NOT (
    SELECT content_hash FROM pages AS original WHERE original.id = pages.duplicate_of
)"""
# A list or a view may have text that stands nowhere else, and nobody knows what a URL has that was not let in.
# Nor what a tab has that is still to have its turn.
_CONTENT_AND_THE_WAY_TO_IT = f"""
WITH RECURSIVE needed (id) AS (
    SELECT id FROM urls LEFT JOIN pages USING (id) WHERE urls.server = (SELECT id FROM servers WHERE origin = ?1) AND (
        {_IS_CONTENT} OR novel AND page_kind IN ('list', 'tool') OR reason GLOB 'http-5*'
        OR reason IN ('login-required', 'http-401', 'http-403', 'http-429', 'error', 'outage')
        OR urls.status IS NULL AND NOT barren AND rule IN (
            SELECT key FROM json_each((SELECT given_up FROM servers WHERE origin = ?1))
            WHERE value IN {tuple(map(str, EMPTY_TAB))}
        )
    )
    UNION SELECT referrer FROM needed JOIN urls USING (id)
)
SELECT url FROM needed JOIN urls USING (id) ORDER BY url
"""
# The upper bound keeps out what was logged while the clock ran ahead.
_ASKED = f"""
SELECT urls.url, origin AS site, owner, count(*) AS requests,
    (SELECT url FROM urls AS referrer WHERE id = urls.referrer) AS referrer,
    EXISTS (SELECT 1 FROM pages WHERE id = urls.id AND {_IS_CONTENT}) AS is_content,
    coalesce(reason, '') NOT IN ('http-404', 'http-410', 'soft-error') AS is_alive
FROM (SELECT at, url FROM requests ORDER BY rowid DESC LIMIT :latest) AS asked
CROSS JOIN urls ON urls.id = asked.url JOIN servers ON servers.id = urls.server JOIN passes ON passes.id = servers.pass
WHERE role = 'page' AND urls.pass = servers.pass AND alias_of IS NULL AND {{chosen}}
    AND at BETWEEN CAST(coalesce(visited_at, started_at) AS INTEGER) AND max(:now, active_at)
GROUP BY urls.id
"""


def families(db: sqlite3.Connection, site: str | None = None, *, latest: int = -1) -> Iterator[Row]:
    """The busiest site first, and its busiest family. `latest` bounds how many requests are looked at."""
    rows: dict[str, Row] = {}
    totals: Counter[str] = Counter()
    led_to: Counter[str] = Counter()
    alive: Counter[str] = Counter()
    with snapshot(db):
        chosen = SiteFilter(db, site)
        sql = _ASKED.format(chosen=chosen.on_servers("servers.id"))
        for asked in db.execute(sql, {"latest": latest, "now": clock.now()}):
            if not chosen.takes_path(asked["url"]):
                continue
            family = family_of(asked["url"])
            if family not in rows:
                rows[family] = _empty_row(family, asked)
            rows[family]["requests"] += asked["requests"]
            rows[family]["content"] += asked["is_content"]
            alive[family] += asked["is_alive"]
            totals[asked["site"]] += asked["requests"]
            if asked["is_content"] and asked["referrer"] and (way_in := family_of(asked["referrer"])) != family:
                led_to[way_in] += 1
        barren = [row for family, row in rows.items() if not (row["content"] or led_to[family])]
        _suggest_patterns(db, [row for row in barren if _is_proven(row["family"], alive[row["family"]])])
    for family, row in rows.items():
        row["led_to"] = led_to[family]
        row["share"] = round(row["requests"] / totals[row["site"]], 3)
    return iter(sorted(rows.values(), key=lambda row: (-totals[row["site"]], row["site"], -row["requests"])))


def _is_proven(family: str, junk_pages: int) -> bool:
    """Dead links say nothing of the pages to come, and a page or two says little of a pattern that takes any name."""
    takes_any_name = ANY in family.partition("?")[0]
    return junk_pages >= (_FEWEST_NAMES if takes_any_name else 1)


def _suggest_patterns(db: sqlite3.Connection, barren: list[Row]) -> None:
    """A pattern can match more than its family, so each is tried on whatever its site cannot do without."""
    for site, rows in groupby(sorted(barren, key=itemgetter("site")), itemgetter("site")):
        needed = [url for (url,) in db.execute(_CONTENT_AND_THE_WAY_TO_IT, (site,))]
        for row in rows:
            start = fixed_start(row["family"])
            nearby = needed[bisect_left(needed, start) : bisect_left(needed, start + _AFTER_ANY_URL)]
            pattern = re.compile(regex_of(row["family"]))
            if not any(map(pattern.search, nearby)):
                row["deny"] = pattern.pattern


def _empty_row(family: str, first: sqlite3.Row) -> Row:
    counts = {"requests": 0, "share": 0.0, "content": 0, "led_to": 0}
    whose = {"site": first["site"], "owner": first["owner"]}
    return {"family": family, **counts, "deny": None, "example": first["url"], **whose}
