"""What happened to one URL, or what would. It reads the store alone, and never the network."""

import re
import sqlite3
from typing import Any

import msgspec

from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate, Scope
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.states import Reason, Refusal, State
from intranet_crawler.store.queries import SHOWN_DETAIL, SHOWN_REASON, SHOWN_STATE, iso_time, last_pass, snapshot
from intranet_crawler.store.servers import ServerTable
from intranet_crawler.store.urls import UrlRow, UrlTable

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))|tel:", re.I)  # "wiki:8080/" has none
_NOTHING_KNOWN = dict.fromkeys(["status", "depth", "pass", "target", "title", "fetched_at", "duplicate_of"])


def why(db: sqlite3.Connection, url: str) -> dict[str, Any]:
    candidates = _readings(url.strip())
    with snapshot(db):
        gate = _last_gate(db)
        candidates = [_under_its_site(db, candidate) for candidate in candidates]
        for candidate in candidates:
            if row := _find(db, candidate) or _find(db, gate.as_kept(candidate)):
                return _explain_seen(db, row)
        on_known_servers = [candidate for candidate in candidates if _server_of(db, candidate)]
        return _explain_unseen(db, gate, (on_known_servers or candidates)[0])


def _readings(text: str) -> list[str]:
    """The URLs that the user may mean."""
    spellings = [text] if _HAS_SCHEME.match(text) else [f"{scheme}://{text}" for scheme in urls.DEFAULT_PORTS]
    found = [url for url in map(urls.normalize, spellings) if url]
    if not found or text.startswith("/"):
        raise ConfigError(f"{text!r} is not a URL")
    return found


def _server_of(db: sqlite3.Connection, url: str) -> sqlite3.Row | None:
    if not url.startswith(urls.FETCHABLE):
        return None
    row: sqlite3.Row | None = db.execute("SELECT * FROM servers WHERE origin = ?", (urls.split(url)[0],)).fetchone()
    return row


def _under_its_site(db: sqlite3.Connection, url: str) -> str:
    server = _server_of(db, url)
    if not server or server["alias_of"] is None:
        return url
    if (own := _find(db, url)) and own.state == State.FETCHED and own.reason is None:
        return url  # the site serves this page under the alias alone
    origin: str = db.execute("SELECT origin FROM servers WHERE id = ?", (server["alias_of"],)).fetchone()[0]
    return origin + urls.split(url)[1]


def _find(db: sqlite3.Connection, url: str) -> UrlRow | None:
    server = _server_of(db, url)
    return UrlTable(db).find(url, ignore_case=bool(server and server["ignores_case"]))


def _explain_seen(db: sqlite3.Connection, row: UrlRow) -> dict[str, Any]:
    shown = db.execute(
        f"SELECT {SHOWN_STATE} AS state, {SHOWN_REASON} AS reason, {SHOWN_DETAIL} AS detail,"
        " pages.title, fetched_at, access, published, (SELECT url FROM urls WHERE id = duplicate_of) AS original"
        " FROM urls LEFT JOIN servers ON servers.id = urls.server LEFT JOIN pages ON pages.id = urls.id"
        " WHERE urls.id = ?",
        (row.id,),
    ).fetchone()
    table = UrlTable(db)
    target = table.get(row.target).url if row.target else None
    return {
        "url": row.url,
        "state": shown["state"],
        "reason": shown["reason"],
        "detail": shown["detail"] or _plain_detail(shown, target),
        "path": _path_to(table, row),
        "status": row.status,
        "depth": row.depth,
        "pass": row.pass_id,
        "target": target,
        "title": shown["title"],
        "fetched_at": iso_time(shown["fetched_at"]),
        "duplicate_of": shown["original"],
    }


def _plain_detail(shown: sqlite3.Row, target: str | None) -> str:
    """For the ordinary outcomes, which the frontier stores with no sentence."""
    if shown["reason"] == Reason.REDIRECT and target:
        return f"it redirects to {target}"
    if shown["state"] == State.QUEUED:
        return "it is in the queue; the running crawl or the next one fetches it"
    if shown["reason"]:
        status = shown["reason"].removeprefix("http-")
        return f"the server answered {status}" if status.isdigit() else ""
    if shown["original"]:
        return f"it has a record, as a copy of {shown['original']}"
    if shown["access"] and not shown["published"]:
        return "it has a record, kept from the web pages and OpenSearch because it needs a login; see `publish`"
    return "it has a record" if shown["access"] else "it was read, and has no record of its own"


def _path_to(table: UrlTable, row: UrlRow) -> list[str]:
    path = {row.id: row.url}
    # Referrers of different passes can form a ring.
    while row.referrer and row.referrer not in path:
        row = table.get(row.referrer)
        path[row.id] = row.url
    return list(reversed(path.values()))


def _last_gate(db: sqlite3.Connection) -> Gate:
    this = last_pass(db)
    scope = msgspec.json.decode(this["scope"], type=Scope) if this else Scope()
    return Gate(msgspec.structs.replace(scope, removed=ServerTable(db).removals()), ServerTable(db).spellings())


def _explain_unseen(db: sqlite3.Connection, gate: Gate, url: str) -> dict[str, Any]:
    server = _server_of(db, url)
    refusal = gate.refuse(url, server["address"] if server else None, depth=1)
    if server and not refusal:
        refusal = _refusal_by_server(server, url, gate)
    detail = refusal.detail if refusal else _no_rule_detail(gate, url, server)
    reason = refusal.reason if refusal else None
    return {"url": url, "state": State.UNKNOWN, "reason": reason, "detail": detail, "path": [], **_NOTHING_KNOWN}


def _refusal_by_server(server: sqlite3.Row, url: str, gate: Gate) -> Refusal | None:
    if refusal := gate.refuse_by_robots(url, RobotsPolicy(server["robots"] or b"", gate.scope.agent)):
        return refusal
    if problem := server["problem"]:
        is_held = server["state"] == "up" and "robots.txt" in problem
        return Refusal(Reason.ROBOTS if is_held else Reason.UNREACHABLE, problem)
    if server["kind"] == "device":
        return Refusal(Reason.DEVICE, "only a device's front page is fetched; give its URL as a target for more")
    return None


def _no_rule_detail(gate: Gate, url: str, server: sqlite3.Row | None) -> str:
    origin = urls.split(url)[0]
    if not (server and server["address"]) and not gate.server_scope(origin, None).folders:
        return "nothing has led to this name; it is in scope only if it resolves into a target range: add it to names"
    if not (server and server["first_seen"]):
        return f"no server has been found at {origin}; add its port to ports, or this URL to targets"
    if server["login_required"]:
        return "no page that was read links to it, but its site asks for a login; see INTRANET_SITES"
    return "no rule forbids it, but no crawled page or sitemap links to it; add it to targets to crawl it"
