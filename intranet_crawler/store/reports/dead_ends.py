"""Why the crawl of a site found one page, or none."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from intranet_crawler.scope import urls
from intranet_crawler.states import Reason
from intranet_crawler.store.queries import SERVER_IN_PASS, without_removed
from intranet_crawler.store.urls import UrlRow, UrlTable

_LINKS_READ = 200

# For the reasons whose own detail does not say what to do.
_ADVICE: dict[str | None, str] = {
    "http-403": "it may need a login in INTRANET_SITES, or refuse this machine or its USER_AGENT",
    "http-404": "if the site is in a folder, give that URL as a target",
    Reason.NOFOLLOW: "if its owner agrees, page_directives in INTRANET_SITES sets that aside",
    Reason.ROBOTS: "only its owner can change that",
}

_STOPPED_SERVERS = f"""
    SELECT * FROM servers WHERE {SERVER_IN_PASS} AND alias_of IS NULL AND problem IS NULL AND outage IS NULL
    AND NOT EXISTS (SELECT 1 FROM pages WHERE server = servers.id LIMIT 1 OFFSET 1)
    AND NOT EXISTS (SELECT 1 FROM urls WHERE server = servers.id AND pass = servers.pass AND state = 'queued')
"""


def dead_ends(db: sqlite3.Connection, pass_id: int) -> Iterator[dict[str, Any]]:
    """Targets come first. One page is all that is expected of a device that the sweep has found."""
    sql = f"{_STOPPED_SERVERS} AND (kind = 'site' OR found_by = 'target') ORDER BY found_by != 'target', origin"
    for server in without_removed(db, db.execute(sql, {"pass": pass_id})):
        if cause := _cause(db, server):
            yield {"origin": server["origin"], "cause": cause}


def dead_end_of(db: sqlite3.Connection, server: sqlite3.Row) -> str | None:
    sql = f"{_STOPPED_SERVERS} AND id = :server"
    has_stopped = db.execute(sql, {"pass": server["pass"], "server": server["id"]}).fetchone()
    return _cause(db, server) if has_stopped else None


def _cause(db: sqlite3.Connection, server: sqlite3.Row) -> str | None:
    sql = "SELECT min(id) FROM urls WHERE server = ? AND pass = ? AND role = 'page' AND depth = 0"
    (start_id,) = db.execute(sql, (server["id"], server["pass"])).fetchone()
    if start_id is None:
        return None
    if server["kind"] == "default-page":
        return "it shows a web server's default page; give the name or the folder of its real site as a target"
    if server["login_problem"]:
        return str(server["login_problem"])
    if server["login_required"]:
        return 'its start page is a login form; set auth = "form", user and password_env for it in INTRANET_SITES'
    if server["script_shells"]:
        return "its start page looks empty without JavaScript; set render = true for it in INTRANET_SITES"
    table = UrlTable(db)
    start = after_redirects(table, start_id)
    if start.reason:
        how = "it stops at" if start.id == start_id else "its start page redirects to"
        return f"{how} {_in_words(start)}"
    if start.server != server["id"]:
        return None  # the site is crawled where it has moved to
    return _cause_in_links(db, table, start)


def _cause_in_links(db: sqlite3.Connection, table: UrlTable, start: UrlRow) -> str | None:
    is_html = db.execute("SELECT 1 FROM pages WHERE id = ? AND instr(content_type, 'html')", (start.id,)).fetchone()
    if not (is_html and urls.scheme_of(start.url).is_web):
        return None  # a single file, or an empty folder
    by_reason = defaultdict(list)
    for target, *_ in table.links_from(start.id)[:_LINKS_READ]:
        end = after_redirects(table, target)
        is_a_page = end.url.startswith(urls.FETCHABLE) and end.reason != Reason.MEDIA
        if is_a_page and end.id != start.id:
            by_reason[end.reason].append(end)
    if None in by_reason:
        return None  # it leads to pages on other servers
    if not by_reason:
        return "its start page links to no other page; add a sitemap or more targets, or try render = true"
    commonest = max(by_reason.values(), key=len)
    return f"its links give no page, such as {_in_words(commonest[0])}"


def after_redirects(table: UrlTable, url_id: int) -> UrlRow:
    row = table.get(url_id)
    passed = set()
    while row.reason == Reason.REDIRECT and row.target and row.id not in passed:
        passed.add(row.id)
        row = table.get(row.target)
    return row


def _in_words(row: UrlRow) -> str:
    what_happened = f"{row.url}: {row.detail or row.reason}"
    advice = _ADVICE.get(row.reason)
    return f"{what_happened}; {advice}" if advice else what_happened
