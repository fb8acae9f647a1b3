"""The operator's rules, how a run's settings change the stored ones, and which of them bear on a URL."""

import json
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from intranet_crawler.access.permission import EVERYONE, NOBODY, Audience, is_no_wider
from intranet_crawler.scope import paths, urls
from intranet_crawler.scope.places import Places
from intranet_crawler.scope.targets import Target, TargetSet, parse_target

_target_of = lru_cache(maxsize=None)(parse_target)


class RuleKind(StrEnum):
    """These are stored."""

    AUDIENCE = "audience"  # from `publish` or `readers`
    INFERRED = "inferred"  # a restriction that the records of a format-2 store suggest
    DEFAULT = "default"  # as if no wider rule covered the place
    EXCLUDE = "exclude"
    REMOVE = "remove"


class Rule(Struct, frozen=True, cache_hash=True):
    pattern: str
    kind: RuleKind
    audience: Audience = NOBODY
    is_left_over: bool = False  # a restriction that the last settings lacked

    @property
    def target(self) -> Target:
        return _target_of(self.pattern)

    @property
    def key(self) -> tuple[bool, str]:
        """A rule takes the place of the stored one with its key."""
        return self.is_ban, self.target.url or self.pattern.lower()

    @property
    def is_ban(self) -> bool:
        return self.kind in (RuleKind.EXCLUDE, RuleKind.REMOVE)

    @property
    def is_restriction(self) -> bool:
        return self.kind in (RuleKind.AUDIENCE, RuleKind.INFERRED) and self.audience != EVERYONE

    @property
    def only_hides(self) -> bool:
        """An inferred rule may be wider than the real one was, so it opens nothing once a crawl can add records."""
        return self.kind == RuleKind.INFERRED and self.is_left_over

    @property
    def depth(self) -> int:
        return paths.folded(self.target.path).depth

    @property
    def option(self) -> str:
        """As it is written in the settings."""
        if self.is_ban:
            return self.kind.value
        if self.kind == RuleKind.DEFAULT:
            return 'publish = "default"'
        if self.audience in (EVERYONE, NOBODY):
            return f"publish = {json.dumps(self.audience == EVERYONE)}"
        return f"readers = {json.dumps(sorted(self.audience), ensure_ascii=False)}"

    def supersedes(self, inferred: "Rule") -> bool:
        """For a record that both cover."""
        if self.is_restriction and self.audience == inferred.audience:
            return True
        return self.audience != EVERYONE and self.depth >= inferred.depth

    def __str__(self) -> str:
        return f"{self.option} for {self.pattern}"


def merged(stored: Iterable[Rule], given: Sequence[Rule], lapses: Callable[[Rule], bool]) -> list[Rule]:
    """The rules in force under some settings. A restriction stays until a rule lifts it.

    Any other rule that the settings lack goes if `lapses` says so.
    """
    keys = {rule.key for rule in given}
    kept = []
    for rule in stored:
        if rule.key in keys:
            continue
        if rule.is_restriction:
            kept.append(replace(rule, is_left_over=True))
        elif not lapses(rule):
            kept.append(rule)
    return [*kept, *given]


class Coverage(Struct, frozen=True):
    """The rules that bear on one URL."""

    naming: tuple[Rule, ...] = ()  # those that name it as it is spelt
    deciding: Rule | None = None  # the most specific of them, unless that asks for the default
    narrowing: tuple[Rule, ...] = ()  # further restrictions, which give nobody anything
    ban: Rule | None = None

    @property
    def in_force(self) -> tuple[Rule, ...]:
        return (self.deciding, *self.narrowing) if self.deciding else self.narrowing


UNCOVERED = Coverage()


class ServerRules(Struct, frozen=True):
    """The rules that bear on one server."""

    naming: frozenset[Rule] = frozenset()
    restrictions: frozenset[Rule] = frozenset()
    bans: frozenset[Rule] = frozenset()
    ignores_case: bool = False

    @property
    def rules(self) -> frozenset[Rule]:
        return self.naming | self.restrictions | self.bans

    def coverage(self, url: str) -> Coverage:
        if self is NO_RULES:
            return UNCOVERED
        path = urls.split(urls.identity(url))[1].partition("#")[0]
        naming = sorted((rule for rule in self.naming if self._names(rule, path)), key=_precedence)
        covering = [rule for rule in self.restrictions if paths.is_within(path, rule.target.path)]
        bans = (rule for rule in self.bans if paths.is_within(path, rule.target.path))
        best = naming[-1] if naming else None
        return Coverage(
            naming=tuple(naming),
            deciding=best if best and best.kind != RuleKind.DEFAULT else None,
            narrowing=tuple(sorted(_narrowing(covering, naming), key=_precedence)),
            ban=max(bans, key=_precedence, default=None),
        )

    def bearing_on(self, url: str) -> set[Rule]:
        """Whether or not another rule overrides them."""
        path = urls.split(url)[1]
        covering = (rule for rule in self.restrictions if paths.is_within(path, rule.target.path))
        return {*self.coverage(url).naming, *covering}

    def _names(self, rule: Rule, path: str) -> bool:
        """`/open/..;/pay` is not in `/open/` for every server."""
        spellings = (path, urls.as_served(path))
        return all(rule.target.names_path(each, ignore_case=self.ignores_case) for each in spellings)


NO_RULES = ServerRules()


def _narrowing(covering: list[Rule], naming: list[Rule]) -> set[Rule]:
    """The restrictions that hold besides the most specific rule that names a URL."""
    best = naming[-1] if naming else None
    found = set()
    if best:
        # Two spellings of one place are equally specific.
        found = {rule for rule in covering if rule in naming and _specificity(rule) == _specificity(best)}
    if best and best.is_left_over:
        # It may be years old, and must not undo a tighter rule of today.
        found |= {rule for rule in covering if not rule.is_left_over and is_no_wider(rule.audience, best.audience)}
    by_other_spellings = [rule for rule in covering if rule not in naming]
    closest = max(map(_closeness, by_other_spellings), default=None)
    if closest and (best is None or closest > _closeness(best)):
        found |= {rule for rule in by_other_spellings if _closeness(rule) == closest}
    return found - {best}


def _closeness(rule: Rule) -> tuple[int, ...]:
    """The depth of its place, and then a name before an address, a wildcard and a range."""
    return rule.depth, rule.target.specificity[1]


def _specificity(rule: Rule) -> tuple[int, ...]:
    return rule.depth, *rule.target.specificity[1:]


def _precedence(rule: Rule) -> tuple[object, ...]:
    return _specificity(rule), rule.pattern


class RuleBook:
    """Finds the rules of each server."""

    def __init__(self, rules: Iterable[Rule], places: Places) -> None:
        self.rules = list(rules)
        self._places = places
        self._audiences = {rule.pattern: rule for rule in self.rules if not rule.is_ban}
        self._bans = {rule.pattern: rule for rule in self.rules if rule.is_ban}
        self._audience_patterns = TargetSet(self._audiences)
        self._ban_patterns = TargetSet(self._bans)

    def of_server(self, origin: str) -> ServerRules:
        if not self.rules:
            return NO_RULES
        places = self._places
        known = places.servers.get(origin)
        bans = places.banning(self._ban_patterns, origin, known.address if known else None)
        covering = self._rules_for(places.covering(self._audience_patterns, origin), origin)
        naming = self._rules_for(places.naming(self._audience_patterns, origin), origin)
        found = ServerRules(
            naming=frozenset(rule for rule in naming if not rule.only_hides),
            restrictions=frozenset(rule for rule in covering if rule.is_restriction),
            bans=frozenset(self._bans[target.text] for target in bans),
            ignores_case=places.ignores_case(origin),
        )
        return found if found.rules else NO_RULES

    def _rules_for(self, targets: list[Target], origin: str) -> list[Rule]:
        """Whoever writes a host or a range thinks of its web sites, so shares need a pattern with their scheme."""
        has_shares = urls.scheme_of(origin).has_shares
        return [self._audiences[target.text] for target in targets if target.url or not has_shares]
