"""Everything that one crawl was asked to do, as one frozen object."""

import hashlib
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from intranet_crawler import __version__
from intranet_crawler.access.rules import Rule
from intranet_crawler.config import ARGUMENTS, setting_for, values
from intranet_crawler.config.access import rules_of
from intranet_crawler.config.lists.reader import read_exclusions, read_names, read_targets
from intranet_crawler.config.outputs import Outputs
from intranet_crawler.config.reading import ReadingConfig, archive_scope
from intranet_crawler.config.scrapy_settings import check_scrapy_settings
from intranet_crawler.config.sites import Sites
from intranet_crawler.config.values import Settings, Values
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Scope
from intranet_crawler.scope.sweep_plan import SweepPlan
from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.sites.known import Applications
from intranet_crawler.text.wording import duration

logger = logging.getLogger(__name__)

_PROXY_URL = re.compile(r"http://(?:[^/?#@\[\]\\]+@)?(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::\d+)?/?")


@dataclass(frozen=True, kw_only=True)
class Config:
    scope: Scope
    sites: Sites
    rules: tuple[Rule, ...]  # of who may find what
    applications: Applications
    ports: tuple[int, ...]
    names: tuple[str, ...]
    keywords: tuple[str, ...]
    sweep: SweepPlan | None
    sweep_rate: float
    discover_only: bool
    dry_run: bool
    watch: float
    is_time_limited: bool
    learns_revisits: bool
    worker: bool
    store: Path
    redis_url: str | None
    name: str
    host_wait: float
    expire_days: float
    log_days: float
    refetch: bool
    trap_patience: int
    user_agent: str
    proxy: str | None
    bind_address: str | None
    cookies: bool
    chromium: str | None
    outputs: Outputs
    capacity: int  # requests that this process may have under way
    connections: int  # to one address
    delay: float
    timeout: float
    dns_timeout: float
    max_size: int
    retries: int
    max_redirects: int
    read_timeout: float
    read_memory_mb: int
    reading: ReadingConfig

    @property
    def definition(self) -> str:
        """Equal for two runs of which the second may resume the first."""
        asked = self.scope, self.sweep and self.ports, self.names, self.keywords, self.discover_only
        return hashlib.sha256(repr(asked).encode()).hexdigest()

    @property
    def reading_rules(self) -> str:
        """What is stored of a page hangs on these: its score, and which of its links have lost their tokens."""
        return " ".join(self.keywords + self.scope.always_follow)

    @property
    def sweep_seconds(self) -> float:
        return self.sweep.total / self.sweep_rate if self.sweep else 0


def parse_config(settings: Settings, scrapy_defaults: Mapping[str, object] | None = None) -> Config:
    given = Values(settings, {setting_for(argument): argument for argument in ARGUMENTS})
    sites = Sites(given.read("INTRANET_SITES", values.table))
    sites.warn_of_idle_options()
    scope = _parse_scope(given, sites)
    ports = given.read("INTRANET_PORTS", values.ports)
    names = tuple(given.read("INTRANET_NAMES", read_names))
    plan = _plan_sweep(scope.targets, names, ports)
    is_worker = given.read("INTRANET_WORKER", values.flag)
    config = Config(
        scope=scope,
        sites=sites,
        rules=rules_of(sites, scope.exclude),
        applications=_parse_applications(given, sites),
        ports=ports,
        names=names,
        keywords=given.read("INTRANET_KEYWORDS", values.words),
        sweep=plan if given.read("INTRANET_SWEEP", values.flag) and plan.total else None,
        sweep_rate=given.number("INTRANET_SWEEP_RATE", least=0.01),
        discover_only=given.read("INTRANET_DISCOVER_ONLY", values.flag),
        dry_run=given.read("INTRANET_DRY_RUN", values.flag),
        watch=given.number("INTRANET_WATCH"),
        is_time_limited=given.number("CLOSESPIDER_TIMEOUT") > 0,
        learns_revisits=given.read("INTRANET_REVISIT", _is_learnt),
        worker=is_worker,
        store=values.path(given.read("INTRANET_STORE", _required)),
        redis_url=given.read("REDIS_URL", _redis_url),
        name=given.read("INTRANET_NAME", _required),
        host_wait=given.number("INTRANET_HOST_WAIT"),
        expire_days=given.number("INTRANET_EXPIRE_DAYS"),
        log_days=given.number("INTRANET_LOG_DAYS"),
        refetch=given.read("INTRANET_REFETCH", values.flag),
        trap_patience=given.whole_number("INTRANET_TRAP_PATIENCE"),
        user_agent=given.read("USER_AGENT", _required),
        proxy=given.read("INTRANET_PROXY", _proxy_url),
        bind_address=given.read("DOWNLOAD_BIND_ADDRESS", _bind_address),
        cookies=given.read("COOKIES_ENABLED", values.flag),
        outputs=Outputs.read(settings, is_worker=is_worker),
        chromium=given.read("INTRANET_CHROMIUM", _program),
        capacity=given.whole_number("CONCURRENT_REQUESTS"),
        connections=given.whole_number("CONCURRENT_REQUESTS_PER_DOMAIN", least=1),
        delay=given.number("DOWNLOAD_DELAY"),
        timeout=given.number("DOWNLOAD_TIMEOUT", least=0.001),
        dns_timeout=given.number("DNS_TIMEOUT", least=0.001),
        max_size=given.whole_number("DOWNLOAD_MAXSIZE"),
        retries=given.whole_number("RETRY_TIMES") if given.read("RETRY_ENABLED", values.flag) else 0,
        max_redirects=given.whole_number("REDIRECT_MAX_TIMES"),
        read_timeout=given.number("INTRANET_READ_TIMEOUT", least=1),
        read_memory_mb=given.whole_number("INTRANET_READ_MEMORY_MB", least=256),
        reading=ReadingConfig.read(given, sites),
    )
    check_scrapy_settings(given, scrapy_defaults or {})
    if not given.read("ROBOTSTXT_OBEY", values.flag):
        raise ConfigError("ROBOTSTXT_OBEY cannot be switched off; allow the crawler in the site's robots.txt instead")
    _check_job(config, max_sweep_hours=given.number("INTRANET_SWEEP_MAX_HOURS"))
    return config


def default_user_agent(settings: Settings) -> str:
    contact = Values(settings, {}).read("INTRANET_CONTACT", values.text)
    printable_ascii = "".join(map(chr, range(32, 127)))
    return f"intranet-crawler/{__version__}" + (f" (+{quote(contact, printable_ascii)})" if contact else "")


def _parse_scope(given: Values, sites: Sites) -> Scope:
    return Scope(
        targets=tuple(given.read("INTRANET_TARGETS", read_targets)),
        exclude=tuple(given.read("INTRANET_EXCLUDE", read_exclusions)),
        allow=given.read("INTRANET_ALLOW", values.patterns),
        deny=given.read("INTRANET_DENY", values.patterns),
        always_follow=given.read("INTRANET_ALWAYS_FOLLOW", values.patterns),
        logins=tuple(pattern for pattern, site in sites.as_written.items() if site.has_login),
        archives=archive_scope(given, sites),
        depth_limit=given.whole_number("DEPTH_LIMIT"),
        agent=given.read("ROBOTSTXT_USER_AGENT", values.text) or given.read("USER_AGENT", _required),
    )


def _parse_applications(given: Values, sites: Sites) -> Applications:
    applications = given.read("INTRANET_APPLICATIONS", _applications)
    for pattern, site in sites.as_written.items():
        applications.check_name(site.application, pattern)
    return applications


def _plan_sweep(targets: tuple[str, ...], names: tuple[str, ...], ports: tuple[int, ...]) -> SweepPlan:
    """A wildcard cannot be swept, but the listed names below it can."""
    wildcards = [(target.suffix, target.port) for target in TargetSet(targets) if target.suffix]
    below = [
        f"{name}:{port}" if port else name for suffix, port in wildcards for name in names if name.endswith(suffix)
    ]
    return SweepPlan(TargetSet([*targets, *below]), ports)


def _check_job(config: Config, max_sweep_hours: float) -> None:
    if config.worker:
        if not config.redis_url:
            raise ConfigError("worker=1 needs -s REDIS_URL=redis://HOST:6379, the Redis that the crawl is shared by")
    elif not config.scope.targets:
        raise ConfigError("no targets: name what may be contacted, as -a targets=RANGE,NAME,URL or -a targets=@FILE")
    elif 0 < max_sweep_hours < config.sweep_seconds / 3600:
        widest = max(TargetSet(config.scope.targets), key=lambda target: target.size)
        problem = (
            f"sweeping {widest.text} would take {duration(config.sweep_seconds)}; narrow targets or ports,"
            f" raise INTRANET_SWEEP_RATE, or allow it with INTRANET_SWEEP_MAX_HOURS (now {max_sweep_hours:g})"
        )
        if not config.dry_run:
            raise ConfigError(problem)
        logger.warning("A real run would be refused: %s", problem)


def _applications(value: Any) -> Applications:
    folder = values.text(value)
    return Applications(values.path(folder) if folder else None)


def _program(value: Any) -> str | None:
    name = values.text(value)
    return str(values.path(name)) if name and name.startswith("~") else name


def _is_learnt(value: Any) -> bool:
    if value not in ("all", "learnt", "learned"):
        raise ValueError("is not all or learnt")
    return bool(value != "all")


def _required(value: Any) -> str:
    if text := values.text(value):
        return text
    raise ValueError("must not be empty")


def _bind_address(value: Any) -> str | None:
    """Scrapy also takes a pair of address and port."""
    address = values.text(value[0] if isinstance(value, tuple | list) and value else value)
    if address and not (urls.parse_address(address) or re.fullmatch(r"[A-Za-z][\w.-]*", address)):
        raise ValueError("is not an address of this machine")
    return address


def _redis_url(value: Any) -> str | None:
    url = values.url_with_secret(value)
    if url and not re.match(r"(redis|rediss|unix)://", url):
        raise ConfigError("it must start with redis://, rediss:// or unix://")  # the value may hold a password
    return url


def _proxy_url(value: Any) -> str | None:
    url = values.url_with_secret(value)
    if url and not (_PROXY_URL.fullmatch(url) and urls.resolve(url)):
        raise ConfigError("it must be a URL such as http://proxy.corp.example:3128, with any password URL-encoded")
    return url
