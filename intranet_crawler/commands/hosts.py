"""`scrapy hosts`: the inventory."""

import argparse

from intranet_crawler.components.reading_command import ReadingCommand
from intranet_crawler.output import layouts


class Command(ReadingCommand):
    summary = "List the servers that have been found"
    description = (
        "List the servers that have been found, when each is up, and which are new or missing."
        " --json and --format csv have more fields than the table."
    )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from intranet_crawler.store.reports.inventory import hosts

        self.no_arguments(args)
        destination = self.destination(opts)
        with self.reading() as db:
            destination.write_rows(hosts(db, opts.site), layouts.HOSTS)
