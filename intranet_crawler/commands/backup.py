"""`scrapy backup`: a whole copy of the store."""

import argparse

from intranet_crawler.components.reading_command import ReadingCommand
from intranet_crawler.config import values
from intranet_crawler.text.wording import count, harmless


class Command(ReadingCommand):
    usage = "FILE [options]"
    summary = "Copy the store into one file, also during a crawl"
    description = (
        "Copy the store into one file, also during a crawl. The copy is a store itself. To restore it, stop the"
        " crawl and copy the other way: backup crawl.db -s INTRANET_STORE=FILE."
    )
    prints_rows = False
    takes_site = False

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from intranet_crawler.store.backup import back_up

        copy = values.path(self.one_argument(args, "the file to write"))
        pages = back_up(self.store_path, copy)
        megabytes = copy.stat().st_size / 1e6
        print(harmless(f"Copied {self.store_path} to {copy}: {count(pages, 'page')}, {megabytes:,.1f} MB."))
