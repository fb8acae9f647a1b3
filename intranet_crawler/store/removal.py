"""Taking a site, a folder or matching URLs out of the store, and keeping them out. The caller holds the transaction."""

import re
import shlex
import sqlite3
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from intranet_crawler import clock
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import paths, urls
from intranet_crawler.scope.targets import TargetSet, parse_target
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.queries import SiteFilter, iso_time, last_pass_id
from intranet_crawler.store.rules import stored_places
from intranet_crawler.store.urls import UrlRow, UrlTable
from intranet_crawler.store.visibility import Addresses

_UNDONE = "UPDATE urls SET detail = 'its removal was undone; the next pass can crawl it' WHERE id = ? AND reason = ?"


@dataclass
class Removal:
    """What a `remove` takes, or would."""

    patterns: list[str]  # the user's, then the same place under the site's other names
    is_regex: bool
    url_ids: list[int]
    pages: list[str]  # the URLs among them that have a record

    @property
    def pages_by_site(self) -> Counter[str]:
        return Counter(urls.split(url)[0] for url in self.pages)

    @property
    def arguments(self) -> str:
        """As they are typed in a shell."""
        pattern = shlex.quote(self.patterns[0])
        return f"--match={pattern}" if self.is_regex else pattern


def plan(
    db: sqlite3.Connection, pattern: str, *, is_regex: bool = False, addresses: Addresses | None = None
) -> Removal:
    """`addresses` are what the names in the pattern resolve to."""
    if is_regex:
        rows = _urls_matching(db, pattern)
        return Removal([pattern], is_regex, _ids(rows), _with_records(rows))
    rows = _urls_in(db, pattern, addresses)
    return Removal(_under_every_name(db, pattern), is_regex, _ids(rows), _with_records(rows))


def remove(
    db: sqlite3.Connection, pattern: str, *, is_regex: bool = False, addresses: Addresses | None = None
) -> Removal:
    pages = Catalogue(db)
    for name, found in (addresses or {}).items():
        pages.ledger.learn_addresses(name, found)
    removal = plan(db, pattern, is_regex=is_regex)
    now = clock.now()
    kept_in = "removed_matches" if removal.is_regex else "removals"
    db.executemany(f"INSERT OR IGNORE INTO {kept_in} VALUES (?, ?)", [(text, now) for text in removal.patterns])
    pages.ledger.heed_removals()  # while their links are there, to hide what only these pages lead to
    table = UrlTable(db)
    pass_id = last_pass_id(db)
    detail = f"taken out by `remove {removal.arguments}`; --undo lets it back in"
    for url_id in removal.url_ids:
        row = table.get(url_id)
        pages.delete(row, pass_id, Reason.REMOVED)
        pages.ledger.forget(row.id)
        _skip(table, row, detail)
    return removal


def undo(db: sqlite3.Connection, pattern: str) -> list[str]:
    """Lets the next pass in again, and returns the patterns that were dropped."""
    stored = db.execute("SELECT at FROM removals WHERE pattern = ?", (_spelling(pattern),)).fetchone()
    if stored is None:
        raise _never_removed(pattern)
    # The patterns of one removal share its time.
    dropped = [row[0] for row in db.execute("SELECT pattern FROM removals WHERE at = ?", (stored["at"],))]
    db.execute("DELETE FROM removals WHERE at = ?", (stored["at"],))
    _let_in(db, [row for text in dropped for row in _urls_in(db, text)])
    return dropped


def undo_matches(db: sqlite3.Connection, regex: str) -> list[str]:
    if not db.execute("DELETE FROM removed_matches WHERE pattern = ?", (regex,)).rowcount:
        raise _never_removed(regex)
    _let_in(db, _urls_matching(db, regex))
    return [regex]


def removals(db: sqlite3.Connection) -> list[dict[str, Any]]:
    sql = "SELECT pattern, at, 0 FROM removals UNION ALL SELECT pattern, at, 1 FROM removed_matches ORDER BY 2, 1"
    return [
        {"pattern": pattern, "removed_at": iso_time(at), "regex": bool(is_regex)}
        for pattern, at, is_regex in db.execute(sql)
    ]


def _never_removed(pattern: str) -> ConfigError:
    return ConfigError(f"'{pattern}' has not been removed in that spelling; `remove --list` shows the patterns")


def _let_in(db: sqlite3.Connection, rows: list[sqlite3.Row]) -> None:
    url_ids = set(_ids(rows))
    for other in removals(db):
        still_out = plan(db, other["pattern"], is_regex=other["regex"])
        url_ids.difference_update(still_out.url_ids)
    db.executemany(_UNDONE, [(url_id, Reason.REMOVED) for url_id in url_ids])


def _spelling(pattern: str) -> str:
    target = parse_target(pattern)
    return target.url or target.text.lower()


def _under_every_name(db: sqlite3.Connection, pattern: str) -> list[str]:
    """A removed name says nothing of its aliases, so the site would come back under any that no pattern spells."""
    chosen = SiteFilter(db, pattern)
    target = parse_target(pattern)
    given = TargetSet([pattern])
    group = f"SELECT origin, address, alias_of FROM servers WHERE {chosen.on_servers('coalesce(alias_of, id)')}"
    others = [
        origin + (urls.split(target.url)[1] if target.url else "/")
        for origin, address, alias_of in db.execute(group)
        if not given.matching(urls.parse_origin(origin), address)
        # An address as a pattern would take the other sites on that address with it.
        and not (alias_of and urls.parse_address(urls.parse_origin(origin).host))
    ]
    return [_spelling(pattern), *sorted(others)]


def _urls_in(db: sqlite3.Connection, pattern: str, addresses: Addresses | None = None) -> list[sqlite3.Row]:
    """On the sites that the pattern names, and wherever the gate will hold it against a crawl."""
    places = stored_places(db)
    for name, found in (addresses or {}).items():
        places.learn_addresses(name, found)
    patterns = TargetSet([pattern])
    servers = SiteFilter(db, pattern).servers
    for server, origin, address in db.execute("SELECT id, origin, address FROM servers"):
        if places.banning(patterns, origin, address):
            servers.add(server)
    place = parse_target(pattern).path
    on_servers = f"urls.server IN ({', '.join(map(str, servers))})"
    return _urls(db, on_servers, lambda url: paths.is_within(urls.split(url)[1], place))


def _urls_matching(db: sqlite3.Connection, regex: str) -> list[sqlite3.Row]:
    # A member goes with its archive or mail, which would bring it back when it is next read.
    return _urls(db, "urls.server IS NOT NULL AND role != 'member'", re.compile(regex).search)


def _urls(db: sqlite3.Connection, condition: str, takes: Callable[[str], object]) -> list[sqlite3.Row]:
    # Copies first: each would otherwise be filed anew when its original goes, only to be deleted as well.
    sql = (
        "SELECT id, url, seq IS NOT NULL AS has_record FROM urls LEFT JOIN pages USING (id)"
        f" WHERE {condition} AND role != ? ORDER BY duplicate_of IS NULL, id"
    )
    return [row for row in db.execute(sql, (Role.ROBOTS,)) if takes(row["url"])]


def _ids(rows: list[sqlite3.Row]) -> list[int]:
    return [row["id"] for row in rows]


def _with_records(rows: list[sqlite3.Row]) -> list[str]:
    return sorted(row["url"] for row in rows if row["has_record"])


def _skip(table: UrlTable, row: UrlRow, detail: str) -> None:
    row.set_state(row.pass_id, State.SKIPPED, Refusal(Reason.REMOVED, detail))
    row.status = row.target = None
    table.save(row)
