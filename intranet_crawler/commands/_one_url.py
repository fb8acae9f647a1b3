"""Scrapy's commands for looking at one URL. They work as ever, but not with a spider whose URLs a frontier lends."""

import argparse
import sys

from scrapy import commands
from scrapy.spiderloader import get_spider_loader

from intranet_crawler.errors import ConfigError


def refuse_our_spiders(command: commands.ScrapyCommand, opts: argparse.Namespace) -> None:
    if not opts.spider:
        return
    from intranet_crawler.spiders.intranet import IntranetSpider

    assert command.settings is not None
    loader = get_spider_loader(command.settings)
    if opts.spider in loader.list() and issubclass(loader.load(opts.spider), IntranetSpider):
        print(
            f"error: the spider {opts.spider} fetches only what a crawl's frontier lends it. To see what it makes of a"
            f" page, run: crawl {opts.spider} -a targets=URL -s DEPTH_LIMIT=1 -s INTRANET_STORE=trial.db -o -:jsonl",
            file=sys.stderr,
        )
        sys.exit(ConfigError.exit_status)
