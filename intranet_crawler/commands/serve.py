"""`scrapy serve`: the search and inventory pages."""

import argparse
from contextlib import closing

from intranet_crawler.commands._base import ReadingCommand
from intranet_crawler.errors import ConfigError

_DEFAULT_PORT = 8000


class Command(ReadingCommand):
    prints_rows = False
    takes_site = False

    def syntax(self) -> str:
        return "[options]"

    def short_desc(self) -> str:
        return "Serve the search and inventory pages"

    def long_desc(self) -> str:
        return "Serve the search and inventory pages until Ctrl-C. They only read the store, and work during a crawl."

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--port", type=int, default=_DEFAULT_PORT, metavar="N", help="0 picks a free one (default %(default)s)"
        )
        parser.add_argument(
            "--bind", default="127.0.0.1", metavar="ADDRESS", help="where to listen (default %(default)s)"
        )
        parser.add_argument(
            "--inventory",
            action=argparse.BooleanOptionalAction,
            help="also serve the servers, status and why pages (by default, only on loopback)",
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from intranet_crawler.search.index.reader import IndexReader
        from intranet_crawler.web.server import serve

        self.no_arguments(args)
        if not 0 <= opts.port < 65536:
            raise ConfigError(f"--port {opts.port}: a port is a number from 0 to 65535")
        with closing(IndexReader(self.store_path)) as index:
            # Opened first, so that a missing store is one line here and not an error on every page.
            with self.reading() as db:
                index.view(db)
            index.wait = False
            serve(self.store_path, index, opts.bind, opts.port, inventory=opts.inventory)
