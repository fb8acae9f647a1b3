"""Where the requests of each site's last visit went, by family of URL."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any

from intranet_crawler import clock
from intranet_crawler.sites.url_patterns import family_of, regex_of
from intranet_crawler.store.queries import SiteFilter, snapshot

Row = dict[str, Any]

# The upper bound keeps out what was logged while the clock ran ahead.
_ASKED = """
SELECT urls.url, origin AS site, owner, count(*) AS requests,
    (SELECT url FROM urls AS referrer WHERE id = urls.referrer) AS referrer,
    EXISTS (
        SELECT 1 FROM pages
        WHERE id = urls.id AND page_kind = 'content' AND duplicate_of IS NULL AND (novel OR NOT urls.barren)
    ) AS is_content
FROM (SELECT at, url FROM requests ORDER BY rowid DESC LIMIT :latest) AS asked
CROSS JOIN urls ON urls.id = asked.url JOIN servers ON servers.id = urls.server JOIN passes ON passes.id = servers.pass
WHERE role = 'page' AND urls.pass = servers.pass AND alias_of IS NULL AND {chosen}
    AND at BETWEEN CAST(coalesce(visited_at, started_at) AS INTEGER) AND max(:now, active_at)
GROUP BY urls.id
"""


def families(db: sqlite3.Connection, site: str | None = None, *, latest: int = -1) -> Iterator[Row]:
    """The busiest site first, and its busiest family. `latest` bounds how many requests are looked at."""
    rows: dict[str, Row] = {}
    totals: Counter[str] = Counter()
    led_to: Counter[str] = Counter()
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
            totals[asked["site"]] += asked["requests"]
            if asked["is_content"] and asked["referrer"] and (way_in := family_of(asked["referrer"])) != family:
                led_to[way_in] += 1
    for family, row in rows.items():
        row["led_to"] = led_to[family]
        row["share"] = round(row["requests"] / totals[row["site"]], 3)
    return iter(sorted(rows.values(), key=lambda row: (-totals[row["site"]], row["site"], -row["requests"])))


def _empty_row(family: str, first: sqlite3.Row) -> Row:
    counts = {"requests": 0, "share": 0.0, "content": 0, "led_to": 0}
    whose = {"site": first["site"], "owner": first["owner"]}
    return {"family": family, **counts, "deny": regex_of(family), "example": first["url"], **whose}
