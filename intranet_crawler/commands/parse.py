"""`scrapy parse`, which says why it cannot use this project's spider."""

import argparse

from scrapy.commands import parse

from intranet_crawler.commands._one_url import refuse_our_spiders


class Command(parse.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        refuse_our_spiders(self, opts)
