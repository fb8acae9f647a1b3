"""What a pass ran into, for the summary at its end."""

import sqlite3
from pathlib import Path
from typing import Any

Rows = list[dict[str, Any]]


def servers_of(db: sqlite3.Connection, pass_id: int) -> Rows:
    """Every server that the pass tried, whether it answered or not."""
    sql = (
        "SELECT id, origin, state, problem, kind, first_pass, login_required, login_problem, login_refused,"
        " script_shells, (SELECT count(*) FROM pages WHERE server = servers.id) AS pages"
        " FROM servers WHERE pass = ? AND alias_of IS NULL ORDER BY pages DESC, origin"
    )
    return list(map(dict, db.execute(sql, (pass_id,))))


def only_discovered(db: sqlite3.Connection, pass_id: int) -> bool:
    """Every pass that crawls counts its servers' pages as it ends."""
    sql = (
        "SELECT count(*) > 0 AND count(pages) = 0 FROM server_passes JOIN passes ON passes.id = pass"
        " WHERE pass = ? AND ended_at IS NOT NULL"
    )
    return bool(db.execute(sql, (pass_id,)).fetchone()[0])


def traps_of(db: sqlite3.Connection, pass_id: int) -> Rows:
    """Each family of URLs that was cut off, largest first."""
    sql = (
        "SELECT origin, detail, count(*) AS urls FROM urls JOIN servers ON servers.id = urls.server"
        " WHERE urls.pass = ? AND reason = 'trap' GROUP BY server, detail ORDER BY 3 DESC, origin"
    )
    return list(map(dict, db.execute(sql, (pass_id,))))


def hazards_of(db: sqlite3.Connection, pass_id: int) -> Rows:
    """For each kind of link that was left alone: how many, and one of them."""
    sql = (
        "SELECT rule, count(*) AS urls, min(url) AS example FROM urls"
        " WHERE pass = ? AND reason = 'action' GROUP BY rule ORDER BY 2 DESC, rule"
    )
    return list(map(dict, db.execute(sql, (pass_id,))))


def stopped_start_pages(db: sqlite3.Connection, pass_id: int, limit: int) -> Rows:
    """Start pages that were refused or failed, and those that redirect to one that was."""
    sql = (
        "SELECT url, reason, detail FROM urls WHERE pass = ? AND role = 'page' AND depth = 0"
        " AND state != 'queued' AND reason != 'redirect' ORDER BY id LIMIT ?"
    )
    return list(map(dict, db.execute(sql, (pass_id, limit))))


def page_changes(db: sqlite3.Connection, pass_id: int) -> dict[str, int]:
    sql = (
        "SELECT count(*) FILTER (WHERE first_pass = ?1) AS new,"
        " count(*) FILTER (WHERE changed_pass = ?1 AND first_pass != ?1) AS changed,"
        " (SELECT count(*) FROM tombstones WHERE pass = ?1) AS gone FROM pages"
    )
    return dict(db.execute(sql, (pass_id,)).fetchone())


def store_file(db: sqlite3.Connection) -> Path:
    return Path(db.execute("SELECT file FROM pragma_database_list WHERE name = 'main'").fetchone()[0])


def servers_that_answered(db: sqlite3.Connection, pass_id: int) -> set[int]:
    """At any time in the pass, though they may be asleep by now."""
    return {row[0] for row in db.execute("SELECT server FROM server_passes WHERE pass = ? AND up", (pass_id,))}
