"""What a crawl has to say of the operator's restrictions."""

import logging
from collections.abc import Iterable
from itertools import islice

from intranet_crawler.access import wording
from intranet_crawler.access.rules import Rule
from intranet_crawler.scope.places import Places
from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.store.evidence import StoredGraph

logger = logging.getLogger(__name__)

_MOST_NAMED = 20


def warn_of_unresolved(bans: TargetSet, resolved: dict[str, list[str]], places: Places) -> None:
    """Without its address, the sweep would find an excluded or removed site again by number."""
    for name in sorted(bans.names_among({name for name, addresses in resolved.items() if not addresses})):
        if kept_out := places.addresses_of(name):
            logger.warning("The excluded name %s does not resolve; keeping out of %s", name, ", ".join(kept_out))
        elif name in bans.names:
            logger.warning(
                "The excluded name %s has never resolved, so a sweep may find its server by number;"
                " correct the name, or exclude its address too",
                name,
            )


def warn_of_left_overs(rules: Iterable[Rule]) -> None:
    left_over = [rule for rule in rules if rule.is_left_over]
    for rule in left_over[:_MOST_NAMED]:
        logger.warning("%s", wording.still_holds(rule))
    if len(left_over) > _MOST_NAMED:
        logger.warning("%d more still hold; `report rules` lists them", len(left_over) - _MOST_NAMED)


def warn_of_likely_mistakes(graph: StoredGraph, given: Iterable[Rule]) -> None:
    for rule in graph.idle_rules(given):
        logger.warning("%s", wording.matches_nothing(rule))
    for rule, origin in islice(graph.covered_neighbours(), _MOST_NAMED):
        logger.warning("%s", wording.covers_a_neighbour(rule, origin))
