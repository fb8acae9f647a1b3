"""Who can get to each URL by links, kept up to date as pages and rules change.

Everyone can get to a start page. Any other URL is reached by whoever its links pass on. One that no link leads to any
more keeps what it had, since old news is still public and a draft is still private.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from msgspec import Struct

from intranet_crawler.access.decision import Evidence, passed_on
from intranet_crawler.access.permission import EVERYONE, NOBODY, Audience, either
from intranet_crawler.access.rules import Coverage


class Node(Struct, gc=False):
    """A URL that has answered."""

    id: int
    url: str
    evidence: Evidence
    coverage: Coverage
    is_start: bool = False
    reach: Audience = NOBODY
    is_unlinked: bool = False  # nothing leads to it, so it keeps its reach
    # A redirect has evidence of its own, since the URL's earlier record may stay behind it.
    redirect: int | None = None
    redirect_needs_login: bool = False

    @property
    def hangs_on_links(self) -> bool:
        """Otherwise its reach changes nothing."""
        is_open = self.coverage.deciding or not self.evidence.needs_login
        return self.redirect is not None or bool(is_open and self.evidence.acls is None)


class Link(NamedTuple):
    source: Node
    target: Node

    def passes_on(self, reach: Audience) -> Audience:
        source = self.source
        is_redirect = source.redirect == self.target.id
        evidence = Evidence(source.redirect_needs_login, source.evidence.acls) if is_redirect else source.evidence
        return passed_on(evidence, source.coverage, self.target.coverage, reach)

    @property
    def is_fixed(self) -> bool:
        """It passes on the same, whoever can get to its source."""
        return self.passes_on(NOBODY) == self.passes_on(EVERYONE)


class Graph(Protocol):
    def node(self, url_id: int) -> Node | None: ...

    def sources(self, url_id: int) -> Iterator[Node]:
        """What links or redirects to a URL, in the order in which those were found."""

    def targets(self, url_id: int, *, unsettled_only: bool = False) -> list[int]:
        """`unsettled_only` may leave out those that everyone reaches by links."""

    def set_reach(self, node: Node, reach: Audience, *, is_unlinked: bool) -> None: ...


def by_known_links(graph: Graph, node: Node) -> Audience | None:
    """For a URL that is new, and so has no part in the reach of others. None if nothing links to it."""
    reach = None
    for source in graph.sources(node.id):
        reach = either(reach or NOBODY, Link(source, node).passes_on(source.reach))
        if reach == EVERYONE:
            break
    return reach


def spread(graph: Graph, start: Node) -> None:
    """For a page that has gained links, or readers. This is far quicker than `reconsider`, and only ever widens."""
    waiting = [start]
    linked_again = []
    while waiting:
        source = waiting.pop()
        for target in filter(None, map(graph.node, graph.targets(source.id, unsettled_only=True))):
            wider = either(target.reach, Link(source, target).passes_on(source.reach))
            if target.is_unlinked:
                graph.set_reach(target, target.reach, is_unlinked=False)
                linked_again.append(target.id)
            elif wider != target.reach:
                graph.set_reach(target, wider, is_unlinked=False)
                waiting.append(target)
    reconsider(graph, linked_again)


def reconsider(graph: Graph, url_ids: Iterable[int]) -> None:
    """Works out anew who can get to some URLs, and to all that hangs on them."""
    search = _Search(graph)
    waiting = deque(url_ids)
    while waiting:
        url_id = waiting.popleft()
        node = None if url_id in search.settled else graph.node(url_id)
        if node is None or node.is_unlinked or not node.hangs_on_links:
            continue
        for each, reach, is_unlinked in search.settle(node):
            if reach != each.reach:
                waiting += graph.targets(each.id)
            if (reach, is_unlinked) != (each.reach, each.is_unlinked):
                graph.set_reach(each, reach, is_unlinked=is_unlinked)


class _Search:
    """It follows links backwards. Pages that link to one another would otherwise vouch for each other for ever."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._is_open: dict[int, bool] = {}
        self.settled: dict[int, Audience] = {}

    def settle(self, node: Node) -> list[tuple[Node, Audience, bool]]:
        """The node and all that had to be worked out with it, each with its reach and whether it is unlinked."""
        if self._has_open_way(node):
            self.settled[node.id] = EVERYONE
            return [(node, EVERYONE, False)]
        region, inflow, inner_links = self._region_behind(node)
        unlinked = _unlinked(region, inflow, inner_links)
        reaches = _flow(inflow | {url_id: region[url_id].reach for url_id in unlinked}, inner_links)
        self.settled |= reaches
        return [(each, reaches[url_id], url_id in unlinked) for url_id, each in region.items()]

    def _has_open_way(self, node: Node) -> bool:
        """Whether everyone can get to it from a start page. The first link that is tried nearly always leads there."""
        if node.is_start or node.id in self._is_open:
            return node.is_start or self._is_open[node.id]
        seen = {node.id}
        way = [(node, self._graph.sources(node.id))]
        while way:
            target, sources = way[-1]
            source = next(sources, None)
            if source is None:
                way.pop()
                continue
            link = Link(source, target)
            if link.passes_on(EVERYONE) != EVERYONE:
                continue
            is_kept_open = source.is_unlinked and source.reach == EVERYONE
            if link.is_fixed or source.is_start or is_kept_open or self._is_open.get(source.id):
                self._is_open |= {each.id: True for each, _ in way}
                return True
            if not (source.is_unlinked or source.id in seen or source.id in self._is_open):
                seen.add(source.id)
                way.append((source, self._graph.sources(source.id)))
        self._is_open |= dict.fromkeys(seen, False)
        return False

    def _region_behind(self, node: Node) -> tuple[dict[int, Node], dict[int, Audience], dict[int, list[Link]]]:
        """The nodes that its reach hangs on, what enters each from outside, and their links among themselves."""
        region = {node.id: node}
        inflow: dict[int, Audience] = {}
        inner_links = defaultdict(list)
        waiting = [node]
        while waiting:
            target = waiting.pop()
            for source in self._graph.sources(target.id):
                link = Link(region.get(source.id, source), target)
                known = self._known_reach(link)
                if known is not None:
                    inflow[target.id] = either(inflow.get(target.id, NOBODY), link.passes_on(known))
                    continue
                inner_links[source.id].append(link)
                if source.id not in region:
                    region[source.id] = source
                    waiting.append(source)
        return region, inflow, inner_links

    def _known_reach(self, link: Link) -> Audience | None:
        if link.source.is_unlinked:
            return link.source.reach
        if link.is_fixed or self._has_open_way(link.source):
            return EVERYONE
        return self.settled.get(link.source.id)


def _unlinked(region: dict[int, Node], inflow: dict[int, Audience], links: dict[int, list[Link]]) -> set[int]:
    """The nodes that nothing leads to. Of a ring of such nodes, the one that was found first."""
    reached = set(_flow(inflow, links))
    found: set[int] = set()
    for url_id in sorted(region):
        if url_id not in reached:
            below = _flow({url_id: NOBODY}, links).keys()
            reached |= below
            found -= below
            found.add(url_id)
    return found


def _flow(given: dict[int, Audience], links: dict[int, list[Link]]) -> dict[int, Audience]:
    """The reach of every node that some links lead to from the given ones."""
    reaches = dict(given)
    waiting = list(given)
    while waiting:
        source = waiting.pop()
        for link in links.get(source, ()):
            before = reaches.get(link.target.id)
            reaches[link.target.id] = either(before or NOBODY, link.passes_on(reaches[source]))
            if reaches[link.target.id] != before:
                waiting.append(link.target.id)
    return reaches
