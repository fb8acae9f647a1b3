"""What happened to one URL, or what would. It reads the store alone, and never the network."""

import json
import re
import sqlite3
from typing import Any
from urllib.parse import quote, unquote

from intranet_crawler.access.decision import Verdict
from intranet_crawler.access.explanation import NamesOf, steps
from intranet_crawler.access.permission import Viewer
from intranet_crawler.access.wording import in_words
from intranet_crawler.documents.document import PageKind
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import shares, urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.sites.installed import Installed
from intranet_crawler.sites.known import Applications
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.queries import SHOWN_DETAIL, SHOWN_REASON, SHOWN_STATE, iso_time, snapshot
from intranet_crawler.store.reports.dead_ends import after_redirects, dead_end_of
from intranet_crawler.store.reports.locks import locks_of
from intranet_crawler.store.reports.scopes import Rules, rules_for
from intranet_crawler.store.urls import UrlRow, UrlTable
from intranet_crawler.store.visibility import Preview
from intranet_crawler.text.wording import count

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))|tel:", re.I)  # "wiki:8080/" has none
_NOTHING_KNOWN = dict.fromkeys(
    ["status", "depth", "pass", "target", "title", "page_kind", "fetched_at", "duplicate_of", "remark"]
)
_OF_AN_END = ("url", "state", "reason", "detail", "status")
_NO_RECORD = dict.fromkeys(["published", "readers", "access_cause", "access_rule", "visible_to"])
_KINDS = {
    PageKind.LIST: "a list of other pages",
    PageKind.HISTORY: "an earlier version of a page",
    PageKind.TOOL: "a tool page, or another view of a page",
}
_UNREAD = {State.QUEUED: "still in the queue", Reason.MAX_PAGES: "beyond max_pages", Reason.DEPTH: "beyond DEPTH_LIMIT"}


def why(
    db: sqlite3.Connection,
    url: str,
    preview: Preview | None = None,
    viewer: Viewer | None = None,
    names_of: NamesOf | None = None,
) -> dict[str, Any]:
    """`preview` has the rules to go by, if those are not the stored ones. `viewer` is a person to answer for."""
    with snapshot(db):
        found = _look_for(db, url.strip())
        verdict = (preview or Preview(db)).verdict(found.id) if isinstance(found, UrlRow) else None
        answer = _explain(db, found)
        answer |= _way_on(db, found, answer)
    answer |= _who_may_find(verdict)
    return answer | _whether_found_by(viewer, answer["url"], verdict, names_of) if viewer else answer


def _explain(db: sqlite3.Connection, found: UrlRow | str) -> dict[str, Any]:
    return _explain_seen(db, found) if isinstance(found, UrlRow) else _explain_unseen(db, found)


def _way_on(db: sqlite3.Connection, found: UrlRow | str, answer: dict[str, Any]) -> dict[str, Any]:
    """The cause may lie with another URL: where this one redirects to, or where its server really answers."""
    if isinstance(found, UrlRow) and answer["reason"] == Reason.REDIRECT:
        end = _end_of(db, found)
        detail = f"{answer['detail']}, and ends at {end['url']}" if end["url"] != answer["target"] else answer["detail"]
        return {"leads_to": end, "detail": f"{detail}; there, {end['detail']}"}
    is_kept_out = answer["reason"] in (Reason.EXCLUDED, Reason.REMOVED)
    origin = None if is_kept_out else answering_origin(db, answer["url"])
    if origin is None:
        return {"leads_to": None}
    end = _end_of(db, _look_for(db, origin + urls.split(answer["url"])[1]))
    return {"leads_to": end, "detail": f"its server answers as {origin} instead; there, {end['detail']}"}


def _end_of(db: sqlite3.Connection, found: UrlRow | str) -> dict[str, Any]:
    end = _explain(db, after_redirects(UrlTable(db), found.id) if isinstance(found, UrlRow) else found)
    return {name: end[name] for name in _OF_AN_END}


def answering_origin(db: sqlite3.Connection, url: str) -> str | None:
    """For a URL whose own origin has shown no site: its port with another protocol, or its machine's other web port."""
    own = _server_of(db, url)
    if not url.startswith(urls.FETCHABLE) or (own and _may_be_a_site(db, own)):
        return None
    asked = urls.origin_of(url)
    machine = {asked.host, own and own["address"]} - {None}
    ports = {80, 443} if asked.port in (80, 443) and not (own and own["first_seen"]) else {asked.port}
    found = []
    for origin, address in db.execute("SELECT origin, address FROM servers WHERE state = 'up'"):
        other = urls.parse_origin(origin)
        is_on_the_machine = other.host in machine or address == asked.host
        if is_on_the_machine and other.port in ports and other.scheme != asked.scheme:
            found.append((other.port != asked.port, other.host != asked.host, origin))
    return min(found)[-1] if found else None


def _may_be_a_site(db: sqlite3.Connection, server: sqlite3.Row) -> bool:
    """It has shown one, or is yet to be tried. A TLS port may answer plain HTTP too, with a 400."""
    if server["state"] == "new" and server["pass"]:
        return True
    sql = "SELECT 1 FROM urls WHERE server = ? AND role = 'page' AND status < 400"
    return db.execute(sql, (server["id"],)).fetchone() is not None


def _look_for(db: sqlite3.Connection, url: str) -> UrlRow | str:
    """Its row, or the likeliest reading of a URL that the crawl has not seen."""
    fragment = url.partition("#")[2]
    candidates = [_under_its_site(db, candidate) for candidate in _readings(url)]
    for candidate in candidates:
        if row := _find_part(db, candidate, fragment) or _find(db, candidate):
            return row
    on_known_servers = [candidate for candidate in candidates if _server_of(db, candidate)]
    unseen = (on_known_servers or candidates)[0]
    gate = _rules_at(db, unseen).gate
    for candidate in candidates:
        if row := _find(db, gate.as_kept(candidate)):
            return row
    return unseen


def _rules_at(db: sqlite3.Connection, url: str) -> Rules:
    server = _server_of(db, url)
    return rules_for(db, url, server["address"] if server else None)


def _readings(text: str) -> list[str]:
    """The URLs that the user may mean."""
    if on_a_share := shares.url_of(text):
        return [on_a_share]
    spellings = [text] if _HAS_SCHEME.match(text) else [f"{scheme}://{text}" for scheme in urls.DEFAULT_PORTS]
    found = [url.partition("#")[0] for url in map(urls.normalize, spellings) if url]
    if not found or text.startswith("/"):
        raise ConfigError(f"{text!r} is not a URL")
    return found


def _server_of(db: sqlite3.Connection, url: str) -> sqlite3.Row | None:
    if not url.startswith(urls.FETCHABLE):
        return None
    sql = "SELECT * FROM servers WHERE origin = ?"
    row: sqlite3.Row | None = db.execute(sql, (urls.split(url)[0],)).fetchone()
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


def _find_part(db: sqlite3.Connection, url: str, fragment: str) -> UrlRow | None:
    """A hash route, or a member of an archive or a mail."""
    if not fragment:
        return None
    return _find(db, f"{url}#{fragment}") or _find(db, f"{url}#{quote(unquote(fragment))}")


def _explain_seen(db: sqlite3.Connection, row: UrlRow) -> dict[str, Any]:
    shown = db.execute(
        f"SELECT {SHOWN_STATE} AS state, {SHOWN_REASON} AS reason, {SHOWN_DETAIL} AS detail,"
        " pages.title, fetched_at, page_kind, remark, earlier_reason,"
        " (SELECT url FROM urls WHERE id = duplicate_of) AS original"
        " FROM urls LEFT JOIN servers ON servers.id = urls.server LEFT JOIN pages ON pages.id = urls.id"
        " WHERE urls.id = ?",
        (row.id,),
    ).fetchone()
    table = UrlTable(db)
    target = table.url_of(row.target) if row.target else None
    return {
        "url": row.url,
        "state": shown["state"],
        "reason": shown["reason"],
        "rule": row.rule,
        "detail": shown["detail"] or _plain_detail(shown, row.role, target),
        "path": _path_to(table, row),
        "status": row.status,
        "depth": row.depth,
        "pass": row.pass_id,
        "target": target,
        "title": shown["title"],
        "page_kind": shown["page_kind"],
        "fetched_at": iso_time(shown["fetched_at"]),
        "duplicate_of": shown["original"],
        "remark": shown["remark"] or None,
    }


def _who_may_find(verdict: Verdict | None) -> dict[str, Any]:
    if verdict is None:
        return _NO_RECORD
    is_public = verdict.permission.is_public
    return {
        "published": is_public,
        "readers": [] if is_public else sorted(verdict.permission.audience),
        "access_cause": verdict.cause.value,
        "access_rule": verdict.rule.pattern if verdict.rule else None,
        "visible_to": in_words(verdict),
    }


def _whether_found_by(viewer: Viewer, url: str, verdict: Verdict | None, names_of: NamesOf | None) -> dict[str, Any]:
    taken = steps(viewer, url, verdict, names_of) if verdict else ()
    return {
        "user": viewer.name,
        "user_groups": sorted(viewer.groups),
        "user_finds_it": verdict is not None and viewer.may_see(verdict.permission),
        "user_checks": [step._asdict() for step in taken],
    }


def _plain_detail(shown: sqlite3.Row, role: str, target: str | None) -> str:
    """For the ordinary outcomes, which the frontier stores with no sentence."""
    if shown["reason"] == Reason.REDIRECT and target:
        return f"it redirects to {target}"
    if shown["state"] == State.QUEUED:
        before = f" (last time: {shown['earlier_reason']})" if shown["earlier_reason"] else ""
        return f"it is in the queue; the running crawl or the next one fetches it{before}"
    if shown["reason"]:
        status = shown["reason"].removeprefix("http-")
        return f"the server answered {status}" if status.isdigit() else ""
    if shown["page_kind"]:
        return _record_in_words(shown)
    if role == Role.MEMBER:
        return "it has no record any more: it has left its archive or mail, or that has none"
    return "it was read, and has no record of its own"


def _record_in_words(page: sqlite3.Row) -> str:
    if page["original"]:
        return f"it has a record, as a copy of {page['original']}"
    if page["page_kind"] == PageKind.LOGIN_FORM:
        return "it has a record, but is a login form; search leaves it out unless it says something else too"
    if page["page_kind"] != PageKind.CONTENT:
        return f"it has a record, which ranks below content as {_KINDS[page['page_kind']]}"
    return "it has a record"


def _path_to(table: UrlTable, row: UrlRow) -> list[str]:
    path = {row.id: row.url}
    # Referrers of different passes can form a ring.
    while row.referrer and row.referrer not in path:
        row = table.get(row.referrer)
        path[row.id] = row.url
    return list(reversed(path.values()))


def _explain_unseen(db: sqlite3.Connection, url: str) -> dict[str, Any]:
    server = _server_of(db, url)
    rules = _rules_at(db, url)
    unvouched = _installed(server).unvouched(url) if server else None
    refusal = rules.gate.refuse(url, server["address"] if server else None, depth=1, unvouched=unvouched)
    if server and not refusal:
        refusal = _refusal_by_server(server, url, rules.gate)
    if refusal:
        verdict = {"reason": refusal.reason, "rule": refusal.rule, "detail": refusal.detail}
    elif server and server["first_seen"]:
        verdict = {"reason": None, "rule": None, "detail": _unlinked_detail(db, url, server)}
    else:
        verdict = {"reason": None, "rule": None, "detail": _no_server_detail(rules, url, server)}
    return {"url": url, "state": State.UNKNOWN, **verdict, "path": [], **_NOTHING_KNOWN}


def _refusal_by_server(server: sqlite3.Row, url: str, gate: Gate) -> Refusal | None:
    if refusal := gate.refuse_by_robots(url, RobotsPolicy(server["robots"] or b"", gate.scope.agent)):
        return refusal
    if server["problem"]:
        return Refusal(server["problem_kind"], server["problem"])
    if server["kind"] == "device":
        return Refusal(Reason.DEVICE, "only a device's front page is fetched; give its URL as a target for more")
    return None if gate.is_always_followed(url) else _refusal_by_application(server, url)


def _installed(server: sqlite3.Row) -> Installed:
    """By the built-in files. The store does not keep a user's own."""
    return Installed(Applications(), json.loads(server["applications"]), lambda _: None)


def _refusal_by_application(server: sqlite3.Row, url: str) -> Refusal | None:
    installation = _installed(server).at(url)
    if installation is None:
        return None
    rule = installation.rule_for(url)
    return installation.refusal(rule) if rule else None


def _unlinked_detail(db: sqlite3.Connection, url: str, server: sqlite3.Row) -> str:
    locks = locks_of(db, server)
    if locks.whole_site:
        return "no page that was read links to it, but its site asks for a login; see INTRANET_SITES"
    path = urls.split(url)[1]
    for folder in locks.folders:
        if folder.endswith("/") and path.startswith(folder):
            return f"no page that was read links to it, but {folder} asks for a login; see INTRANET_SITES"
    if cause := _unfinished(db, server):
        return cause
    if urls.scheme_of(url).has_shares:
        return "no folder that was read lists it; hidden and system files and folders are left out"
    if cause := dead_end_of(db, server):
        return f"no page that was read links to it, and its site gave one page or none: {cause}"
    return "no rule forbids it, but no crawled page or sitemap links to it; add it to targets to crawl it"


def _unfinished(db: sqlite3.Connection, server: sqlite3.Row) -> str | None:
    """Why a site has not been read to its end. Until it has, no one can say that nothing links to a page."""
    sql = "SELECT count(pages) FROM server_passes WHERE server = ?"
    (crawls,) = db.execute(sql, (server["id"],)).fetchone()
    if server["visit_ended_at"] and not crawls:
        return "its site has not been crawled: discover_only fetches only the front page; leave it out to crawl"
    sql = (
        "SELECT coalesce(reason, state) AS cause, count(*) FROM urls WHERE server = ? AND pass = ? AND role = 'page'"
        " AND cause IN ('queued', 'max-pages', 'depth') GROUP BY cause ORDER BY cause DESC"
    )
    unread = [f"{count(n, 'URL')} {_UNREAD[cause]}" for cause, n in db.execute(sql, (server["id"], server["pass"]))]
    return f"no page that was read links to it, but its site has {' and '.join(unread)}" if unread else None


def _no_server_detail(rules: Rules, url: str, server: sqlite3.Row | None) -> str:
    origin = urls.split(url)[0]
    address = server["address"] if server else None
    targets = rules.gate.server_scope(origin, address).targets
    if not (targets or address):
        return "nothing has led to this name; it is in scope only if it resolves into a target range: add it to names"
    port = urls.parse_origin(origin).port
    swept = [target for target in targets if target.is_swept]
    nothing_found = f"no server has been found at {origin}"
    if not swept or not rules.ports:
        return f"{nothing_found}, where no sweep looks; add this URL to targets"
    if port not in rules.ports and not any(target.port for target in swept):
        return f"{nothing_found}; add {port} to ports, or this URL to targets"
    if not rules.has_swept:
        return f"{nothing_found} so far; the sweep tries port {port}, and has not ended"
    return f"{nothing_found}, though port {port} was swept; it may have been off, or behind a firewall"
