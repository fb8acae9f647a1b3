"""Whether someone should look at a crawl: what `status --check` fails on."""

import sqlite3
from collections.abc import Iterator
from itertools import chain
from typing import Any

from intranet_crawler import clock
from intranet_crawler.errors import StoreError
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.store.notices import current_notices
from intranet_crawler.store.queries import LATEST_FIRST, SERVER_FAULTS, last_pass_id, snapshot, without_removed
from intranet_crawler.store.records import content_of
from intranet_crawler.store.reports.findings import only_discovered
from intranet_crawler.store.reports.locks import locks_of, readable_pages
from intranet_crawler.store.reports.scopes import scopes

DEFAULT_MAX_AGE = 48.0  # hours: a nightly crawl may miss one night
_SECONDS_AN_HOUR = 3600
_SMALLEST_COLLAPSE = 10  # pages; a tiny site can halve in the ordinary way
_COMPARED_PASSES = 7  # so that a check once a week still sees a collapse of a nightly crawl

Problem = dict[str, Any]


def problems(db: sqlite3.Connection, max_age: float = DEFAULT_MAX_AGE) -> list[Problem]:
    """`max_age` is in hours."""
    with snapshot(db):
        found = [_problem("stale", None, detail) for detail in _staleness(db, max_age)]
        found += [_problem("settings", None, notice.text) for notice in current_notices(db) if notice.is_mistake]
        if _is_empty(db):
            found.append(_problem("empty", None, "the store has no pages; `why` tells what became of a start page"))
        sql = "SELECT * FROM servers WHERE first_seen IS NOT NULL AND alias_of IS NULL ORDER BY origin"
        logins = _logins(db)
        for server in without_removed(db, db.execute(sql)):
            for kind, detail in chain(_of_login(db, server, logins), _of_pages(db, server, max_age)):
                found.append(_problem(kind, server["origin"], detail))
        return found


def damage(db: sqlite3.Connection) -> Problem | None:
    """This reads the whole file."""
    try:
        (verdict,) = db.execute("PRAGMA main.quick_check(1)").fetchone()
        if verdict != "ok":
            return _damaged(verdict.splitlines()[-1])
        for page in db.execute("SELECT url, packed FROM contents CROSS JOIN urls USING (id)"):
            content_of(page)
    except StoreError as error:
        return _problem("damaged", None, str(error))
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_CORRUPT:
            raise
        return _damaged(str(error))
    return None


def _damaged(fault: str) -> Problem:
    return _problem("damaged", None, f"the store has a fault ({fault}); restore a backup")


def _problem(kind: str, url: str | None, detail: str) -> Problem:
    return {"problem": kind, "url": url, "detail": detail}


def _staleness(db: sqlite3.Connection, max_age: float) -> Iterator[str]:
    """A crawl that starts every night and never gets to its end, or reaches nobody, is as stale as none."""
    first = db.execute("SELECT started_at FROM passes ORDER BY id LIMIT 1").fetchone()
    if first is None:
        yield "no crawl has run"
        return
    # The greatest time would not do, since a clock that once ran ahead would vouch for the crawl until then.
    ended = db.execute(f"SELECT ended_at FROM passes WHERE ended_at ORDER BY {LATEST_FIRST} LIMIT 1").fetchone()
    now = clock.now()
    horizon = now + max_age * _SECONDS_AN_HOUR
    answered = db.execute("SELECT max(last_seen) FROM servers WHERE last_seen < ?", (horizon,)).fetchone()[0]
    age = (now - (ended or first)[0]) / _SECONDS_AN_HOUR
    allowed = f"--max-age allows {max_age:g}"
    if age < -max_age:
        yield f"the last pass is dated {-age:.1f} hours from now, so its age is unknown; check the clock"
    elif age > max_age:
        yield f"no pass has ended for {age:.1f} hours; {allowed}"
    elif answered is None and ended:
        yield "no server has ever answered"
    elif answered and (silence := (now - answered) / _SECONDS_AN_HOUR) > max_age:
        yield f"no server has answered for {silence:.1f} hours; {allowed}"


def _is_empty(db: sqlite3.Connection) -> bool:
    """A crawl that only lists the servers is not meant to store any."""
    has_pages = db.execute("SELECT 1 FROM pages").fetchone()
    return not (has_pages or only_discovered(db, last_pass_id(db)))


def _logins(db: sqlite3.Connection) -> dict[int, TargetSet]:
    """For each pass, the patterns that its command has logins for."""
    by_command = {row["definition"]: TargetSet(scope.logins) for row, scope in scopes(db) if scope.logins}
    passes = db.execute("SELECT id, definition FROM passes WHERE id IN (SELECT pass FROM servers)")
    return {pass_id: by_command[definition] for pass_id, definition in passes if definition in by_command}


def _of_login(db: sqlite3.Connection, server: sqlite3.Row, logins: dict[int, TargetSet]) -> Iterator[tuple[str, str]]:
    if server["login_refused"]:
        yield "login-refused", server["login_problem"] or "it refused the login"
    elif server["pass"] in logins and _login_yields_nothing(db, server, logins[server["pass"]]):
        yield "login-fruitless", ": ".join(filter(None, ["its login opened no page", server["login_problem"]]))


def _of_pages(db: sqlite3.Connection, server: sqlite3.Row, max_age: float) -> Iterator[tuple[str, str]]:
    if server["outage"]:
        yield "outage", server["outage"]
    elif server["state"] != "up":
        return
    elif failure := _long_wait(db, server, max_age) or _mostly_errors(db, server):
        yield "outage", failure
    elif fall := _collapse(db, server):
        yield "collapsed", fall


def _long_wait(db: sqlite3.Connection, server: sqlite3.Row, max_age: float) -> str | None:
    """One visit that is cut short only leaves URLs waiting. They must not wait for ever."""
    sql = (
        "SELECT min(started_at) FROM server_passes JOIN passes ON passes.id = pass WHERE server = ?1 AND is_cut_short"
        " AND pass > (SELECT max(pass) FROM server_passes WHERE server = ?1 AND pages AND NOT is_cut_short)"
    )
    (since,) = db.execute(sql, (server["id"],)).fetchone()
    if since is None or not server["problem"]:
        return None
    hours = (clock.now() - since) / _SECONDS_AN_HOUR
    return f"its URLs have waited for {hours:.1f} hours: {server['problem']}" if hours > max_age else None


def _mostly_errors(db: sqlite3.Connection, server: sqlite3.Row) -> str | None:
    sql = (
        f"SELECT count(*), count(*) FILTER (WHERE coalesce(reason, earlier_reason) IN {SERVER_FAULTS})"
        " FROM pages CROSS JOIN urls USING (id) WHERE pages.server = ? AND container IS NULL"
    )
    pages, failed = db.execute(sql, (server["id"],)).fetchone()
    if pages >= _SMALLEST_COLLAPSE and failed > pages / 2:
        return f"{failed:,} of its {pages:,} pages fail; their records stay"
    return None


def _login_yields_nothing(db: sqlite3.Connection, server: sqlite3.Row, logins: TargetSet) -> bool:
    if not logins.matching(urls.parse_origin(server["origin"])):
        return False
    sql = "SELECT 1 FROM server_passes WHERE server = ? AND pass = ? AND up AND pages IS NOT NULL"
    was_crawled = db.execute(sql, (server["id"], server["pass"])).fetchone()
    if server["problem"] or not was_crawled:
        return False
    accesses = {page["access"] for page in readable_pages(db, server["id"])}
    # A site that shows guests everything needs no login, and has not failed.
    shows_guests = "public" in accesses and not locks_of(db, server).whole_site
    return "login" not in accesses and not shows_guests


def _collapse(db: sqlite3.Connection, server: sqlite3.Row) -> str | None:
    """Its last count is under half of the best of its recent ones, in passes that asked for the same."""
    counts = (
        "SELECT pages, definition, started_at FROM server_passes JOIN passes ON passes.id = pass"
        " WHERE server = ? AND up AND pages IS NOT NULL ORDER BY pass DESC LIMIT ?"
    )
    history = db.execute(counts, (server["id"], _COMPARED_PASSES + 1)).fetchall()
    if not history:
        return None
    (latest, definition, _), *earlier = history
    # What the user took out of a site, or out of a running crawl's scope, is no collapse.
    last_removal = (
        "SELECT coalesce(max(at), 0) FROM"
        " (SELECT at FROM removals WHERE instr(pattern, ?) = 1 UNION ALL SELECT at FROM removed_matches"
        " UNION ALL SELECT value FROM counters WHERE name = 'redefined_at')"
    )
    (since,) = db.execute(last_removal, (server["origin"] + "/",)).fetchone()
    best = max((pages for pages, other, started in earlier if other == definition and started > since), default=0)
    if best >= _SMALLEST_COLLAPSE and latest < best / 2:
        return f"its page count fell from {best:,} to {latest:,}"
    return None
