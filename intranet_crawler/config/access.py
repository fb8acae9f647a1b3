"""The settings that say who may find what, as rules."""

from intranet_crawler.access.permission import EVERYONE, NOBODY
from intranet_crawler.access.rules import Rule, RuleKind
from intranet_crawler.config.declaration import Settings
from intranet_crawler.config.settings import Arguments, Crawling
from intranet_crawler.config.sites import Site, Sites
from intranet_crawler.errors import ConfigError


def read_rules(settings: Settings) -> tuple[Rule, ...]:
    """For the commands that need no other settings of a crawl."""
    return rules_of(Sites(Crawling(settings).site_table), Arguments(settings).exclude)


def rules_of(sites: Sites, exclude: tuple[str, ...]) -> tuple[Rule, ...]:
    by_key: dict[object, Rule] = {}
    for rule in filter(None, (_rule_of(pattern, site) for pattern, site in sites.as_written.items())):
        other = by_key.setdefault(rule.key, rule)
        if other.option != rule.option:
            raise ConfigError(f"INTRANET_SITES: {other} and {rule} are for one place; keep one of them")
    rules = *by_key.values(), *(Rule(pattern, RuleKind.EXCLUDE) for pattern in dict.fromkeys(exclude))
    for rule in rules:
        if "*" in rule.target.path.partition("?")[0]:  # or it would quietly cover nothing
            raise ConfigError(f"{rule}: a path takes no wildcard; name a folder or a page, with %2A for a star")
    return rules


def _rule_of(pattern: str, site: Site) -> Rule | None:
    if site.readers is not None:
        return Rule(pattern, RuleKind.AUDIENCE, frozenset(group.strip() for group in site.readers))
    if site.publish is None:
        return None
    if site.publish == "default":
        return Rule(pattern, RuleKind.DEFAULT)
    return Rule(pattern, RuleKind.AUDIENCE, EVERYONE if site.publish else NOBODY)
