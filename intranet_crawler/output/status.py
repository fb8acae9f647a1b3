"""`status` in words."""

from collections.abc import Iterator

from intranet_crawler.output.table import Column, Row, table_lines
from intranet_crawler.states import State
from intranet_crawler.text.wording import count, local_time

_SHOWN_TARGETS = 5
_SHOWN_SERVERS = 5
_COUNTS = [Column("state"), Column("reason"), Column("count", heading="URLs")]
_WORKERS = [Column("name", heading="worker"), Column("active"), Column("fetched"), Column("seen_at", show=local_time)]


def status_lines(status: Row) -> Iterator[str]:
    if status["pass"] is None:
        yield "No crawl has run in this store."
        return
    yield f"Pass {status['pass']} {_progress(status)}."
    if waiting := status["states"][State.WAITING]:
        yield f"Waiting  {count(waiting, 'URL')}, on servers that cannot be crawled just now:"
        yield from _waiting_lines(status["waiting"])
    targets, servers, sweep = status["targets"], status["servers"], status["sweep"]
    more = f" and {len(targets) - _SHOWN_TARGETS:,} more" if len(targets) > _SHOWN_TARGETS else ""
    yield f"Targets  {', '.join(targets[:_SHOWN_TARGETS])}{more}"
    if sweep["total"]:
        share = 100 * sweep["position"] // sweep["total"]
        yield f"Sweep    {sweep['position']:,} of {count(sweep['total'], 'connection attempt')} ({share}%)"
    kinds = [f"{number:,} {kind.replace('_', ' ')}" for kind, number in servers.items() if number or kind == "up"]
    yield f"Servers  {', '.join(kinds)}"
    yield f"Store    {count(status['pages'], 'page')}"
    if vectors := status.get("vectors"):
        yield f"Meaning  {vectors['embedded']:,} of {count(vectors['wanted'], 'passage')} embedded"
    for server in status["slow"][:_SHOWN_SERVERS]:
        yield f"Slow     {server['origin']}: {server['cause']}"
    for recrawl in status["recrawls"][:_SHOWN_SERVERS]:
        yield f"Recrawl  {recrawl['url']}{' and what is below it' if recrawl['folder'] else ''}"
    for notice in status["settings"]:
        yield f"Notice   {notice}"
    if status["next_at"]:
        yield f"Next     the watch visits again at {local_time(status['next_at'], seconds=True)}"
    for rows, columns in ((status["counts"], _COUNTS), (status["workers"], _WORKERS)):
        if rows:
            yield ""
            yield from table_lines(rows, columns)


def problem_lines(problems: list[Row]) -> Iterator[str]:
    if not problems:
        yield "OK: the store is sound, the crawl is fresh, no login has failed, and no site is failing or shrinking."
    for problem in problems:
        yield ": ".join(filter(None, [problem["problem"].upper(), problem["url"], problem["detail"]]))


def _waiting_lines(servers: list[Row]) -> Iterator[str]:
    for server in servers[:_SHOWN_SERVERS]:
        yield f"         {server['origin']} ({server['urls']:,}): {server['problem']}"
    if len(servers) > _SHOWN_SERVERS:
        yield f"         and {len(servers) - _SHOWN_SERVERS:,} more, which --json lists"


def _progress(status: Row) -> str:
    started = local_time(status["started_at"])
    if status["running"]:
        return f"is running, since {started}"
    if status["ended_at"]:
        return f"started {started} and ended {local_time(status['ended_at'])}"
    return f"started {started} and stopped {local_time(status['active_at'])}; the same crawl command resumes it"
