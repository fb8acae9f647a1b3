"""The part of the summary that helps to tune the next crawl: where the requests went, and what to deny or remove."""

import shlex
import sqlite3
from collections.abc import Container, Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter

from intranet_crawler.output.program import program_name
from intranet_crawler.output.table import Row
from intranet_crawler.store.reports import findings
from intranet_crawler.store.reports.families import families
from intranet_crawler.store.reports.scopes import last_scope
from intranet_crawler.text.wording import count

_SITES = 3
_FAMILIES = 3
_FEWEST_REQUESTS = 20  # a smaller site needs no tuning
_LATEST_REQUESTS = 50_000  # so that a large crawl does not wait for its summary
_LONGEST_FAMILY = 200  # characters


def tuning_lines(db: sqlite3.Connection, origins: Container[str]) -> Iterator[str]:
    yield from _busiest_sites(db, origins)
    for pattern, pages in findings.pages_matching(db, last_scope(db).deny).items():
        command = f"{program_name()} remove --match={shlex.quote(pattern)}"
        yield f"deny matches {count(pages, 'stored page')}; to delete what it matches: {command}"


def _busiest_sites(db: sqlite3.Connection, origins: Container[str]) -> Iterator[str]:
    rows = [row for row in families(db, latest=_LATEST_REQUESTS) if row["site"] in origins]
    sites = [list(group) for _, group in islice(groupby(rows, itemgetter("site")), _SITES)]
    busy = [site for site in sites if _requests(site) >= _FEWEST_REQUESTS]
    if busy:
        which = "latest requests" if findings.has_more_requests(db, _LATEST_REQUESTS) else "requests"
        yield f"Where the {which} went; `report families` has every site and family:"
    for site in busy:
        yield f"  {site[0]['site']}: {count(_requests(site), 'request')}"
        for family in site[:_FAMILIES]:
            if len(family["family"]) <= _LONGEST_FAMILY:
                yield from _family_lines(family)


def _family_lines(family: Row) -> Iterator[str]:
    shape = family["family"].removeprefix(family["site"])
    yield f"    {family['requests']:,} to {shape}, for {count(family['content'], 'page')} of content"
    if family["deny"]:
        yield f"      to leave out: -a deny={shlex.quote(family['deny'])}"


def _requests(site: Sequence[Row]) -> int:
    return sum(family["requests"] for family in site)
