"""Links that end at an error, and those of which the crawl could not tell."""

import sqlite3
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import groupby
from operator import itemgetter
from typing import Any

from intranet_crawler.documents.document import PageKind
from intranet_crawler.store.queries import (
    IS_PUBLISHED,
    OF_LAST_VISIT,
    SHOWN_DETAIL,
    SHOWN_REASON,
    SiteFilter,
    snapshot,
)

Row = dict[str, Any]

_REFERRERS_NAMED = 3
_LINK_FIELDS = ("url", "status", "referrer", "text", "reason", "detail", "redirects_to", "site", "owner")

_VERDICT = "coalesce(urls.reason, urls.earlier_reason, '')"
# A locked page (401, 403, 407, 423) or a server that is busy or down may be fine for a reader.
_BUSY = "'http-408', 'http-429', 'http-502', 'http-503', 'http-504'"
_IS_DEAD = f"""(
    {_VERDICT} IN ('redirect-loop', 'soft-error')
    OR {_VERDICT} GLOB 'http-*' AND {_VERDICT} NOT IN ('http-401', 'http-403', 'http-407', 'http-423', {_BUSY})
)"""
# Each of these gives the last URL of a way, its reason and detail, and its server if that is what it waits for.
_DEAD = f"SELECT id, id, {_VERDICT}, coalesce(detail, earlier_detail), NULL FROM urls WHERE {_IS_DEAD}"
_UNCHECKED = f"""
SELECT urls.id, urls.id, iif(rule = 'unresolved', 'unreachable', coalesce({SHOWN_REASON}, earlier_reason)),
    coalesce({SHOWN_DETAIL}, earlier_detail), iif(urls.state = 'queued' AND problem IS NOT NULL, server, NULL)
FROM urls LEFT JOIN servers ON servers.id = urls.server
WHERE {_VERDICT} IN ('unchecked', 'error', {_BUSY}) OR rule = 'unresolved'
    OR urls.state = 'queued' AND problem IS NOT NULL AND NOT {_IS_DEAD}
"""

# Redirects are followed back in two steps, since only those that are not queued again have an index.
# Here `urls` is the linking page. Its stored links count only while the crawl still finds it, and finds a page there.
_LINKS = f"""
WITH RECURSIVE
requeued AS (SELECT DISTINCT id, target FROM urls WHERE earlier_reason = 'redirect'),
ways (id, last, reason, detail, awaited) AS (
    {{ends}}
    UNION
    SELECT urls.id, last, ways.reason, ways.detail, awaited
    FROM ways CROSS JOIN urls ON urls.target = ways.id AND urls.reason = 'redirect'
    UNION
    SELECT requeued.id, last, reason, detail, awaited FROM ways JOIN requeued ON requeued.target = ways.id
)
SELECT linked.url, urls.url AS referrer, links.text, ways.reason, ways.detail,
       -- A try that is to be repeated has left its status, but no verdict.
       iif(ways.reason GLOB 'http-*', CAST(substr(ways.reason, 6) AS INTEGER), last.status) AS status,
       nullif(last.url, linked.url) AS redirects_to, servers.origin AS site, servers.owner,
       urls.depth, pages.page_kind, pages.duplicate_of, {IS_PUBLISHED} AS published
FROM ways CROSS JOIN links ON links.target = ways.id
JOIN urls AS linked ON linked.id = ways.id JOIN urls AS last ON last.id = ways.last
JOIN urls ON urls.id = links.source JOIN servers ON servers.id = urls.server
LEFT JOIN pages ON pages.id = urls.id
WHERE urls.state != 'gone' AND urls.role = 'page' AND awaited IS NOT urls.server AND {{chosen}}
    AND (pages.id IS NOT NULL OR {OF_LAST_VISIT} AND {_VERDICT} != 'redirect')
ORDER BY site, linked.url, urls.url, position
"""


class _Worth(IntEnum):
    """Of a linking page, to someone who wants to mend the link. The least is the best."""

    CONTENT = 0
    SECOND_HAND = 1  # a list, a copy, or a page without a record
    NONE = 2  # an old revision, a form, or another view of a page


def links(db: sqlite3.Connection, site: str | None = None) -> Iterator[Row]:
    """A row for each link that ends at an error, with facts of the page that it is on. `site` means that page's."""
    return _links_to(db, _DEAD, site)


def unchecked_links(db: sqlite3.Connection, site: str | None = None) -> Iterator[Row]:
    """As `links`, for those that got no answer or were not tried. A site's own links do not count while it is off."""
    return _links_to(db, _UNCHECKED, site)


def _links_to(db: sqlite3.Connection, ends: str, site: str | None) -> Iterator[Row]:
    with snapshot(db):
        chosen = SiteFilter(db, site)
        for row in db.execute(_LINKS.format(ends=ends, chosen=chosen.on_servers("servers.id"))):
            if chosen.takes_path(row["referrer"]):
                yield dict(row)


def by_link(links: Iterable[Row]) -> Iterator[Row]:
    return ({name: link[name] for name in _LINK_FIELDS} for link in links)


def by_url(links: Iterable[Row], *, apart: str = "url") -> Iterator[Row]:
    """A row for each linked URL, the most linked first. Links that differ in the field `apart` get a row each."""

    def key(link: Row) -> tuple[str, str]:
        return link["url"], link[apart] or ""

    rows = [_dead_url(list(group)) for _, group in groupby(sorted(links, key=key), key)]
    return iter(sorted(rows, key=itemgetter("linking_pages"), reverse=True))


def _dead_url(links: list[Row]) -> Row:
    links.sort(key=lambda link: (_worth(link), link["depth"], len(link["referrer"])))
    (best,) = by_link(links[:1])
    worth = _worth(links[0])
    if worth is _Worth.NONE:
        return best | {"referrer": None, "referrers": [], "linking_pages": 0}
    referrers = list(dict.fromkeys(link["referrer"] for link in links if _worth(link) is worth))
    return best | {"referrers": referrers[:_REFERRERS_NAMED], "linking_pages": len(referrers)}


def _worth(link: Row) -> _Worth:
    if link["page_kind"] in (PageKind.HISTORY, PageKind.TOOL, PageKind.LOGIN_FORM):
        return _Worth.NONE
    is_original = link["page_kind"] is not None and link["duplicate_of"] is None
    if not is_original:
        return _Worth.NONE if "?" in link["referrer"] else _Worth.SECOND_HAND
    return _Worth.CONTENT if link["page_kind"] == PageKind.CONTENT else _Worth.SECOND_HAND
