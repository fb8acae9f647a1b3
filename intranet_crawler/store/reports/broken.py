"""Links that end at an error."""

import sqlite3
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import groupby
from operator import itemgetter
from typing import Any

from intranet_crawler.documents.document import PageKind
from intranet_crawler.store.queries import IS_PUBLISHED, SiteFilter, snapshot

Row = dict[str, Any]

_REFERRERS_NAMED = 3
_LINK_FIELDS = ("url", "status", "referrer", "text", "reason", "redirects_to", "site", "owner")

# A locked page (401, 403, 407, 423) or a server that is busy or down (408, 429, 502 to 504) may be fine for a reader.
# Redirects are followed back in two steps, since only those that are not queued again have an index.
_BROKEN = """
WITH RECURSIVE
verdicts AS (SELECT id, coalesce(reason, earlier_reason) AS reason FROM urls),
requeued AS (SELECT DISTINCT id, target FROM urls WHERE earlier_reason = 'redirect'),
dead (id, last, reason) AS (
    SELECT id, id, reason FROM verdicts
    WHERE reason IN ('redirect-loop', 'soft-error') OR reason GLOB 'http-*'
        AND CAST(substr(reason, 6) AS INTEGER) NOT IN (401, 403, 407, 408, 423, 429, 502, 503, 504)
    UNION
    SELECT urls.id, last, dead.reason FROM dead CROSS JOIN urls ON urls.target = dead.id AND urls.reason = 'redirect'
    UNION
    SELECT requeued.id, last, reason FROM dead JOIN requeued ON requeued.target = dead.id
)
SELECT linked.url, last.status, sources.url AS referrer, links.text, dead.reason,
       nullif(last.url, linked.url) AS redirects_to, servers.origin AS site, servers.owner,
       sources.depth, pages.page_kind, pages.duplicate_of, {is_published} AS published
FROM dead CROSS JOIN links ON links.target = dead.id
JOIN urls AS linked ON linked.id = dead.id JOIN urls AS last ON last.id = dead.last
JOIN urls AS sources ON sources.id = links.source JOIN servers ON servers.id = sources.server
LEFT JOIN pages ON pages.id = sources.id
WHERE sources.state != 'gone' AND sources.role = 'page' AND {chosen} ORDER BY site, linked.url, sources.url, position
"""


class _Worth(IntEnum):
    """Of a linking page, to someone who wants to mend the link. The least is the best."""

    CONTENT = 0
    SECOND_HAND = 1  # a list, a copy, or a page without a record
    NONE = 2  # an old revision, a form, or another view of a page


def links(db: sqlite3.Connection, site: str | None = None) -> Iterator[Row]:
    """A row for each link, with facts of the page that it is on. `site` means that page's site."""
    with snapshot(db):
        chosen = SiteFilter(db, site)
        for row in db.execute(_BROKEN.format(chosen=chosen.on_servers("servers.id"), is_published=IS_PUBLISHED)):
            if chosen.takes_path(row["referrer"]):
                yield dict(row)


def by_link(links: Iterable[Row]) -> Iterator[Row]:
    return ({name: link[name] for name in _LINK_FIELDS} for link in links)


def by_url(links: Iterable[Row], *, apart: str = "url") -> Iterator[Row]:
    """A row for each dead URL, the most linked first. Links that differ in the field `apart` get a row each."""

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
    if link["page_kind"] in (PageKind.HISTORY, PageKind.LOGIN_FORM):
        return _Worth.NONE
    is_original = link["page_kind"] is not None and link["duplicate_of"] is None
    if not is_original:
        return _Worth.NONE if "?" in link["referrer"] else _Worth.SECOND_HAND
    return _Worth.CONTENT if link["page_kind"] == PageKind.CONTENT else _Worth.SECOND_HAND
