"""What a crawl says at its end: what it found, what it left and why, and what to run next."""

import shlex
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from intranet_crawler.output.program import program_name
from intranet_crawler.output.reasons import hazard_in_words, reason_in_words
from intranet_crawler.output.table import Row
from intranet_crawler.states import Reason, State
from intranet_crawler.store.queries import snapshot
from intranet_crawler.store.reports import findings
from intranet_crawler.store.reports.status import status
from intranet_crawler.text.wording import count, harmless, shorten

_EXAMPLES = 3
_REASONS = 8
_TRAPS = 10
_LONGEST_LINE = 300


def summarize(db: sqlite3.Connection) -> list[str]:
    with snapshot(db):
        now = status(db)
        if now["pass"] is None:
            return ["Nothing was crawled."]
        servers = findings.servers_of(db, now["pass"])
        were_up = findings.servers_that_answered(db, now["pass"])
        answering = [server for server in servers if server["id"] in were_up]
        if answering and findings.only_discovered(db, now["pass"]):
            lines = [f"Found {_servers_in_words(answering)}. Leave out discover_only to crawl."]
        else:
            traps = findings.traps_of(db, now["pass"])
            lines = [
                *_found(db, now, servers, answering),
                *_left_out(now),
                *_hazards(findings.hazards_of(db, now["pass"])),
                *_traps(traps),
            ]
        lines += [*_server_problems(servers), *_next_steps(db, now)]
    return [shorten(harmless(line), _LONGEST_LINE) for line in lines]


def _found(db: sqlite3.Connection, now: Row, servers: Sequence[Row], answering: Sequence[Row]) -> Iterator[str]:
    pages = sum(server["pages"] for server in answering)
    if answering:
        yield f"Found {count(pages, 'page')} on {_servers_in_words(answering)}."
    elif any(server["problem"] for server in servers):
        yield "No target answered, so nothing was crawled. Check the addresses, the ports and the firewall."
    elif now["sweep"]["total"]:
        tried = count(now["sweep"]["position"], "connection attempt")
        yield f"No web or FTP server answered in {tried}. Check the addresses, the ports and the firewall."
    else:
        yield "No server was contacted, so nothing was crawled."
    if now["pass"] > 1 and answering:
        yield _since_last_pass(findings.page_changes(db, now["pass"]), now["pass"], answering)
    if not pages:
        for start in findings.stopped_start_pages(db, now["pass"], _EXAMPLES):
            yield f"  {start['url']}: {start['detail'] or start['reason']}"
    if not now["ended_at"] and (now["states"][State.QUEUED] or now["sweep"]["position"] < now["sweep"]["total"]):
        yield f"Stopped with {count(now['states'][State.QUEUED], 'URL')} in the queue; the same command resumes."


def _servers_in_words(servers: Sequence[Row]) -> str:
    devices = sum(server["kind"] == "device" for server in servers)
    return count(len(servers), "server") + (f" ({count(devices, 'device')} among them)" if devices else "")


def _since_last_pass(changes: dict[str, int], pass_id: int, answering: Sequence[Row]) -> str:
    parts = [f"{count(number, 'page')} {change}" for change, number in changes.items() if number]
    if new_servers := sum(server["first_pass"] == pass_id for server in answering):
        parts.append(count(new_servers, "new server"))
    return f"Since the last pass: {', '.join(parts) or 'no change'}."


def _left_out(now: Row) -> Iterator[str]:
    skipped: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for row in now["counts"]:
        if (
            row["reason"] not in (None, Reason.REDIRECT, Reason.SITEMAP, Reason.ACTION)
            and row["state"] != State.WAITING
        ):
            has_failed = row["state"] == State.FAILED or row["reason"].startswith("http-")
            (failed if has_failed else skipped)[row["reason"]] += row["count"]
    for opening, reasons in (("Skipped", skipped), ("Could not get", failed)):
        parts = [f"{number:,} {reason_in_words(reason)}" for reason, number in reasons.most_common(_REASONS)]
        if len(reasons) > _REASONS:
            parts.append("and others, which `status` lists")
        yield from _section(f"{opening} {count(reasons.total(), 'URL')}:", parts, len(parts))


def _hazards(hazards: Sequence[Row]) -> Iterator[str]:
    total = count(sum(hazard["urls"] for hazard in hazards), "link")
    lines = [f"{each['urls']:,} {hazard_in_words(each['rule'])}, such as {each['example']}" for each in hazards]
    yield from _section(f"Left alone {total} that may act; INTRANET_ALWAYS_FOLLOW lets any in:", lines, len(lines))


def _traps(traps: Sequence[Row]) -> Iterator[str]:
    examples = [f"{trap['origin']}: {trap['detail']} ({count(trap['urls'], 'URL')})" for trap in traps]
    yield from _section(f"Cut off {count(len(traps), 'trap')}:", examples, _TRAPS)


def _server_problems(servers: Sequence[Row]) -> Iterator[str]:
    troubled = [server for server in servers if server["problem"]]
    held = [server for server in troubled if server["state"] == "up" and "robots.txt" in server["problem"]]
    busy = [server for server in troubled if server["state"] == "up" and "robots.txt" not in server["problem"]]
    silent = [server for server in troubled if server["state"] != "up"]
    refusing = [server for server in servers if server["login_refused"]]
    locked = [s for s in servers if s["login_problem"] and not s["login_refused"]]
    for group, field, heading in (
        (silent, "problem", "{} did not answer; stored pages stay, and the next run tries again:"),
        (busy, "problem", "{} could not take requests; stored pages stay, and the next run tries again:"),
        (held, "problem", "{} held back over robots.txt:"),
        (refusing, "login_problem", "{} refused the login:"),
        (locked, "login_problem", "{} asked for a login:"),
    ):
        examples = [f"{server['origin']}: {server[field] or 'no reason given'}" for server in group]
        yield from _section(heading.format(count(len(group), "server")), examples, _EXAMPLES)
    scripted = sorted((s for s in servers if s["script_shells"]), key=lambda server: -server["script_shells"])
    yield from _section(
        "Some pages look empty without JavaScript; set render = true for their sites in INTRANET_SITES:",
        [f"{server['origin']}: {count(server['script_shells'], 'page')}" for server in scripted],
        _EXAMPLES,
    )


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
    if "http-404" in now["reasons"] and now["pages"]:
        steps["report broken"] = "list the broken links"
    steps["why URL"] = "see what happened to a URL"
    program = program_name()
    store = findings.store_file(db)
    is_default = store == Path("crawl.db").resolve()
    yield "Next:" if is_default else f"Next, each with -s INTRANET_STORE={shlex.quote(str(store))}:"
    yield from (f"  {program} {command:<14} {purpose}" for command, purpose in steps.items())
