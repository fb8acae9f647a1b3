"""Into the queue and out of it: a crawl makes every change of a URL's state here."""

from dataclasses import dataclass, field

from msgspec import Struct

from intranet_crawler.frontier.interface import Stats
from intranet_crawler.frontier.server import Server
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.frontier.site_models import SiteModels
from intranet_crawler.recent import Recent
from intranet_crawler.scope import urls
from intranet_crawler.scope.actions.kinds import PROVISIONAL, Hazard
from intranet_crawler.scope.gate import Gate
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.urls import UrlRow, UrlTable

RETRY_PRIORITY = 1_000_000  # for each attempt made, so that a retry waits behind everything fresh
_TIER = 250_000  # plain URLs come first, then views, then revisions: each waits for what it may repeat
_DEVICE = Refusal(Reason.DEVICE, 'its server looks like a device; a URL target or kind = "site" has it crawled')


class Provenance(Struct, gc=False):
    """How a URL was reached."""

    depth: int = 0
    referrer: UrlRow | None = None
    role: str = Role.PAGE
    request: str | None = None
    bonus: int = 0  # puts it ahead of breadth-first order
    hops: int = 0
    barren: int = 0
    barred: Refusal | None = None  # this link is not to be followed
    found_by: str = "link"
    verbatim: bool = False  # keep it on its own server, even if that is an alias

    @property
    def priority(self) -> int:
        return -self.bonus if self.bonus > 0 else min(self.depth - self.bonus, RETRY_PRIORITY - 1)


class _Known(Struct, gc=False):
    id: int
    depth: int
    priority: int
    offered: bool

    def is_as_good_as(self, provenance: Provenance) -> bool:
        return self.offered and self.depth <= provenance.depth and self.priority <= provenance.priority


def _is_provisional(row: UrlRow) -> bool:
    """Its refusal is of one link to it, and another link may still lead there."""
    return row.reason == Reason.NOFOLLOW or row.rule in PROVISIONAL


def _best_priority(row: UrlRow, provenance: Provenance) -> int:
    """A shorter way to a view leaves it a view."""
    may_lead = provenance.depth == 0 or provenance.priority < 0
    return min(row.priority, provenance.priority + (0 if may_lead else tier_of(row.priority) * _TIER))


def tier_of(priority: int) -> int:
    return max(priority, 0) // _TIER


@dataclass
class Admission:
    gate: Gate
    urls: UrlTable
    catalogue: Catalogue
    servers: Servers
    sites: SiteModels
    stats: Stats
    _known: Recent[str, _Known] = field(default_factory=lambda: Recent(25_000))
    _known_by_id: Recent[int, _Known] = field(default_factory=lambda: Recent(25_000))

    def seen_among(self, urls: list[str]) -> set[str]:
        return {url for url, known in zip(urls, self._known.get_all(urls), strict=True) if known and known.offered}

    def reached_within(self, urls: list[str], depth: int) -> list[int | None]:
        """Each URL's id, if one more link to it at this depth is sure to change nothing. That is most links."""
        return [
            known.id if known and known.offered and known.depth <= depth else None
            for known in self._known.get_all(urls)
        ]

    def not_reached_within(self, url_ids: list[int], depth: int) -> list[int]:
        """Those to which one more link at this depth may make a difference."""
        pairs = zip(url_ids, self._known_by_id.get_all(url_ids), strict=True)
        return [url_id for url_id, known in pairs if not (known and known.offered and known.depth <= depth)]

    def keep_out(self, url_ids: list[int], referrer: UrlRow) -> list[int]:
        """Of an unchanged page's links, settles in one go those that still lead out of scope. Returns the others."""
        pass_id = self.servers.latest_pass.id
        outside = {url_id for url_id, url in self.urls.out_of_scope(url_ids, pass_id) if self._is_outside(url)}
        if outside:
            self.urls.carry_over(list(outside), pass_id, referrer)
        for url_id in outside:
            self._known_by_id.put(url_id, _Known(url_id, referrer.depth + 1, 0, offered=True))
        return [url_id for url_id in url_ids if url_id not in outside]

    def forget(self) -> None:
        """Drops the cache, for when URLs have been renamed or their server is visited anew."""
        self._known.clear()
        self._known_by_id.clear()

    def offer(self, url: str, provenance: Provenance) -> int:
        """Queues a URL, or notes why not, or notes a shorter way to it. Returns its id."""
        known = None if provenance.verbatim else self._known.get(url)  # which has an alias's URL as its site's
        # A confirmation on one link speaks for every link to the URL.
        is_warning = provenance.barred is not None and provenance.barred.rule == Hazard.CONFIRMATION
        if known and not is_warning and (provenance.barred or known.is_as_good_as(provenance)):
            return known.id
        kept = self.gate.as_kept(url) if provenance.depth else url
        row, server = self._find(kept, verbatim=provenance.verbatim)
        if not self.servers.is_reached(row) or (_is_provisional(row) and not provenance.barred):
            self._decide(row, server, provenance)
        elif not provenance.barred:
            self._improve(row, server, provenance)
        elif is_warning and row.depth and (row.state == State.QUEUED or _is_provisional(row)):
            self.finish(row, State.SKIPPED, provenance.barred)
        if not provenance.verbatim:
            known = _Known(row.id, row.depth, provenance.priority, not _is_provisional(row))
            self._known.put(url, known)
            self._known_by_id.put(row.id, known)
        return row.id

    def note(self, url: str, role: str) -> int:
        """The id of a URL that the request log refers to. It is not queued."""
        row, _ = self._find(url, verbatim=role == Role.ROBOTS)
        if not row.id:
            row.role, row.state = role, State.FETCHED if role == Role.ROBOTS else State.SKIPPED
            self.urls.save(row)
        return row.id

    def queue(self, row: UrlRow, found_by: str = "link") -> None:
        server = self.servers.by_id(row.server)
        if not self._is_queued(row):
            self.stats.queued += 1
        row.set_state(self.servers.visit_of(row.server), State.QUEUED)
        self.urls.save(row)
        self.servers.visit(server, found_by)
        server.add_work()

    def finish(self, row: UrlRow, state: State, refusal: Refusal | None = None) -> None:
        if self._is_queued(row):
            self.stats.queued -= 1
        row.set_state(self.servers.visit_of(row.server), state, refusal)
        self.urls.save(row)

    def withdraw(self, row: UrlRow, state: State, refusal: Refusal) -> None:
        """Ends a URL on the site's own word, which takes its record and its links out of the store."""
        had_record = self.catalogue.delete(row, self.servers.visit_of(row.server), refusal.reason)
        self.catalogue.ledger.set_links(row.id, [])
        if refusal.reason != Reason.REDIRECT:
            self.catalogue.ledger.end_redirect(row.id)
        self.finish(row, State.GONE if had_record and state == State.FAILED else state, refusal)

    def replace_spelling(self, row: UrlRow, other: UrlRow) -> None:
        """Its record goes, since nothing would ever ask whether that may still be shown."""
        self.catalogue.ledger.repoint_links(row.id, other.id)
        refusal = Refusal(Reason.ALIAS, f"its server ignores case, so it is crawled as {other.url}")
        self.withdraw(row, State.SKIPPED, refusal)

    def refuse(self, row: UrlRow, server: Server) -> Refusal | None:
        """The verdict, robots.txt aside, on a URL whose turn has come."""
        return self._refuse_early(row, server) or self.sites.of(server).admit(row)

    def take_up_again(self, server: Server, families: list[str]) -> None:
        for family in families:
            for row in self.urls.passed_over(server.row.id, server.visit, family):
                self.queue(row)

    def _refuse_early(self, row: UrlRow, server: Server | None) -> Refusal | None:
        if server and server.refusal:
            return server.refusal
        url = row.url.partition("#")[0]
        is_link = row.depth > 0 and row.role == Role.PAGE
        unvouched = self.sites.of(server).installed.unvouched(url) if server and is_link else None
        address = server.address if server else None
        if refusal := self.gate.refuse(url, address, row.depth, row.role, unvouched):
            return refusal
        if server and row.depth and self._is_shielded(url, server):
            return _DEVICE
        if server and is_link and (refusal := self.sites.of(server).refuse_by_application(url)):
            # Its record, if any, is from before the application was known.
            self.catalogue.delete(row, self.servers.visit_of(row.server), refusal.reason)
            return refusal
        return None

    def _is_outside(self, url: str) -> bool:
        if not url.startswith(urls.FETCHABLE):
            return True
        refusal = self.gate.refuse_server(urls.split(url)[0], None)
        return refusal is not None and refusal.reason == Reason.OUT_OF_SCOPE

    def _is_shielded(self, url: str, server: Server) -> bool:
        if server.row.kind != "device":
            return False
        path = urls.split(url)[1]
        targets = self.gate.server_scope(server.origin, server.address).targets
        return not any(target.url and path.startswith(target.folder) for target in targets)

    def _find(self, url: str, *, verbatim: bool) -> tuple[UrlRow, Server | None]:
        server = None
        if url.startswith(urls.FETCHABLE):
            origin, path = urls.split(url)
            server = self.servers.get(origin)
            if server and server.alias_of and not verbatim:
                server = server.crawled_as
                url = server.origin + path
        row = self.urls.find(url, ignore_case=bool(server and server.row.ignores_case)) or UrlRow(0, url, None, 0)
        if server and not row.id:
            row.server = server.row.id
        elif server and row.server is None:  # it was out of scope when it was first seen
            self.urls.move(row, row.url, server.row.id)
        return row, server

    def _decide(self, row: UrlRow, server: Server | None, provenance: Provenance) -> None:
        row.depth = provenance.depth
        row.priority = provenance.priority
        row.role = provenance.role
        row.request = provenance.request
        row.referrer = provenance.referrer.id if provenance.referrer else None
        row.hops = provenance.hops
        row.barren = provenance.barren
        row.attempts = 0
        row.due = 0
        row.fetch_as = None
        if refusal := self._refuse_early(row, server) or provenance.barred:
            self.finish(row, State.SKIPPED, refusal)
            return
        if server and (tier := self.sites.of(server).order(row)) and row.priority >= 0:
            row.priority = min(row.priority + tier * _TIER, RETRY_PRIORITY - 1)
        self.queue(row, provenance.found_by)

    def _improve(self, row: UrlRow, server: Server | None, provenance: Provenance) -> None:
        is_waiting = row.state == State.QUEUED and not row.attempts
        if is_waiting and _best_priority(row, provenance) < row.priority:
            row.priority = _best_priority(row, provenance)
            self.urls.save(row)
        # Concurrent fetches and links between servers can find the short way second.
        shorter = [(row, server, provenance)]
        for row, server, provenance in shorter:
            if provenance.depth >= row.depth:
                continue
            if row.state == State.SKIPPED and (row.reason == Reason.DEPTH or provenance.depth == 0):
                self._decide(row, server, provenance)
                continue
            row.depth, row.referrer = provenance.depth, provenance.referrer.id if provenance.referrer else None
            if row.state == State.QUEUED and not row.attempts:
                row.priority = _best_priority(row, provenance)
            self.urls.save(row)
            shorter += self._successors(row)

    def _successors(self, row: UrlRow) -> list[tuple[UrlRow, Server | None, Provenance]]:
        if row.state != State.FETCHED:
            return []
        if row.reason == Reason.REDIRECT and row.target:
            steps = [(row.target, row.depth)]
        else:
            steps = [(target, row.depth + 1) for target, _, follow, _ in self.urls.links_from(row.id) if follow]
        found = []
        for target, depth in steps:
            child = self.urls.get(target)
            if self.servers.is_reached(child) and depth < child.depth:
                child, server = self._find(child.url, verbatim=True)
                found.append((child, server, Provenance(depth, row, child.role, child.request, barren=child.barren)))
        return found

    def _is_queued(self, row: UrlRow) -> bool:
        return row.state == State.QUEUED and self.servers.is_reached(row)
