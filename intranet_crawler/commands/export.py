"""`scrapy export`: everything in the store, for other programs."""

import argparse
import re
import sqlite3
import sys
from collections.abc import Iterator
from typing import Any

from intranet_crawler.components.reading_command import ReadingCommand
from intranet_crawler.errors import ConfigError, StoreError
from intranet_crawler.output import layouts

_KINDS = ("pages", "hosts", "links", "opensearch")
_POSITION = re.compile(r"[0-9]{1,18}(?::[0-9a-f]*)?")


class Command(ReadingCommand):
    usage = f"{'|'.join(_KINDS)} [options]"
    summary = "Export page records, servers or links"
    description = (
        "Export page records, servers or links, as JSON Lines unless --format or -o says otherwise."
        " `export opensearch` brings the index at INTRANET_OPENSEARCH_URL up to date."
    )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--after", metavar="SEQ", help="pages: what changed since a seq or a cursor, with removals")
        parser.add_argument(
            "--cursors", action="store_true", help="with --after: give each change a cursor, which notices a restore"
        )
        parser.add_argument("--rebuild", action="store_true", help="opensearch: send every record again")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        kind = self.one_argument(args, f"one of {', '.join(_KINDS)}")
        if kind not in _KINDS:
            raise ConfigError(f"cannot export {kind!r}; choose one of {', '.join(_KINDS)}")
        if opts.after is not None and (kind != "pages" or not _POSITION.fullmatch(opts.after)):
            raise ConfigError(f"--after {opts.after}: it takes a record's seq or cursor, and goes with `export pages`")
        if opts.cursors and opts.after is None:
            raise ConfigError("--cursors goes with --after; start with --after 0")
        if opts.rebuild and kind != "opensearch":
            raise ConfigError("--rebuild goes with `export opensearch`")
        if kind == "opensearch":
            self._feed_opensearch(opts)
        else:
            self._write(kind, opts)

    def _write(self, kind: str, opts: argparse.Namespace) -> None:
        from intranet_crawler.store import records
        from intranet_crawler.store.reports import inventory

        destination = self.destination(opts, default="jsonl")
        with self.reading() as db:
            if kind == "hosts":
                destination.write_rows(inventory.hosts(db, opts.site), layouts.HOSTS)
            elif kind == "links":
                destination.write_rows(records.links(db, opts.site), layouts.LINKS)
            elif opts.after is None:
                destination.write_rows(records.pages(db, opts.site), layouts.PAGES)
            else:
                destination.write_rows(_changes(db, opts), layouts.CHANGE_FEED)

    def _feed_opensearch(self, opts: argparse.Namespace) -> None:
        import asyncio
        from dataclasses import asdict

        from intranet_crawler.search.opensearch.follower import export

        if opts.site is not None:
            raise ConfigError("--site does not go with `export opensearch`: the index follows the whole store")
        search = self.search_server()
        destination = self.destination(opts)
        with self.reading() as db:
            tally = asyncio.run(export(db, search, rebuild=opts.rebuild))
        destination.write_answer(asdict(tally), [f"{search.index}: {tally}.", *tally.refusals])
        self.exitcode = 1 if tally.refused else 0


def _changes(db: sqlite3.Connection, opts: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from intranet_crawler.store import feed, records

    after = feed.Cursor.parse(opts.after)
    has_mark = ":" in opts.after
    advice = "drop what you took from it, and start again with --after 0"
    restored = f"the store was restored or replaced since; {advice}"
    if has_mark and not feed.has_passed(db, after):
        raise StoreError(f"the change {after} is not in this store: {restored}")
    if feed.is_too_far_behind(db, after.seq):
        raise StoreError(f"the store has forgotten removals since seq {after.seq}; {advice}")
    if after.seq > feed.last_seq(db):
        print(f"warning: the store has not reached seq {after.seq}; if it once had, {restored}", file=sys.stderr)
    changes = records.changes(db, after.seq, site=opts.site)
    if has_mark or opts.cursors:
        return (change | {"cursor": str(feed.cursor_at(db, change["seq"]))} for change in changes)
    return changes
