"""What a store keeps of how it was crawled, so that `recrawl` can fetch in the same way when no crawl is running."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from intranet_crawler.config.declaration import Section, Settings
from intranet_crawler.config.settings import Crawling, Extracting, ScrapySettings
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope.gate import Scope

RECRAWL_JOB = "RECRAWL_JOB"  # the setting by which the command tells its crawl what it is

_OF_ONE_RUN = ("INTRANET_STORE", "INTRANET_SETTINGS", "CLOSESPIDER_TIMEOUT", "LOG_LEVEL", "LOGSTATS_INTERVAL")
# These bear on what is fetched and stored, but may hold secrets, name code, or be relative to another folder.
_ONLY_NAMED = (
    "ITEM_PIPELINES",
    "SPIDER_MIDDLEWARES",
    "DOWNLOADER_MIDDLEWARES",
    "DEFAULT_REQUEST_HEADERS",
    "INTRANET_PROXY",
    "INTRANET_WARC_DIR",
    "INTRANET_FILES_DIR",
)


class Recipe(Struct, frozen=True):
    spider: str = "intranet"
    settings: dict[str, Any] = {}  # they name where each secret is kept, and hold none
    needs: list[str] = []  # what else it had, which `recrawl` must be given


class RecrawlJob(Struct, frozen=True):
    """Of the crawl that `recrawl` stands in for."""

    pass_id: int
    scope: Scope
    recipe: Recipe

    def within(self, own: Scope) -> Scope:
        """What either that crawl or the command's own settings keep out stays out."""
        return replace(
            own,
            targets=own.targets or self.scope.targets,
            allow=self.scope.allow or own.allow,
            exclude=tuple(dict.fromkeys(self.scope.exclude + own.exclude)),
            deny=tuple(dict.fromkeys(self.scope.deny + own.deny)),
        )

    def check_needs(self, given: Settings) -> None:
        """A pipeline may be what keeps a secret out of the store."""
        if missing := set(self.recipe.needs).difference(_needs_of(given)):
            raise ConfigError(f"the crawl had {', '.join(sorted(missing))}; give this command the crawl's settings")


def recipe_of(config: Section, spider: str) -> Recipe:
    names = [setting.name for section in (Crawling, Extracting, ScrapySettings) for setting in section.declared()]
    settings = {name: config.given[name] for name in names if name in config.given} | config.shared()
    kept = {name: value for name, value in settings.items() if name not in (*_OF_ONE_RUN, *_ONLY_NAMED)}
    return Recipe(spider, kept, _needs_of(config.given))


def _needs_of(given: Settings) -> list[str]:
    needs = []
    for name in _ONLY_NAMED:
        value = given.get(name)
        if isinstance(value, Mapping):
            needs += [f"{key} in {name}" for key in value if value[key] is not None]
        elif value:
            needs.append(name)
    return needs
