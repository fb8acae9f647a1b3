"""The urls and links tables. Only the frontier and `remove` call what writes here."""

import hashlib
import sqlite3
from collections.abc import Container, Sequence
from functools import cache, lru_cache
from itertools import chain

from msgspec import Struct, json
from msgspec.structs import astuple

from intranet_crawler.scope.urls import identity
from intranet_crawler.states import Refusal, Role, State


class UrlRow(Struct, gc=False):
    """The columns of `urls`, which schema.py explains."""

    id: int
    url: str
    server: int | None
    pass_id: int
    state: str = State.QUEUED
    reason: str | None = None
    detail: str | None = None
    status: int | None = None
    role: str = Role.PAGE
    depth: int = 0
    priority: int = 0
    referrer: int | None = None
    target: int | None = None
    hops: int = 0
    barren: int = 0
    attempts: int = 0
    due: float = 0
    fetch_as: str | None = None
    request: str | None = None
    rule: str | None = None
    signs_in: bool = False
    earlier_reason: str | None = None
    earlier_detail: str | None = None

    def set_state(self, pass_id: int, state: State, refusal: Refusal | None = None) -> None:
        if state != State.QUEUED:
            self.earlier_reason = self.earlier_detail = None
        elif self.state != State.QUEUED and self.pass_id != pass_id:
            # Reports go by the last verdict until there is a new one.
            self.earlier_reason = self.reason
            self.earlier_detail = self.detail
        self.pass_id = pass_id
        self.state = state
        self.reason, self.detail, self.rule = astuple(refusal) if refusal else (None, None, None)


_COLUMNS = [name.replace("pass_id", "pass") for name in UrlRow.__struct_fields__]
_SELECT = f"SELECT {', '.join('urls.' + name for name in _COLUMNS)} FROM urls"
_SELECT_ONE = f"{_SELECT} WHERE id = ?"
_INSERT = f"INSERT INTO urls (key, {', '.join(_COLUMNS[1:])}) VALUES ({', '.join('?' * len(_COLUMNS))})"
# Naming `server` would have SQLite rewrite that index as well, so `move` sets it.
_UPDATE = f"UPDATE urls SET {', '.join(name + ' = ?' for name in _COLUMNS[3:])} WHERE id = ?"

_IS_WAY_IN = """
WITH RECURSIVE way (id) AS (SELECT :id UNION SELECT target FROM way JOIN urls USING (id) WHERE target)
SELECT 1 WHERE EXISTS (
    SELECT 1 FROM way CROSS JOIN links ON source = way.id CROSS JOIN pages ON pages.id = links.target
    CROSS JOIN urls ON urls.id = pages.id WHERE instr(url, :folder) = 1 AND urls.id NOT IN way
) AND EXISTS (
    SELECT 1 FROM links CROSS JOIN urls ON urls.id = source
    WHERE links.target = :id AND state = 'fetched' AND reason IS NULL AND instr(url, :folder) != 1
    UNION ALL
    SELECT 1 FROM urls WHERE target = :id AND reason = 'redirect' AND pass = :pass AND instr(url, :folder) != 1
) AND NOT EXISTS (
    SELECT 1 FROM urls
    WHERE server = :server AND pass = :pass AND state = 'fetched' AND reason IS NULL AND instr(url, :folder) = 1
)
"""

_LINKS_AT_ONCE = 24  # each number up to this is a statement in the connection's cache


# Target, text, follow and hazard. A crawl makes too many of them for a named tuple.
StoredLink = tuple[int, str, bool, str | None]


@lru_cache(maxsize=64)  # a new URL is looked up and then added
def key_of(url: str) -> int:
    """A short index key. It ignores case, so one look-up also finds the spellings that some servers take as one."""
    digest = hashlib.blake2b(identity(url).lower().encode(), digest_size=6).digest()
    return int.from_bytes(digest, signed=True)


@cache
def _insert_links(count: int) -> str:
    # OR FAIL needs no savepoint. Any error undoes the whole transaction.
    return "INSERT OR FAIL INTO links VALUES " + ", ".join(f"(?1, ?2 + {n}, ?, ?, ?, ?)" for n in range(count))


def _folded(url: str) -> str:
    path, mark, query = identity(url).partition("?")
    return path.lower() + mark + query


class UrlTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        # Plain tuples, which are quicker to make and to unpack than the connection's named rows.
        self._cursor = db.cursor()
        self._cursor.row_factory = None

    def url_of(self, url_id: int) -> str:
        return str(self._cursor.execute("SELECT url FROM urls WHERE id = ?", (url_id,)).fetchall()[0][0])

    def get(self, url_id: int) -> UrlRow:
        return UrlRow(*self._cursor.execute(_SELECT_ONE, (url_id,)).fetchall()[0])

    def find(self, url: str, *, ignore_case: bool = False) -> UrlRow | None:
        """The row of a URL in any spelling. `ignore_case` is for servers that ignore the case of paths."""
        rows = self._rows("WHERE key = ? ORDER BY id", key_of(url))
        if ignore_case:
            return next((row for row in rows if _folded(row.url) == _folded(url)), None)
        return next((row for row in rows if row.url == url or identity(row.url) == identity(url)), None)

    def other_cases(self, row: UrlRow) -> list[UrlRow]:
        rows = self._rows("WHERE key = ? AND id != ?", key_of(row.url), row.id)
        return [other for other in rows if _folded(other.url) == _folded(row.url)]

    def save(self, row: UrlRow) -> None:
        """Writes a row back, or adds it and gives it its id."""
        values = astuple(row)
        if row.id:
            self._db.execute(_UPDATE, (*values[3:], row.id))
        else:
            row.id = self._db.execute(_INSERT, (key_of(row.url), *values[1:])).lastrowid or 0

    def move(self, row: UrlRow, url: str, server: int) -> None:
        row.url, row.server = url, server
        self._db.execute(
            "UPDATE urls SET url = ?, key = ?, server = ? WHERE id = ?", (url, key_of(url), server, row.id)
        )

    def next_queued(
        self, server: int, pass_id: int, lent: Container[int], priorities: range, *, from_end: bool = False
    ) -> UrlRow | None:
        cursor = self._db.cursor()
        cursor.row_factory = None
        cursor.execute(
            "SELECT id FROM urls INDEXED BY queue WHERE state = 'queued' AND server = ? AND pass = ?"
            f" AND priority >= ? AND priority < ? ORDER BY {'priority DESC, id DESC' if from_end else 'priority, id'}",
            (server, pass_id, priorities.start, priorities.stop),
        )
        url_id = next((row[0] for row in cursor if row[0] not in lent), None)
        cursor.close()
        return self.get(url_id) if url_id else None

    def on_server(self, server: int) -> list[int]:
        return [row[0] for row in self._db.execute("SELECT id FROM urls WHERE server = ?", (server,))]

    def with_reason(self, server: int, pass_id: int, reason: str) -> list[UrlRow]:
        return self._rows("WHERE server = ? AND pass = ? AND reason = ?", server, pass_id, reason)

    def left_over(self, server: int, pass_id: int, after: int, limit: int) -> list[UrlRow]:
        """Unfinished work of a server's earlier visits, and records that no link to follow has led to again."""
        has_record = "EXISTS (SELECT 1 FROM pages WHERE id = urls.id)"
        return self._rows(
            "WHERE server = ?1 AND id > ?3 AND role = 'page'"
            f" AND iif(pass = ?2, reason = 'nofollow' AND {has_record}, state = 'queued' OR {has_record})"
            " ORDER BY id LIMIT ?4",
            server,
            pass_id,
            after,
            limit,
        )

    def redirected_records(self, server: int, pass_id: int) -> list[UrlRow]:
        clause = "JOIN pages USING (id) WHERE urls.server = ? AND pass = ? AND reason = 'redirect'"
        return self._rows(clause, server, pass_id)

    def redirecting_to(self, target: int) -> list[UrlRow]:
        return self._rows("WHERE target = ? AND reason = 'redirect'", target)

    def passed_over(self, server: int, pass_id: int, family: str) -> list[UrlRow]:
        """The URLs that were not asked for because their family was given up."""
        return self._rows("WHERE server = ? AND pass = ? AND rule = ? AND state = 'skipped'", server, pass_id, family)

    def is_way_into_silent_folder(self, row: UrlRow, folder: str) -> bool:
        """It is still reached from outside, it has led to a record inside, and this visit has read none."""
        values = {"id": row.id, "server": row.server, "pass": row.pass_id, "folder": folder}
        return bool(self._cursor.execute(_IS_WAY_IN, values).fetchall())

    def links_from(self, source: int) -> list[StoredLink]:
        sql = "SELECT target, text, follow, hazard FROM links WHERE source = ? ORDER BY position"
        return self._cursor.execute(sql, (source,)).fetchall()

    def link_text(self, source: int, target: int) -> str:
        sql = "SELECT text FROM links INDEXED BY links_by_target WHERE target = ? AND source = ?"
        return next((str(text) for (text,) in self._cursor.execute(sql, (target, source)).fetchall()), "")

    def link_targets(self, source: int) -> list[int]:
        """With 0 for each link that has a hazard. One value is far quicker to fetch than a row for each link."""
        sql = "SELECT json_group_array(iif(hazard IS NULL, target, 0)) FROM links WHERE source = ?"
        return json.decode(self._cursor.execute(sql, (source,)).fetchall()[0][0], type=list[int])

    def links_with_urls(self, source: int, among: list[int] | None = None) -> list[tuple[str, str, bool, str | None]]:
        """URL, text, follow and hazard of each stored link, or of those `among` the values of `link_targets`."""
        sql = (
            "SELECT url, text, follow, hazard FROM links CROSS JOIN urls ON urls.id = links.target WHERE source = ?1"
            " AND (?2 IS NULL OR iif(hazard IS NULL, links.target, 0) IN (SELECT value FROM json_each(?2)))"
            " ORDER BY position"
        )
        return self._cursor.execute(sql, (source, None if among is None else str(among))).fetchall()

    def out_of_scope(self, url_ids: list[int], pass_id: int) -> list[tuple[int, str]]:
        """Those that an earlier pass found to be on no server of ours, each with its URL."""
        sql = (
            "SELECT urls.id, url FROM json_each(?) CROSS JOIN urls ON urls.id = value"
            " WHERE server IS NULL AND reason = 'out-of-scope' AND pass != ?"
        )
        return self._cursor.execute(sql, (str(url_ids), pass_id)).fetchall()

    def carry_over(self, url_ids: list[int], pass_id: int, referrer: UrlRow) -> None:
        """They end in this pass as they did before."""
        sql = "UPDATE urls SET pass = ?, depth = ?, referrer = ? WHERE id IN (SELECT value FROM json_each(?))"
        self._db.execute(sql, (pass_id, referrer.depth + 1, referrer.id, str(url_ids)))

    def add_links(self, source: int, links: Sequence[StoredLink]) -> None:
        for start in range(0, len(links), _LINKS_AT_ONCE):
            batch = links[start : start + _LINKS_AT_ONCE]
            self._db.execute(_insert_links(len(batch)), (source, start, *chain.from_iterable(batch)))

    def delete_links(self, source: int) -> None:
        self._db.execute("DELETE FROM links WHERE source = ?", (source,))

    def repoint_links(self, old: int, new: int) -> None:
        self._db.execute("UPDATE links SET target = ? WHERE target = ?", (new, old))

    def _rows(self, clause: str, *values: object) -> list[UrlRow]:
        return [UrlRow(*row) for row in self._cursor.execute(f"{_SELECT} {clause}", values).fetchall()]
