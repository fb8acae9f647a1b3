"""The part of the owner's configuration that its workers follow."""

import uuid
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from intranet_crawler import __version__
from intranet_crawler.config.crawl import Config
from intranet_crawler.errors import ConfigError
from intranet_crawler.extract.ocr import check_ocr
from intranet_crawler.fetch.logins.secrets import check_secrets
from intranet_crawler.fetch.render.renderer import check_renderer
from intranet_crawler.scope.gate import Gate, Scope
from intranet_crawler.scope.places import KnownServer, NameRecord

_UNLIMITED = 1024  # what CONCURRENT_REQUESTS=0 counts as, since shares need a number


class Rules(Struct, kw_only=True):
    version: str
    run: str  # new with each start of the owner, and with new settings
    edition: str  # new with every run, pass and removal, and when the owner learns more of a restricted server
    scope: Scope
    servers: list[KnownServer]
    names: list[NameRecord]
    settings: dict[str, Any]  # those declared as shared. They name where each secret is kept, and hold none
    keeps_copies: bool
    proxy: str | None  # unless it has a password
    needs_proxy: bool


def rules_of(config: Config, gate: Gate, run: str) -> Rules:
    has_login = "@" in urlsplit(config.proxy or "").netloc
    return Rules(
        version=__version__,
        run=run,
        edition=uuid.uuid4().hex,
        scope=gate.scope,
        servers=list(gate.places.servers.values()),
        names=gate.places.names(),
        settings=config.shared(),
        keeps_copies=config.keeps_copies,
        proxy=None if has_login else config.proxy,
        needs_proxy=config.proxy is not None,
    )


def under_rules(own: Config, rules: Rules) -> Config:
    """A worker's configuration. Raises ConfigError if the worker lacks something that the rules need."""
    try:
        if rules.version != __version__:
            raise ConfigError(f"the owner runs version {rules.version}, and this is {__version__}")
        proxy = own.proxy or rules.proxy
        if rules.needs_proxy and not proxy:
            raise ConfigError("the owner's proxy has a password, which Redis does not carry; set INTRANET_PROXY here")
        if own.keeps_copies and not rules.keeps_copies:
            raise ConfigError("the owner writes the raw copies; set INTRANET_FILES_DIR or INTRANET_WARC_DIR there")
        config = Config({**own.given, **rules.settings, "INTRANET_PROXY": proxy})
        check_secrets(config.sites)
        check_renderer(config.sites, config.chromium)
        check_ocr(config.ocr_languages())
    except ConfigError as error:
        raise ConfigError(f"this worker cannot join the crawl: {error}") from None
    config.scope = rules.scope
    config.keeps_copies = rules.keeps_copies
    return config


def capacity_of(config: Config) -> int:
    return config.capacity or _UNLIMITED
