"""`scrapy report`: lists for the people who run the sites."""

import argparse

from intranet_crawler.commands._base import ReadingCommand
from intranet_crawler.config import values
from intranet_crawler.errors import ConfigError
from intranet_crawler.output.destination import Destination, Layout
from intranet_crawler.output.layouts import REPORTS as LAYOUTS
from intranet_crawler.output.table import Column


class Command(ReadingCommand):
    def syntax(self) -> str:
        return f"{'|'.join(LAYOUTS)} [options]"

    def short_desc(self) -> str:
        return "List broken links, changes, duplicates, certificates, requests or skipped URLs"

    def long_desc(self) -> str:
        return (
            "broken: each link that ends at an error, with the page it is on."
            " changes: what the last pass found new, changed or gone. duplicates: pages that copy another."
            " certificates: when each expires, and what is wrong with it. requests: what the crawler asked for, and"
            " when. skipped: URLs that got no record, and why."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--split", choices=("site", "owner"), help="write a file for each (CSV by default) into the folder at -o"
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from intranet_crawler.store.reports.lists import REPORTS

        name = self.one_argument(args, f"one of {', '.join(LAYOUTS)}")
        if name not in LAYOUTS:
            raise ConfigError(f"there is no report {name!r}; choose one of {', '.join(LAYOUTS)}")
        if opts.split:
            self._split(name, opts)
            return
        destination = self.destination(opts)
        with self.reading() as db:
            destination.write_rows(REPORTS[name](db, opts.site), LAYOUTS[name])

    def _split(self, name: str, opts: argparse.Namespace) -> None:
        from intranet_crawler.output.split import write_split
        from intranet_crawler.store.reports.lists import REPORTS

        if opts.output in (None, "-"):
            raise ConfigError(f"--split {opts.split} needs a folder to write to: add -o FOLDER")
        folder, layout = values.path(opts.output), LAYOUTS[name]
        with self.reading() as db:
            rows = REPORTS[name](db, opts.site)
            files = write_split(rows, layout, by=opts.split, report=name, folder=folder, kind=opts.format or "csv")
        listing = Layout([Column(opts.split), Column("rows"), Column("file")], layout.when_empty)
        Destination("jsonl" if opts.json else "table").write_rows(files, listing)
