"""What a login keeps from the crawler: a whole site, or some of its folders."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from intranet_crawler.scope import urls
from intranet_crawler.store.queries import IS_PUBLISHED, KNOWN_REASON, OF_LAST_VISIT

# A record stays when its page goes behind a login, so having one does not show that the page can be read.
_READABLE = (
    "SELECT url, access FROM pages CROSS JOIN urls USING (id) WHERE pages.server = ? AND page_kind != 'login-form'"
    " AND coalesce(reason, earlier_reason, '') NOT IN ('login-required', 'redirect', 'http-401', 'http-403')"
)
_LOCKED = (
    f"SELECT url, EXISTS (SELECT 1 FROM pages WHERE id = urls.referrer AND NOT {IS_PUBLISHED}) AS is_private"
    " FROM urls JOIN servers ON servers.id = urls.server"
    f" WHERE urls.server = ? AND role = 'page' AND {KNOWN_REASON} = 'login-required' AND {OF_LAST_VISIT}"
)
# A private wiki's front page only invites its visitor to log in, and has no record.
_FORM_AT_THE_FRONT = (
    "SELECT 1 FROM urls LEFT JOIN pages USING (id) WHERE urls.server = ? AND depth = 0"
    " AND (page_kind = 'login-form' OR signs_in AND coalesce(reason, earlier_reason) = 'noindex')"
)


class Locks(NamedTuple):
    whole_site: bool = False
    in_part: bool = False
    folders: Sequence[str] = ()  # or single pages, where their folder has open ones too


def locks_of(db: sqlite3.Connection, server: sqlite3.Row, *, with_private: bool = True) -> Locks:
    """`with_private` names also those folders that only an unpublished page has led to."""
    # A visit that is under way may not have come to the locked pages again.
    may_have_locks = server["login_required"] or server["visit_ended_at"] is None
    locked = db.execute(_LOCKED, (server["id"],)).fetchall() if may_have_locks else []
    if not (locked or server["login_required"]):
        return Locks()
    readable = {_folder_of(page["url"]) for page in readable_pages(db, server["id"])}
    is_front_locked = any(urls.split(row["url"])[1] == "/" for row in locked)
    has_form_at_the_front = db.execute(_FORM_AT_THE_FRONT, (server["id"],)).fetchone()
    if is_front_locked or has_form_at_the_front or not (locked and readable):
        return Locks(whole_site=True)
    named = [_path_of(row["url"]) for row in locked if with_private or not row["is_private"]]
    return Locks(in_part=True, folders=_widest_folders(named, map(_path_of, readable)))


def readable_pages(db: sqlite3.Connection, server: int) -> Iterator[sqlite3.Row]:
    """The `url` and `access` of each page that was open to the crawler when it last asked."""
    return db.execute(_READABLE, (server,))


def _widest_folders(locked: Iterable[str], readable: Iterable[str]) -> list[str]:
    open_folders = {folder for path in readable for folder in _folders_above(path)}
    found = set()
    for path in locked:
        closed = (folder for folder in _folders_above(path) if folder not in open_folders)
        found.add(next(closed, path))
    return sorted(found)


def _folders_above(path: str) -> list[str]:
    """From the root down."""
    return [path[: at + 1] for at, character in enumerate(path) if character == "/"]


def _folder_of(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0] + "/"


def _path_of(url: str) -> str:
    return urls.split(url)[1].partition("?")[0]
