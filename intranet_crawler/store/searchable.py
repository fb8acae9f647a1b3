"""What the search index takes from the store, and what a search checks against it."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from intranet_crawler.access.permission import Permission, Viewer
from intranet_crawler.documents.content import Content, unpack
from intranet_crawler.documents.document import CopyBan, PageKind
from intranet_crawler.scope.shares import is_listing
from intranet_crawler.scope.urls import identity, split
from intranet_crawler.sites.login_forms import is_mere_form
from intranet_crawler.store.feed import Change
from intranet_crawler.store.permissions import COLUMNS, passed_and_closed, permission_of
from intranet_crawler.store.queries import IS_FOR_EVERYONE, IS_PUBLISHED
from intranet_crawler.store.urls import key_of
from intranet_crawler.store.visibility import Overrides

_LINKS_READ = 64  # for each page; the thousandth link from a menu says nothing new
_REDIRECTS_FOLLOWED = 10
_LINK_TEXT_LENGTH = 100
# In place of the text of a folder on a share, which names files that its own readers may not open.
_NO_NAMES = Content("", "")

# A link to a redirect names the page at its end.
_LINK_TEXTS = f"""
SELECT text, (SELECT url FROM urls WHERE id = source) FROM (
    SELECT substr(text, 1, {_LINK_TEXT_LENGTH}) AS text, min(source) AS source FROM (
        SELECT text, source
        FROM (SELECT ?1 AS url UNION ALL SELECT id FROM urls WHERE target = ?1 AND reason = 'redirect')
        CROSS JOIN links ON links.target = url CROSS JOIN pages ON pages.id = source
        WHERE source != ?1 AND {IS_FOR_EVERYONE} AND text != ''
        LIMIT {_LINKS_READ}
    ) GROUP BY 1
) ORDER BY source
"""
_LINKED_SINCE = """
SELECT id FROM contents
WHERE id IN (SELECT target FROM pages CROSS JOIN links ON source = pages.id WHERE seq > ? AND text != '')
"""
# It leaps from one pair to the next in the index, where DISTINCT would read every page.
_NEXT_IN_USE = f"""
SELECT server, permission, (SELECT origin FROM servers WHERE id = server) AS origin, {COLUMNS}
FROM (
    SELECT * FROM (SELECT server, permission FROM pages WHERE server = ?1 AND permission > ?2 ORDER BY 2 LIMIT 1)
    UNION ALL SELECT * FROM (SELECT server, permission FROM pages WHERE server > ?1 ORDER BY 1, 2 LIMIT 1) LIMIT 1
) CROSS JOIN permissions ON permissions.id = permission
"""
_REDIRECTS_TO = f"""
WITH RECURSIVE sources (id, url) AS (
    SELECT ?, NULL UNION
    SELECT urls.id, urls.url FROM sources CROSS JOIN urls ON target = sources.id AND reason = 'redirect'
    LIMIT {_LINKS_READ}
) SELECT url FROM sources WHERE url IS NOT NULL ORDER BY id
"""


class Page(NamedTuple):
    id: int
    url: str
    server: int
    original: int  # itself, unless it is a copy
    permission: Permission
    title: str
    content: Content
    content_type: str
    language: str | None
    fetched_at: float
    modified_at: float | None
    kind: PageKind
    container: str | None  # the URL of its archive or mail
    is_archivable: bool  # its site lets a copy of it be shown
    is_quotable: bool  # and a snippet
    is_reachable: bool  # its server answered at the last try

    @property
    def is_mere_login_form(self) -> bool:
        """Its kind alone does not say: a front page that has a password box may have news too."""
        return self.kind == PageKind.LOGIN_FORM and is_mere_form(self.url, self.title, self.content.main_text)


class LinkText(NamedTuple):
    text: str
    source: str  # the URL of a published page that has it


class Unpublished(NamedTuple):
    id: int
    url: str
    permission: int


class SiteName(NamedTuple):
    server: int
    origin: str  # under which its pages are stored
    address: str | None
    known_as: str  # that origin, or an alias


def page(db: sqlite3.Connection, page_id: int) -> Page | None:
    row = db.execute(
        f"SELECT url, pages.server, duplicate_of, {COLUMNS}, title, packed, content_type, language,"
        " fetched_at, modified_at, page_kind, container, noarchive,"
        " (SELECT state FROM servers WHERE id = pages.server) AS server_state"
        " FROM pages CROSS JOIN urls USING (id) CROSS JOIN contents USING (id)"
        " CROSS JOIN permissions ON permissions.id = permission WHERE pages.id = ?",
        (page_id,),
    ).fetchone()
    if row is None:
        return None
    return Page(
        id=page_id,
        url=row["url"],
        server=row["server"],
        original=row["duplicate_of"] or page_id,
        permission=permission_of(row),
        title=row["title"],
        content=_NO_NAMES if is_listing(row["url"]) else unpack(row["packed"]),
        content_type=row["content_type"],
        language=row["language"],
        fetched_at=row["fetched_at"],
        modified_at=row["modified_at"],
        kind=PageKind(row["page_kind"]),
        container=row["url"].partition("#")[0] if row["container"] else None,
        is_archivable=row["noarchive"] == 0,
        is_quotable=CopyBan.SNIPPET not in CopyBan(row["noarchive"] or 0),
        is_reachable=row["server_state"] != "asleep",
    )


def link_texts(db: sqlite3.Connection, page_id: int) -> list[LinkText]:
    """What published pages call a page, each text once, those of the earliest pages first."""
    return list(map(LinkText._make, db.execute(_LINK_TEXTS, (page_id,))))


def linked_since(db: sqlite3.Connection, seq: int) -> set[int]:
    """The ids of the pages that those changed after `seq` link to."""
    return {row[0] for row in db.execute(_LINKED_SINCE, (seq,))}


def on_finished_sites(db: sqlite3.Connection, seq: int) -> list[tuple[int, int]]:
    """The id and seq of the pages changed after `seq` whose site's visit has ended. Copies follow their original."""
    sql = (
        "SELECT pages.id, seq FROM pages CROSS JOIN servers ON servers.id = server"
        " WHERE seq > ? AND visit_ended_at IS NOT NULL ORDER BY coalesce(duplicate_of, pages.id), pages.id"
    )
    return list(map(tuple, db.execute(sql, (seq,))))


def redirect_targets(db: sqlite3.Connection) -> set[int]:
    return {row[0] for row in db.execute("SELECT target FROM urls WHERE reason = 'redirect' AND target IS NOT NULL")}


def redirects_to(db: sqlite3.Connection, page_id: int) -> list[str]:
    return [row[0] for row in db.execute(_REDIRECTS_TO, (page_id,))]


def original_hash(db: sqlite3.Connection, page_id: int) -> str | None:
    """The content hash of the page, or of the one that it is a copy of."""
    sql = "SELECT content_hash FROM pages WHERE id = (SELECT coalesce(duplicate_of, id) FROM pages WHERE id = ?)"
    row = db.execute(sql, (page_id,)).fetchone()
    return row[0] if row else None


def copies_of_changed(db: sqlite3.Connection, seq: int) -> set[int]:
    """The ids of the copies of the pages that have changed after `seq`."""
    sql = "SELECT copy.id FROM pages CROSS JOIN pages AS copy ON copy.duplicate_of = pages.id WHERE pages.seq > ?"
    return {row[0] for row in db.execute(sql, (seq,))}


def last_changes(db: sqlite3.Connection, pages: Iterable[int]) -> list[Change]:
    """Of those that still have a record."""
    sql = f"SELECT seq, url, id, NULL FROM pages CROSS JOIN urls USING (id) WHERE id IN ({', '.join(map(str, pages))})"
    return list(map(Change._make, db.execute(sql)))


def permissions_in_use(db: sqlite3.Connection) -> Iterator[tuple[str, Permission]]:
    """Each origin with each permission that one of its pages has."""
    last = -1, 0
    while row := db.execute(_NEXT_IN_USE, last).fetchone():
        yield row["origin"], permission_of(row)
        last = row["server"], row["permission"]


def asleep(db: sqlite3.Connection) -> set[str]:
    return {row[0] for row in db.execute("SELECT origin FROM servers WHERE state = 'asleep'")}


def deleted_since(db: sqlite3.Connection, seq: int) -> list[str]:
    return [row[0] for row in db.execute("SELECT url FROM tombstones WHERE seq > ?", (seq,))]


def unpublished_since(db: sqlite3.Connection, seq: int) -> list[Unpublished]:
    """The pages changed after `seq` that are not for everyone."""
    sql = f"SELECT id, url, permission FROM pages CROSS JOIN urls USING (id) WHERE seq > ? AND NOT {IS_FOR_EVERYONE}"
    return list(map(Unpublished._make, db.execute(sql, (seq,))))


def hidden_or_deleted_since(db: sqlite3.Connection, seq: int) -> list[str]:
    return [*deleted_since(db, seq), *(page.url for page in unpublished_since(db, seq))]


def not_for_everyone(db: sqlite3.Connection) -> list[str]:
    """Every URL that may once have given a page, and has no published record now."""
    sql = (
        "SELECT url FROM tombstones UNION SELECT url FROM evidence CROSS JOIN urls USING (id)"
        f" WHERE NOT EXISTS (SELECT 1 FROM pages WHERE id = evidence.id AND {IS_PUBLISHED})"
    )
    return [row[0] for row in db.execute(sql)]


def site_names(db: sqlite3.Connection) -> list[SiteName]:
    sql = (
        "SELECT site.id, site.origin, name.address, name.origin"
        " FROM servers AS name JOIN servers AS site ON site.id = coalesce(name.alias_of, name.id)"
        " WHERE EXISTS (SELECT 1 FROM pages WHERE server = site.id)"
    )
    return list(map(SiteName._make, db.execute(sql)))


def origins(db: sqlite3.Connection, servers: Iterable[int]) -> dict[int, str]:
    return dict(db.execute(f"SELECT id, origin FROM servers WHERE id IN ({', '.join(map(str, servers))})").fetchall())


def title_and_permission(db: sqlite3.Connection, page_id: int) -> tuple[str, Permission] | None:
    sql = "SELECT title, permissions.* FROM pages JOIN permissions ON permissions.id = permission WHERE pages.id = ?"
    row = db.execute(sql, (page_id,)).fetchone()
    return (row["title"], permission_of(row)) if row else None


def is_private(db: sqlite3.Connection, url: str) -> bool:
    """Whether a URL has a record that is not for everyone."""
    sql = f"SELECT 1 FROM urls JOIN pages USING (id) WHERE key = ? AND url = ? AND NOT {IS_PUBLISHED}"
    return db.execute(sql, (key_of(url), url)).fetchone() is not None


def page_at(db: sqlite3.Connection, url: str) -> int | None:
    """The page that a URL leads to, in any spelling, under an alias or through redirects."""
    origin, path = split(url)
    sql = "SELECT origin FROM servers WHERE id = (SELECT alias_of FROM servers WHERE origin = ?)"
    site = db.execute(sql, (origin,)).fetchone()
    url = site[0] + path if site else url
    sql = "SELECT id, url FROM urls WHERE key = ? ORDER BY url != ?, id"
    rows = db.execute(sql, (key_of(url), url))
    found = next((row["id"] for row in rows if identity(row["url"]) == identity(url)), None)
    for _ in range(_REDIRECTS_FOLLOWED):
        if found is None or title_and_permission(db, found):
            return found
        (found,) = db.execute("SELECT max(target) FROM urls WHERE id = ?", (found,)).fetchone()
    return None


def size(db: sqlite3.Connection, viewer: Viewer, overrides: Overrides) -> tuple[int, int]:
    """How many pages the viewer may find, and on how many sites."""
    _, closed = passed_and_closed(db, viewer)
    servers: Counter[int] = Counter()
    for server, permission, pages in db.execute("SELECT server, permission, count(*) FROM pages GROUP BY 1, 2"):
        servers[server] += 0 if permission in closed else pages
    for page_id, override in overrides.items():
        for server, permission in db.execute("SELECT server, permission FROM pages WHERE id = ?", (page_id,)):
            servers[server] += viewer.may_see(override.permission) - (permission not in closed)
    return servers.total(), len(+servers)
