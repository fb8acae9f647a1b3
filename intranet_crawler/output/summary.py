"""What a crawl says at its end: what it found, what it left and why, and what to run next."""

import shlex
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path

from intranet_crawler.access.decision import Cause
from intranet_crawler.output.program import program_name
from intranet_crawler.output.reasons import hazard_in_words, reason_in_words, unchecked_lines
from intranet_crawler.output.table import Row
from intranet_crawler.output.tuning import tuning_lines
from intranet_crawler.states import Problem, Reason, State
from intranet_crawler.store.queries import snapshot, store_file
from intranet_crawler.store.reports import findings
from intranet_crawler.store.reports.dead_ends import dead_ends
from intranet_crawler.store.reports.status import status
from intranet_crawler.text.wording import count, harmless, shorten

_EXAMPLES = 3
_REASONS = 8
_TRAPS = 10
_LONGEST_LINE = 300

_WAITING = {
    Problem.UNREACHABLE: "{} did not answer; stored pages stay, and the next run tries again:",
    Problem.BUSY: "{} could not take requests; stored pages stay, and the next run tries again:",
    Problem.DELAY: "{} asked for a long wait; the next run goes on once it is over:",
    Problem.ROBOTS: "{} held back over robots.txt:",
}
_KEPT_FROM_SEARCH = {
    Cause.SHARE: "Kept {} of shares from the search pages; `publish` or `readers` in INTRANET_SITES shows them.",
    Cause.ACL: "Only sign-in to Active Directory shows {} of shares, as they are locked tighter; see `why`.",
    Cause.PRIVATE_LINKS: "Kept {} from guests, as only private pages lead to them; see `why`.",
    Cause.REFUSED: "Hid {} that their servers now refuse, until they can be read again.",
}
_SCRIPTED = "Some pages look empty without JavaScript; set render = true for their sites in INTRANET_SITES:"
_PAGED_BY_POST = "Some lists turn their pages with a POST, which is never sent; a sitemap can name what they hide:"


def summarize(db: sqlite3.Connection) -> list[str]:
    with snapshot(db):
        now = status(db)
        if now["pass"] is None:
            return ["Nothing was crawled."]
        servers = findings.servers_of(db, now["pass"])
        answering = [server for server in servers if server["answered"]]
        tuning = []
        if answering and findings.only_discovered(db, now["pass"]):
            lines = [f"Found {_servers_in_words(answering)}. Leave out discover_only to crawl."]
        else:
            lines = [
                *_found(db, now, servers, answering),
                *_left_out(now),
                *unchecked_lines(findings.unchecked_links(db, now["pass"])),
                *_hazards(findings.hazards_of(db, now["pass"])),
                *_cut_off(db, now["pass"]),
                *_awaiting_a_setting(db, now["pass"]),
                *_unchecked_shares(db, now["pass"]),
                *_dead_ends(db, now["pass"], servers),
                *_servers_section("{} slowed the crawl:", now["slow"], "cause"),
            ]
            tuning = list(tuning_lines(db, {server["origin"] for server in answering}))
        lines += [*_server_problems(servers, now["waiting"]), *_hidden_content(servers)]
        to_paste = [*tuning, *_next_steps(db, now)]  # and so never cut short
    return [*(shorten(harmless(line), _LONGEST_LINE) for line in lines), *map(harmless, to_paste)]


def _found(db: sqlite3.Connection, now: Row, servers: Sequence[Row], answering: Sequence[Row]) -> Iterator[str]:
    pages = sum(server["pages"] for server in answering)
    if answering:
        yield f"Found {count(pages, 'page')} on {_servers_in_words(answering)}."
    elif any(server["problem"] for server in servers):
        yield "No target answered, so nothing was crawled. Check the addresses, the ports and the firewall."
    elif now["sweep"]["total"]:
        tried = count(now["sweep"]["position"], "connection attempt")
        yield f"No server answered in {tried}. Check the addresses, the ports and the firewall."
    else:
        yield "No server was contacted, so nothing was crawled. Add a start page to targets, or something to sweep."
    if now["pass"] > 1 and answering:
        yield _since_last_pass(findings.page_changes(db, now["pass"]), answering)
    if not answering:
        for start in findings.stopped_start_pages(db, now["pass"], _EXAMPLES):
            yield f"  {start['url']}: {start['detail'] or start['reason']}"
    if answering and now["states"][State.WAITING]:
        yield f"{count(now['states'][State.WAITING], 'URL')} waiting, on the servers that are named below."
    if not now["ended_at"] and (now["states"][State.QUEUED] or now["sweep"]["position"] < now["sweep"]["total"]):
        yield f"Stopped with {count(now['states'][State.QUEUED], 'URL')} in the queue; the same command resumes."


def _servers_in_words(servers: Sequence[Row]) -> str:
    devices = sum(server["kind"] == "device" for server in servers)
    return count(len(servers), "server") + (f" ({count(devices, 'device')} among them)" if devices else "")


def _since_last_pass(changes: dict[str, int], answering: Sequence[Row]) -> str:
    parts = [f"{count(number, 'page')} {change}" for change, number in changes.items() if number]
    if new_servers := sum(server["is_new"] for server in answering):
        parts.append(count(new_servers, "new server"))
    return f"Since the last pass: {', '.join(parts) or 'no change'}."


def _left_out(now: Row) -> Iterator[str]:
    skipped: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for row in now["counts"]:
        if row["state"] == State.WAITING or row["reason"] in (None, Reason.REDIRECT, Reason.SITEMAP, Reason.ACTION):
            continue
        if row["state"] == State.FAILED or row["reason"].startswith("http-"):
            failed[row["reason"]] += row["count"]
        else:
            skipped[row["reason"]] += row["count"]
    for opening, reasons in (("Skipped", skipped), ("Could not get", failed)):
        parts = [f"{number:,} {reason_in_words(reason)}" for reason, number in reasons.most_common(_REASONS)]
        if len(reasons) > _REASONS:
            parts.append("and others, which `status` lists")
        yield from _section(f"{opening} {count(reasons.total(), 'URL')}:", parts, len(parts))


def _hazards(hazards: Sequence[Row]) -> Iterator[str]:
    total = count(sum(hazard["urls"] for hazard in hazards), "link")
    lines = [f"{each['urls']:,} {hazard_in_words(each['rule'])}, such as {each['example']}" for each in hazards]
    yield from _section(f"Left alone {total} that may act; INTRANET_ALWAYS_FOLLOW lets any in:", lines, len(lines))


def _cut_off(db: sqlite3.Connection, pass_id: int) -> Iterator[str]:
    for reason, heading, noun, limit in (
        (Reason.TRAP, "Cut off {}:", "trap", _TRAPS),
        (Reason.GIVEN_UP, "Found nothing new in {} of URL:", "kind", _EXAMPLES),
    ):
        found = findings.cut_off(db, pass_id, reason)
        yield from _section(heading.format(count(len(found), noun)), list(map(_family_in_words, found)), limit)


def _family_in_words(family: Row) -> str:
    example = shorten(family["example"], _LONGEST_LINE // 4)
    others = f" and {family['urls'] - 1:,} more" if family["urls"] > 1 else ""
    return f"{example}{others}: {family['detail']}"


def _awaiting_a_setting(db: sqlite3.Connection, pass_id: int) -> Iterator[str]:
    if archives := findings.closed_archives(db, pass_id):
        yield f"Left {count(archives, 'archive')} unopened; -s INTRANET_ARCHIVES=1 opens archives."
    if scans := findings.unread_scans(db, pass_id):
        yield f"Met {count(scans, 'file')} with scanned pages; -s INTRANET_OCR=eng reads those, in that language."
    records = findings.records_by_cause(db, pass_id)
    for cause, sentence in _KEPT_FROM_SEARCH.items():
        if cause in records:
            yield sentence.format(count(records[cause], "record"))


def _unchecked_shares(db: sqlite3.Connection, pass_id: int) -> Iterator[str]:
    shares = findings.shown_without_share_acl(db, pass_id)
    heading = "Could not read the share permissions of {}; check that `publish` or `readers` admits nobody else:"
    return _section(heading.format(count(len(shares), "share")), shares, _EXAMPLES)


def _dead_ends(db: sqlite3.Connection, pass_id: int, servers: Sequence[Row]) -> Iterator[str]:
    named_below = {server["origin"] for server in servers if server["login_problem"] or server["script_shells"]}
    stopped = [server for server in dead_ends(db, pass_id) if server["origin"] not in named_below]
    return _servers_section("{} gave one page or none:", stopped, "cause")


def _server_problems(servers: Sequence[Row], waited_for: Sequence[Row]) -> Iterator[str]:
    with_other_ports = {server["origin"]: server for server in (*servers, *waited_for)}
    for kind, heading in _WAITING.items():
        waiting = [server for server in with_other_ports.values() if server["problem_kind"] == kind]
        yield from _servers_section(heading, waiting, "problem")
    out = [server for server in servers if server["outage"]]
    yield from _servers_section("{} had an outage; stored pages stay until later visits confirm it:", out, "outage")
    refusing = [server for server in servers if server["login_refused"]]
    yield from _servers_section("{} refused the login:", refusing, "login_problem")
    locked = [_with_folders(server) for server in servers if server["login_problem"] and not server["login_refused"]]
    yield from _servers_section("{} asked for a login:", locked, "login_problem")


def _with_folders(server: Row) -> Row:
    if not server["locked_folders"]:
        return server
    folders = shorten(", ".join(server["locked_folders"]), _LONGEST_LINE // 4)
    return {**server, "login_problem": f"only for {folders}: {server['login_problem']}"}


def _servers_section(heading: str, servers: Sequence[Row], field: str) -> Iterator[str]:
    examples = [f"{server['origin']}: {server[field] or 'no reason given'}" for server in servers]
    return _section(heading.format(count(len(servers), "server")), examples, _EXAMPLES)


def _hidden_content(servers: Sequence[Row]) -> Iterator[str]:
    for field, noun, heading in (("script_shells", "page", _SCRIPTED), ("post_pagers", "list", _PAGED_BY_POST)):
        hiding = sorted(filter(itemgetter(field), servers), key=itemgetter(field), reverse=True)
        examples = [f"{server['origin']}: {count(server[field], noun)}" for server in hiding]
        yield from _section(heading, examples, _EXAMPLES)


def _section(heading: str, examples: Sequence[str], limit: int) -> Iterator[str]:
    if examples:
        yield heading
        yield from (f"  {example}" for example in examples[:limit])
    if len(examples) > limit:
        yield f"  and {len(examples) - limit:,} more"


def _next_steps(db: sqlite3.Connection, now: Row) -> Iterator[str]:
    steps = {}
    if now["pages"]:
        steps["search WORDS"] = "search the pages"
        steps["serve"] = "search and browse in a browser"
    if now["servers"]["up"] or now["servers"]["asleep"]:
        steps["hosts"] = "list the servers"
    if now["reasons"].keys() & {"http-404", Reason.SOFT_ERROR} and now["pages"]:
        steps["report broken"] = "list the broken links"
    steps["why URL"] = "see what happened to a URL"
    program = program_name()
    store = store_file(db)
    is_default = store == Path("crawl.db").resolve()
    yield "Next:" if is_default else f"Next, each with -s INTRANET_STORE={shlex.quote(str(store))}:"
    yield from (f"  {program} {command:<14} {purpose}" for command, purpose in steps.items())
