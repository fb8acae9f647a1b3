"""What the reading queries share."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from intranet_crawler.access.permission import PUBLIC
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import TargetSet, parse_target

LATEST_FIRST = "run DESC, id DESC"  # of passes

IS_FOR_EVERYONE = f"pages.permission = {PUBLIC.id}"
# Guests find it. If it is on a share, its ACLs may still keep it from someone who has signed in.
IS_PUBLISHED = f"({IS_FOR_EVERYONE} OR (SELECT audience FROM permissions WHERE id = pages.permission) = '*')"

# For `urls` joined with `servers`: a queued URL is shown as waiting while its server has a problem.
_WAITS = "urls.state = 'queued' AND servers.problem IS NOT NULL"
SHOWN_STATE = f"CASE WHEN {_WAITS} THEN 'waiting' ELSE urls.state END"
SHOWN_REASON = f"CASE WHEN {_WAITS} THEN servers.problem_kind ELSE urls.reason END"
SHOWN_DETAIL = f"CASE WHEN {_WAITS} THEN servers.problem ELSE urls.detail END"

# A URL that is queued again keeps its last verdict until it has a new one.
KNOWN_REASON = f"coalesce(urls.earlier_reason, {SHOWN_REASON})"
KNOWN_DETAIL = f"iif(urls.earlier_reason IS NULL, {SHOWN_DETAIL}, urls.earlier_detail)"

# The URL was reached in its server's last whole visit, or since.
OF_LAST_VISIT = (
    "urls.pass >= min(servers.pass, (SELECT coalesce(max(pass), 0) FROM server_passes"
    " WHERE server = servers.id AND up AND pages IS NOT NULL AND NOT is_cut_short))"
)

# Reasons that speak of the server at that moment, and say nothing of the page.
SERVER_FAULTS = "('error', 'http-408', 'http-429', 'http-500', 'http-502', 'http-503', 'http-504')"

# A pass also stands for its command's servers that were not due in it, or whose visit began in an earlier one.
SERVER_IN_PASS = (
    "servers.pass IN (SELECT id FROM passes WHERE definition = (SELECT definition FROM passes WHERE id = :pass))"
)
URL_IN_PASS = f"(urls.pass = :pass OR urls.pass = servers.pass AND {SERVER_IN_PASS})"


@contextmanager
def snapshot(db: sqlite3.Connection) -> Iterator[None]:
    """Every query inside sees the store at one moment, whatever a crawl commits meanwhile."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN")
    try:
        yield
    finally:
        with suppress(sqlite3.ProgrammingError):  # an abandoned generator can outlive its connection
            db.rollback()


def last_pass(db: sqlite3.Connection) -> sqlite3.Row | None:
    """The current pass, or else the last."""
    row: sqlite3.Row | None = db.execute(f"SELECT * FROM passes ORDER BY {LATEST_FIRST} LIMIT 1").fetchone()
    return row


def last_pass_id(db: sqlite3.Connection) -> int:
    row = last_pass(db)
    return int(row["id"]) if row else 0


def store_file(db: sqlite3.Connection) -> Path:
    return Path(db.execute("SELECT file FROM pragma_database_list WHERE name = 'main'").fetchone()[0])


def has_tables(db: sqlite3.Connection, application_id: int) -> bool:
    """For the small files beside a store. False for a new one, and an error for one that is not of this kind."""
    sql = "SELECT application_id, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id"
    found, tables = db.execute(sql).fetchone()
    if tables and found != application_id:
        raise sqlite3.DatabaseError("it holds something else")
    return bool(tables)


def without_removed(db: sqlite3.Connection, servers: Iterable[sqlite3.Row]) -> list[sqlite3.Row]:
    """Of rows with an `origin` and an `address`, those that `remove` has not taken out whole."""
    removed = TargetSet(row[0] for row in db.execute("SELECT pattern FROM removals"))
    return [server for server in servers if not removed.naming(server["origin"] + "/", server["address"])]


def iso_time(seconds: float | None) -> str | None:
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


class SiteFilter:
    """What one `--site` pattern takes in. Naming an alias means its site too. No pattern takes in all."""

    def __init__(self, db: sqlite3.Connection, pattern: str | None) -> None:
        self.target = None if pattern is None else parse_target(pattern)
        self.servers: set[int] = set()
        self.origins: set[str] = set()
        self._ignoring_case: set[str] = set()
        if pattern is None:
            return
        targets = TargetSet([pattern])
        known = db.execute("SELECT id, origin, address, alias_of, ignores_case FROM servers").fetchall()
        for server, origin, address, alias_of, _ in known:
            if targets.matching(urls.parse_origin(origin), address):
                self.servers |= {server, alias_of or server}
        self.origins = {row["origin"] for row in known if row["id"] in self.servers}
        self._ignoring_case = {row["origin"] for row in known if row["ignores_case"]}

    def on_servers(self, column: str) -> str:
        """An SQL condition on a column of server ids. Rows that meet it still have to pass `takes_path`."""
        return f"{column} IN ({', '.join(map(str, self.servers))})" if self.target else "1"

    def takes_path(self, url: str) -> bool:
        if self.target is None or self.target.is_whole_server:
            return True
        origin, path = urls.split(urls.identity(url))
        return self.target.names_path(path, ignore_case=origin in self._ignoring_case)
