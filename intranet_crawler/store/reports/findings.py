"""What a pass ran into, for the summary at its end."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec

from intranet_crawler.access.acl import UNDISCLOSED
from intranet_crawler.access.permission import PRIVATE
from intranet_crawler.extract.formats import ARCHIVES_OFF, OCR_OFF
from intranet_crawler.store.queries import SERVER_IN_PASS, URL_IN_PASS, without_removed
from intranet_crawler.store.reports import broken
from intranet_crawler.store.reports.changes import changes
from intranet_crawler.store.reports.history import first_sightings
from intranet_crawler.store.reports.locks import locks_of

Rows = list[dict[str, Any]]

_URLS = f"urls JOIN servers ON servers.id = urls.server WHERE {URL_IN_PASS}"
_PAGES = f"pages JOIN servers ON servers.id = pages.server WHERE {SERVER_IN_PASS}"


def servers_of(db: sqlite3.Connection, pass_id: int) -> Rows:
    """Every server that the pass tried. One that `answered` in its last visit may be asleep by now."""
    sql = (
        "SELECT id, origin, address, problem, problem_kind, outage, kind, login_required,"
        " login_problem, login_refused, script_shells, post_pagers, visit_ended_at, pass,"
        " (SELECT up FROM server_passes WHERE server = servers.id AND pass = servers.pass) AS answered,"
        " (SELECT count(*) FROM pages WHERE server = servers.id) AS pages"
        f" FROM servers WHERE {SERVER_IN_PASS} AND alias_of IS NULL ORDER BY pages DESC, origin"
    )
    servers = without_removed(db, db.execute(sql, {"pass": pass_id}))
    first_passes = {site: first["first_pass"] for site, first in first_sightings(db).items()}
    rows: Rows = [dict(server) | {"locked_folders": locks_of(db, server).folders} for server in servers]
    return [row | {"is_new": first_passes.get(row["id"]) == row["pass"]} for row in rows]


def only_discovered(db: sqlite3.Connection, pass_id: int) -> bool:
    """Every pass that crawls counts its servers' pages as it ends."""
    sql = (
        "SELECT count(*) > 0 AND count(pages) = 0 FROM server_passes JOIN passes ON passes.id = pass"
        " WHERE pass = ? AND ended_at IS NOT NULL"
    )
    return bool(db.execute(sql, (pass_id,)).fetchone()[0])


def cut_off(db: sqlite3.Connection, pass_id: int, reason: str) -> Rows:
    """Each family of URLs that was left for this reason, with one of them, largest first."""
    sql = (
        f"SELECT min(url) AS example, detail, count(*) AS urls FROM {_URLS} AND reason = :reason"
        " GROUP BY server, detail ORDER BY 3 DESC, example"
    )
    return list(map(dict, db.execute(sql, {"pass": pass_id, "reason": reason})))


def hazards_of(db: sqlite3.Connection, pass_id: int) -> Rows:
    """For each kind of link that was left alone: how many, and one of them."""
    sql = (
        f"SELECT rule, count(*) AS urls, min(url) AS example FROM {_URLS} AND reason = 'action'"
        " GROUP BY rule ORDER BY 2 DESC, rule"
    )
    return list(map(dict, db.execute(sql, {"pass": pass_id})))


def stopped_start_pages(db: sqlite3.Connection, pass_id: int, limit: int) -> Rows:
    """Start pages that were refused or failed, and those that redirect to one that was."""
    sql = (
        "SELECT url, reason, detail FROM urls WHERE pass = ? AND role = 'page' AND depth = 0"
        " AND state != 'queued' AND reason != 'redirect' ORDER BY id LIMIT ?"
    )
    return list(map(dict, db.execute(sql, (pass_id, limit))))


def page_changes(db: sqlite3.Connection, pass_id: int) -> dict[str, int]:
    """Since each server's visit before."""
    origins = _origins(db, pass_id)
    counts = Counter(row["change"] for row in changes(db) if row["site"] in origins)
    return {change: counts[change] for change in ("new", "changed", "gone")}


def unchecked_links(db: sqlite3.Connection, pass_id: int) -> int:
    origins = _origins(db, pass_id)
    return sum(link["site"] in origins for link in broken.unchecked_links(db))


def closed_archives(db: sqlite3.Connection, pass_id: int) -> int:
    """Those that were linked, and mails that have one attached."""
    sql = f"SELECT count(*) FROM {_URLS} AND reason = 'media' AND rule = 'archive'"
    (linked,) = db.execute(sql, {"pass": pass_id}).fetchone()
    return int(linked) + _files_read_with(db, pass_id, ARCHIVES_OFF)


def unread_scans(db: sqlite3.Connection, pass_id: int) -> int:
    return _files_read_with(db, pass_id, OCR_OFF)


def records_by_cause(db: sqlite3.Connection, pass_id: int) -> dict[str, int]:
    """By what decided who may find them."""
    return dict(map(tuple, db.execute(f"SELECT cause, count(*) FROM {_PAGES} GROUP BY cause", {"pass": pass_id})))


def shown_without_share_acl(db: sqlite3.Connection, pass_id: int) -> list[str]:
    """The shares that do not tell their own ACL, and of which a rule shows something."""
    sql = f"""
        SELECT urls.url FROM urls JOIN evidence USING (id)
        WHERE evidence.acls IN (SELECT id FROM acls WHERE json_extract(chain, '$[0]') = :undisclosed)
        AND urls.id IN (SELECT pages.id FROM {_PAGES} AND cause IN ('rule', 'acl') AND permission != :private)
    """
    undisclosed = msgspec.json.encode(UNDISCLOSED).decode()
    rows = db.execute(sql, {"pass": pass_id, "undisclosed": undisclosed, "private": PRIVATE.id})
    return sorted({"/".join(url.split("/")[:4]) + "/" for (url,) in rows})


def has_more_requests(db: sqlite3.Connection, than: int) -> bool:
    return db.execute("SELECT 1 FROM requests LIMIT 1 OFFSET ?", (than,)).fetchone() is not None


def pages_matching(db: sqlite3.Connection, patterns: Iterable[str]) -> dict[str, int]:
    """How many stored pages each regular expression matches. Those that match none are left out."""
    sql = "SELECT url FROM pages CROSS JOIN urls USING (id) WHERE container IS NULL"
    counts = {}
    for pattern in map(re.compile, patterns):
        if matches := sum(1 for (url,) in db.execute(sql) if pattern.search(url)):
            counts[pattern.pattern] = matches
    return counts


def _origins(db: sqlite3.Connection, pass_id: int) -> set[str]:
    return {row[0] for row in db.execute(f"SELECT origin FROM servers WHERE {SERVER_IN_PASS}", {"pass": pass_id})}


def _files_read_with(db: sqlite3.Connection, pass_id: int, switch: str) -> int:
    sql = f"SELECT count(*) FROM {_PAGES} AND container IS NULL AND instr(reader, :switch)"
    return int(db.execute(sql, {"pass": pass_id, "switch": switch}).fetchone()[0])
