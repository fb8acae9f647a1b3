"""The short crawl that `recrawl` runs when no other is running."""

import logging

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from intranet_crawler.components.services import services_of
from intranet_crawler.config.files import FILE_PRIORITY
from intranet_crawler.config.recipe import RECRAWL_JOB
from intranet_crawler.config.settings import Crawling
from intranet_crawler.config.sites import Sites
from intranet_crawler.errors import ConfigError
from intranet_crawler.fetch.logins.secrets import check_secrets
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.store.recrawl_plans import RecrawlPlan

# The settings may be those of a crawl that runs for ever, or that replaces a feed.
_FIXED: dict[str, object] = {
    "INTRANET_WATCH": 0,
    "INTRANET_SWEEP": False,
    "INTRANET_WORKER": False,
    "INTRANET_DRY_RUN": False,
    "INTRANET_DISCOVER_ONLY": False,
    "INTRANET_METRICS_PORT": None,
    "REDIS_URL": None,
    "FEEDS": {},
    "LOG_FILE": None,
    "LOG_INSTALL_ROOT_HANDLER": False,
}


def run_recrawl(given: Settings, plan: RecrawlPlan) -> None:
    logging.getLogger("intranet_crawler").setLevel(logging.WARNING)
    process = AsyncCrawlerProcess(_settings_for(given, plan))
    spider = plan.job.recipe.spider
    if spider not in process.spider_loader.list():
        raise ConfigError(f"the crawl used the spider {spider!r}; run this in its project")
    crawler = process.create_crawler(spider)
    crawl = process.crawl(crawler)
    process.start()
    crawl.result()
    if failure := services_of(crawler).frontier.failure:
        raise failure


def _settings_for(given: Settings, plan: RecrawlPlan) -> Settings:
    remembered = plan.job.recipe.settings
    sites = remembered.get("INTRANET_SITES", {}) | Sites(Crawling(given).site_table).table
    _check_login(Sites(sites).table, plan)
    settings = given.copy()
    settings.setdict(remembered, FILE_PRIORITY - 1)
    settings.setdict({**_FIXED, "INTRANET_SITES": sites, RECRAWL_JOB: plan.job}, "cmdline")
    return settings


def _check_login(table: dict[str, object], plan: RecrawlPlan) -> None:
    """Without it the site would refuse its pages, and that hides them. Other sites' secrets are not needed."""
    origin = urls.parse_origin(plan.recrawl.origin)
    sites = Sites({target.text: table[target.text] for target in TargetSet(table).matching(origin)})
    for login in TargetSet(plan.job.scope.logins).matching(origin):
        if login.text not in sites.as_written or not sites.as_written[login.text].has_login:
            raise ConfigError(f"the crawl had a login for {login.text}; give this command the crawl's settings")
    check_secrets(sites)
