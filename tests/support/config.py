"""A crawl's configuration, made as the crawl command makes it."""

from scrapy.settings import Settings

from intranet_crawler.components.services import config_from
from intranet_crawler.spiders.intranet import IntranetSpider


def configure(arguments=None, **given):
    settings = Settings()
    settings.setdict(given, "cmdline")
    IntranetSpider.update_settings(settings)
    IntranetSpider.take_arguments(settings, {"targets": "wiki", **(arguments or {})})
    return config_from(settings)
