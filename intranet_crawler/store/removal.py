"""Taking a site or a folder out of the store, and keeping it out. The caller holds the transaction."""

import sqlite3
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from intranet_crawler import clock
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import TargetSet, parse_target
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.queries import SiteFilter, iso_time, last_pass_id
from intranet_crawler.store.urls import UrlRow, UrlTable


@dataclass
class Removal:
    patterns: list[str]  # the user's, then the same place under the site's other names
    deleted: Counter[str] = field(default_factory=Counter)  # records, by origin
    places: list[str] = field(default_factory=list)  # the URL of what was removed, on each known server


def remove(db: sqlite3.Connection, pattern: str) -> Removal:
    removal = Removal(_under_every_name(db, pattern))
    now = clock.now()
    db.executemany("INSERT OR IGNORE INTO removals VALUES (?, ?)", [(text, now) for text in removal.patterns])
    table, pages, pass_id = UrlTable(db), Catalogue(db), last_pass_id(db)
    detail = f"taken out by `remove {removal.patterns[0]}`; --undo lets it back in"
    chosen = SiteFilter(db, pattern)
    path = urls.split(chosen.target.url)[1] if chosen.target and chosen.target.url else "/"
    removal.places = [origin + path for origin in sorted(chosen.origins)]
    for url_id in _ids_in(db, chosen):
        row = table.get(url_id)
        if pages.delete(row, pass_id, Reason.REMOVED):
            removal.deleted[urls.split(row.url)[0]] += 1
        table.delete_links(row.id)
        _skip(table, row, detail)
    return removal


def undo(db: sqlite3.Connection, pattern: str) -> list[str]:
    """Lets the next pass in again, and returns the patterns that were dropped."""
    stored = db.execute("SELECT at FROM removals WHERE pattern = ?", (_spelling(pattern),)).fetchone()
    if stored is None:
        raise ConfigError(f"{pattern!r} has not been removed in that spelling; `remove --list` shows the patterns")
    # The patterns of one removal share its time.
    dropped = [row[0] for row in db.execute("SELECT pattern FROM removals WHERE at = ?", (stored["at"],))]
    db.execute("DELETE FROM removals WHERE at = ?", (stored["at"],))
    still_out = {url_id for row in removals(db) for url_id in _ids_in(db, SiteFilter(db, row["pattern"]))}
    let_in = {url_id for text in dropped for url_id in _ids_in(db, SiteFilter(db, text))} - still_out
    db.executemany(
        "UPDATE urls SET detail = 'its removal was undone; the next pass can crawl it' WHERE id = ? AND reason = ?",
        [(url_id, Reason.REMOVED) for url_id in let_in],
    )
    return dropped


def removals(db: sqlite3.Connection) -> list[dict[str, Any]]:
    rows = db.execute("SELECT pattern, at FROM removals ORDER BY at, pattern")
    return [{"pattern": pattern, "removed_at": iso_time(at)} for pattern, at in rows]


def _spelling(pattern: str) -> str:
    target = parse_target(pattern)
    return target.url or target.text.lower()


def _under_every_name(db: sqlite3.Connection, pattern: str) -> list[str]:
    """The gate knows nothing of aliases, so the site would come back under any name that no pattern spells."""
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


def _ids_in(db: sqlite3.Connection, chosen: SiteFilter) -> list[int]:
    # Copies first: each would otherwise be filed anew when its original goes, only to be deleted as well.
    sql = (
        "SELECT id, url FROM urls LEFT JOIN pages USING (id)"
        f" WHERE {chosen.on_servers('urls.server')} AND role != ? ORDER BY duplicate_of IS NULL, id"
    )
    return [url_id for url_id, url in db.execute(sql, (Role.ROBOTS,)) if chosen.takes_path(url)]


def _skip(table: UrlTable, row: UrlRow, detail: str) -> None:
    row.set_state(row.pass_id, State.SKIPPED, Refusal(Reason.REMOVED, detail))
    row.status = row.target = None
    table.save(row)
