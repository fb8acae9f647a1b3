"""Everything that one crawl was asked to do, as one object."""

import hashlib
import logging
from functools import cached_property
from urllib.parse import quote

from intranet_crawler import __version__
from intranet_crawler.config import parsers
from intranet_crawler.config.access import rules_of
from intranet_crawler.config.declaration import Settings
from intranet_crawler.config.recipe import RECRAWL_JOB, RecrawlJob
from intranet_crawler.config.scrapy_settings import check_scrapy_settings
from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.config.settings import Arguments, Cluster, Crawling, Extracting, Outputs, ScrapySettings
from intranet_crawler.config.sites import Site, Sites
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope.archives import ArchiveScope
from intranet_crawler.scope.gate import Scope
from intranet_crawler.scope.sweep_plan import SweepPlan
from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.sites.known import Applications
from intranet_crawler.text.wording import duration

logger = logging.getLogger(__name__)


class Config(Arguments, Crawling, Extracting, Outputs, Cluster, ScrapySettings):
    """The settings of those sections, and what follows from them. Making one raises ConfigError for any mistake."""

    def __init__(self, given: Settings) -> None:
        super().__init__(given)
        self.sites = Sites(self.site_table)
        self.rules = rules_of(self.sites, self.exclude)  # of who may find what
        self.applications = Applications(self.own_applications)
        for pattern, site in self.sites.as_written.items():
            self.applications.check_name(site.application, pattern)
            parsers.ocr_languages.read(f"INTRANET_SITES: {pattern}: ocr", site.ocr)
        self.recrawl_job: RecrawlJob | None = given.get(RECRAWL_JOB)
        self.search_server = None if self.worker else SearchSettings.read(given)
        self.check()

    @cached_property
    def scope(self) -> Scope:
        sites = self.sites.as_written.items()
        archives = tuple((pattern, site.archives) for pattern, site in sites if site.archives is not None)
        own = Scope(
            targets=self.targets,
            exclude=self.exclude,
            allow=self.allow,
            deny=self.deny,
            always_follow=self.always_follow,
            logins=tuple(pattern for pattern, site in sites if site.has_login),
            read_only=tuple(pattern for pattern, site in sites if site.read_only),
            archives=ArchiveScope(self.opens_archives, archives),
            depth_limit=self.depth_limit,
            agent=self.robots_agent or self.user_agent,
        )
        return self.recrawl_job.within(own) if self.recrawl_job else own

    @cached_property
    def sweep(self) -> SweepPlan | None:
        plan = _plan_sweep(self.targets, self.names, self.ports)
        return plan if self.sweeps and plan.total else None

    @cached_property
    def keeps_copies(self) -> bool:
        return bool(self.warc_folder or self.files_folder)

    @property
    def retries(self) -> int:
        return self.retry_times if self.may_retry else 0

    @property
    def definition(self) -> str:
        """Equal for two runs of which the second may resume the first."""
        asked = self.scope, self.sweep and self.ports, self.names, self.keywords, self.discover_only
        return hashlib.sha256(repr(asked).encode()).hexdigest()

    @property
    def reading_rules(self) -> str:
        """What is stored of a page hangs on these: its score, and which of its links are left alone."""
        rules = [*self.keywords, *self.scope.always_follow, *self.scope.read_only]
        if self.scope.logins:
            rules += (site.application for site in self.sites.as_written.values() if site.application)
            rules += (hashlib.sha256(text.encode()).hexdigest() for text in self.own_applications.values())
        return " ".join(rules)

    @property
    def sweep_seconds(self) -> float:
        return self.sweep.total / self.sweep_rate if self.sweep else 0

    def ocr_for(self, site: Site) -> str:
        return self.ocr if site.ocr is None else parsers.ocr_languages(site.ocr)

    def ocr_languages(self) -> set[str]:
        """All that the crawl may need."""
        choices = {self.ocr, *map(self.ocr_for, self.sites.as_written.values())}
        return {language for choice in choices for language in choice.split("+") if language}


def parse_config(settings: Settings, scrapy_defaults: Settings | None = None) -> Config:
    if Arguments(settings).worker:
        # These come from the owner. A settings file that the two share may name a folder that only the owner has.
        settings = {**settings, **{setting.name: setting.default for setting in Config.declared() if setting.shared}}
    config = Config(settings)
    config.sites.warn_of_idle_options()
    check_scrapy_settings(settings, scrapy_defaults or {})
    if not config.obeys_robots:
        raise ConfigError("ROBOTSTXT_OBEY cannot be switched off; allow the crawler in the site's robots.txt instead")
    _check_job(config)
    return config


def default_user_agent(settings: Settings) -> str:
    contact = Crawling(settings).contact
    printable_ascii = "".join(map(chr, range(32, 127)))
    return f"intranet-crawler/{__version__}" + (f" (+{quote(contact, printable_ascii)})" if contact else "")


def _plan_sweep(targets: tuple[str, ...], names: tuple[str, ...], ports: tuple[int, ...]) -> SweepPlan:
    """A wildcard cannot be swept, but the listed names below it can."""
    wildcards = [(target.suffix, target.port) for target in TargetSet(targets) if target.suffix]
    below = [
        f"{name}:{port}" if port else name for suffix, port in wildcards for name in names if name.endswith(suffix)
    ]
    return SweepPlan(TargetSet([*targets, *below]), ports)


def _check_job(config: Config) -> None:
    if config.recrawl_job:
        config.recrawl_job.check_needs(config.given)
    elif config.worker:
        if not config.redis_url:
            raise ConfigError("worker=1 needs -s REDIS_URL=redis://HOST:6379, the Redis that the crawl is shared by")
    elif not config.scope.targets:
        raise ConfigError("no targets: name what may be contacted, as -a targets=RANGE,NAME,URL or -a targets=@FILE")
    elif 0 < config.sweep_max_hours < config.sweep_seconds / 3600:
        widest = max(TargetSet(config.scope.targets), key=lambda target: target.size)
        problem = (
            f"sweeping {widest.text} would take {duration(config.sweep_seconds)}; narrow targets or ports,"
            f" raise INTRANET_SWEEP_RATE, or allow it with INTRANET_SWEEP_MAX_HOURS (now {config.sweep_max_hours:g})"
        )
        if not config.dry_run:
            raise ConfigError(problem)
        logger.warning("A real run would be refused: %s", problem)
