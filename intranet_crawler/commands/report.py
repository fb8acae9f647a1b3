"""`scrapy report`: lists for the people who run the sites."""

import argparse
import sqlite3
import sys
from collections.abc import Iterator
from typing import Any, TextIO

from intranet_crawler.components.reading_command import ReadingCommand
from intranet_crawler.config import values
from intranet_crawler.config.settings import Crawling, Searching
from intranet_crawler.errors import ConfigError
from intranet_crawler.output.destination import Destination, Layout
from intranet_crawler.output.layouts import DEAD_URLS
from intranet_crawler.output.layouts import REPORTS as LAYOUTS
from intranet_crawler.output.table import Column

# The field that says whose a row is, where that is not `url`.
_OWNED_BY = {"broken": "referrer", "unchecked": "referrer", "families": "example"}


class Command(ReadingCommand):
    usage = f"{'|'.join(LAYOUTS)} [options]"
    summary = "List broken links, changes, stale pages, duplicates, certificates, requests, searches and more"
    description = (
        "broken: each URL that ends at an error, with the pages that link to it."
        " unchecked: links that got no answer or were not tried."
        " changes: what each site's last visit found new, changed or gone."
        " stale: pages by the time since they last changed. duplicates: pages that copy another."
        " certificates: when each expires, and what is wrong with it. requests: what the crawler asked for, and"
        " when. families: where each site's requests went, with patterns for deny."
        " skipped: URLs that got no record, and why. searches: what people search for, the commonest first."
        " rules: the stored rules of who may find what."
    )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--split", choices=("site", "owner"), help="write a file for each (CSV by default) into the folder at -o"
        )
        parser.add_argument(
            "--by", choices=("url", "link"), help="broken: a row for each dead URL (in a table) or link (otherwise)"
        )
        parser.add_argument("--no-results", action="store_true", help="searches: only those that find nothing")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        name = self.one_argument(args, f"one of {', '.join(LAYOUTS)}")
        if name not in LAYOUTS:
            raise ConfigError(f"there is no report {name!r}; choose one of {', '.join(LAYOUTS)}")
        if opts.by and name != "broken":
            raise ConfigError("--by goes with `report broken`")
        if opts.no_results and name != "searches":
            raise ConfigError("--no-results goes with `report searches`")
        if name in ("rules", "searches") and (opts.split or opts.site):
            raise ConfigError(f"`report {name}` takes neither --split nor --site")
        if name == "searches":
            self._list_searches(opts)
            return
        if name == "rules":
            self._list_rules(opts)
            return
        if opts.split:
            self._split(name, opts)
            return
        destination = self.destination(opts)
        with self.reading() as db:
            destination.write_rows(*self._report(db, name, opts, destination.format))
            if name == "broken":
                _count_unchecked(db, opts.site, sys.stdout if destination.format == "table" else sys.stderr)

    def _list_searches(self, opts: argparse.Namespace) -> None:
        from intranet_crawler.store.query_log import searches

        path = Searching(self.settings).query_log
        if path is None:
            raise ConfigError("`report searches` needs the INTRANET_QUERY_LOG that `serve` was given")
        self.destination(opts).write_rows(searches(path, no_results=opts.no_results), LAYOUTS["searches"])

    def _list_rules(self, opts: argparse.Namespace) -> None:
        from intranet_crawler.store.reports.lists import rules

        destination = self.destination(opts)
        with self.reading() as db:
            destination.write_rows(rules(db), LAYOUTS["rules"])

    def _split(self, name: str, opts: argparse.Namespace) -> None:
        from intranet_crawler.output.split import write_split

        if opts.output in (None, "-"):
            raise ConfigError(f"--split {opts.split} needs a folder to write to: add -o FOLDER")
        folder = values.path(opts.output)
        kind = opts.format or "csv"
        with self.reading() as db:
            rows, layout = self._report(db, name, opts, kind)
            files = write_split(
                rows, layout, by=opts.split, report=name, folder=folder, kind=kind, mode=self.output_mode
            )
            if name == "broken":
                _count_unchecked(db, opts.site, sys.stderr)
        listing = Layout([Column(opts.split), Column("rows"), Column("file")], layout.when_empty)
        Destination("jsonl" if opts.json else "table").write_rows(files, listing)

    def _report(
        self, db: sqlite3.Connection, name: str, opts: argparse.Namespace, kind: str
    ) -> tuple[Iterator[dict[str, Any]], Layout]:
        from intranet_crawler.config.sites import Sites
        from intranet_crawler.store.reports import broken, lists

        by_default = "url" if kind == "table" else "link"
        is_by_url = name == "broken" and (opts.by or by_default) == "url"
        rows = broken.links(db, opts.site) if is_by_url else lists.REPORTS[name](db, opts.site)
        # Settings that name no site were not meant to speak of owners, so the crawl's own hold.
        if table := Crawling(self.settings).site_table:
            rows = lists.with_owners(db, rows, Sites(table), _OWNED_BY.get(name, "url"))
        if is_by_url:
            return broken.by_url(rows, apart=opts.split or "url"), DEAD_URLS
        return rows, LAYOUTS[name]


def _count_unchecked(db: sqlite3.Connection, site: str | None, file: TextIO) -> None:
    from intranet_crawler.output.reasons import unchecked_lines
    from intranet_crawler.store.reports.broken import unchecked_links

    for line in unchecked_lines(sum(1 for _ in unchecked_links(db, site))):
        print(line, file=file)
