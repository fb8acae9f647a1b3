"""One site behind two origins: an address and its name, two names, or http and https."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.host_queue import HostQueue
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.scope.places import GENERIC
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.catalogue import Catalogue, StoredPage
from intranet_crawler.store.urls import UrlRow, UrlTable

logger = logging.getLogger(__name__)

_PAGES_TO_MATCH = 2


def alias_refusal(site: Server) -> Refusal:
    return Refusal(Reason.ALIAS, f"its server shows the same site as {site.origin}, and is crawled under that name")


@dataclass
class Aliases:
    gate: Gate
    hosts: HostQueue
    urls: UrlTable
    catalogue: Catalogue
    servers: Servers
    admission: Admission
    # Servers with the same front page under unrelated names, and how many further pages have matched.
    _lookalikes: dict[Server, dict[Server, int]] = field(default_factory=lambda: defaultdict(dict))

    def match(self, server: Server) -> None:
        """Compares a server whose front page has just been read with those on its address that were read before."""
        assert server.address
        site = server.alias_of
        if site and (site.doubted or (site.is_parked and not site.robots.current)):
            self._stand_in(server, site)
            return
        matching = [other for other in self.hosts.servers_at(server.address) if self._same(server, other)]
        for same in [same for same in matching if same is not server.alias_of and _have_unrelated_names(server, same)]:
            matching.remove(same)
            self._lookalikes[server][same] = self._lookalikes[same][server] = 0
        # A name beats an address. Otherwise the one that is being crawled stays.
        site = next((same for same in matching if same.is_named or not server.is_named), None)
        if site is not server.alias_of:
            self.servers.set_alias(server, site)
            self.admission.forget()
        if site:
            logger.debug("%s is the same site as %s", server.origin, site.origin)
            return
        for same in matching:
            self.servers.set_alias(same, server)
            self.merge(same)

    def _stand_in(self, alias: Server, site: Server) -> None:
        """Its site shows nothing to compare with today. One that stays away leaves its records to the alias."""
        if site.row.state != "asleep":
            return
        is_same_site = alias.row.fingerprint == site.row.fingerprint
        if is_same_site and not (site.inventory.was_asleep and _fetched_alike(alias, site)):
            return
        self.servers.set_alias(alias, None)
        self.admission.forget()
        if is_same_site:
            logger.info("%s has stopped answering, and is crawled as %s from now on", site.origin, alias.origin)
            self.servers.set_alias(site, alias)
            self.merge(site)

    def compare_inner_page(self, server: Server, row: UrlRow) -> None:
        """Two departments may put up the same front page, so unrelated names must agree on further pages too."""
        lookalikes = self._lookalikes.get(server)
        page = self._fresh_page(row) if lookalikes else None
        if not (lookalikes and page):
            return
        for other in list(lookalikes):
            counterpart = self._fresh_page(self.urls.find(other.origin + urls.split(row.url)[1]))
            if counterpart is None:
                continue
            is_same = counterpart.content_hash == page.content_hash
            matches = lookalikes.pop(other) + 1
            del self._lookalikes[other][server]
            if is_same and matches < _PAGES_TO_MATCH:
                lookalikes[other] = self._lookalikes[other][server] = matches
            elif is_same and not (server.alias_of or other.alias_of):
                site, alias = sorted((server, other), key=lambda each: each.row.id)
                self.servers.set_alias(alias, site)
                self.merge(alias)

    def _fresh_page(self, row: UrlRow | None) -> StoredPage | None:
        if row and self.servers.is_reached(row) and row.state == State.FETCHED:
            return self.catalogue.get(row.id)
        return None

    def match_locked(self, server: Server) -> None:
        """An address that shows nothing without a login is taken for its name that asks for one too."""
        if server.is_named or server.alias_of:
            return
        for candidate in server.candidates:
            if candidate.stage is Stage.OPEN and (candidate.site.has_login or candidate.row.login_required):
                self.servers.set_alias(server, candidate)
                return

    def match_forbidden(self, server: Server) -> None:
        """An address whose robots.txt forbids its front page is taken for its name that shows just the same."""
        if server.is_named:
            return
        signs = server.row.robots, server.row.software
        met = (candidate for candidate in server.candidates if candidate.stage is Stage.OPEN)
        site = next((name for name in met if (name.row.robots, name.row.software) == signs), None)
        if site is not server.alias_of:
            self.servers.set_alias(server, site)
            self.admission.forget()

    def merge(self, alias: Server) -> None:
        """Moves an alias's queue and records to its site, so that nothing is fetched again."""
        site = alias.crawled_as
        self.admission.forget()
        for url_id in self.urls.on_server(alias.row.id):
            row = self.urls.get(url_id)
            if row.role == Role.ROBOTS or row.reason == Reason.ALIAS:
                continue
            new_url = site.origin + urls.split(row.url)[1]
            counterpart = self.urls.find(new_url)
            if counterpart and counterpart.target == row.id and counterpart.status in range(300, 400):
                continue  # the site serves this page under the alias alone
            if counterpart is None:
                self._rename(row, new_url, site)
            elif self.catalogue.get(row.id) and self._has_no_answer(counterpart, site):
                self._swap(row, counterpart, site)
            else:
                if self.servers.is_reached(row) and row.state != State.SKIPPED and row.role != Role.MEMBER:
                    self._offer_like(row, new_url)
                self.catalogue.ledger.repoint_links(row.id, counterpart.id)
                self.give_way(row, site)
        site.add_work()

    def _has_no_answer(self, row: UrlRow, site: Server) -> bool:
        is_failing = row.state == State.FAILED and row.status not in range(400, 500)
        return (row.state == State.QUEUED or is_failing) and row.id != site.entry and not self.catalogue.get(row.id)

    def _swap(self, row: UrlRow, counterpart: UrlRow, site: Server) -> None:
        """The record is all that is known of the page, so its row takes the other's URL, and is asked for."""
        assert row.server
        url = counterpart.url
        is_wanted = self.servers.is_reached(counterpart)
        self.admission.finish(counterpart, State.SKIPPED, alias_refusal(site))
        self.urls.move(counterpart, row.url, row.server)
        self._rename(row, url, site)
        self.catalogue.ledger.repoint_links(counterpart.id, row.id)
        if is_wanted:
            self._offer_like(counterpart, url)

    def _rename(self, row: UrlRow, url: str, site: Server) -> None:
        if self.servers.is_reached(row):
            row.pass_id = site.visit
            self.urls.save(row)
        old_url = row.url
        self.urls.move(row, url, site.row.id)
        self.catalogue.move(row, old_url, site.visit, Reason.ALIAS)

    def _offer_like(self, row: UrlRow, url: str) -> None:
        referrer = self.urls.get(row.referrer) if row.referrer else None
        self.admission.offer(url, Provenance(row.depth, referrer, row.role, row.request))

    def give_way(self, row: UrlRow, site: Server) -> None:
        """A URL of an alias leaves its place to the same one on its site."""
        url = site.origin + urls.split(row.url)[1]
        self.catalogue.hand_over(row, self.urls.find(url) or UrlRow(0, url, site.row.id, site.visit))
        self.admission.withdraw(row, State.SKIPPED, alias_refusal(site))

    def _same(self, server: Server, other: Server) -> bool:
        if other is server or other.alias_of or other.stage is not Stage.OPEN:
            return False
        if (server.row.fingerprint, server.row.robots) != (other.row.fingerprint, other.row.robots):
            return False
        ours, theirs = urls.parse_origin(server.origin), urls.parse_origin(other.origin)
        is_same_port = (ours.scheme, ours.port) == (theirs.scheme, theirs.port)
        if not (is_same_port or {ours.scheme, theirs.scheme} == {"http", "https"}):
            return False
        # Different sites can share a login form or a default page, and merging them would lose pages.
        has_two_names = server.is_named and other.is_named and ours.host != theirs.host
        if has_two_names and (server.row.fingerprint or "").startswith(GENERIC):
            return False
        scopes = [self.gate.server_scope(each.origin, each.address) for each in (server, other)]
        return scopes[0].folders == scopes[1].folders and _fetched_alike(server, other)


def _have_unrelated_names(server: Server, other: Server) -> bool:
    """`wiki`, `wiki.corp.example` and `www.wiki.corp.example` are related."""
    short, long = sorted(
        (urls.parse_origin(each.origin).host.removeprefix("www.") for each in (server, other)), key=len
    )
    return server.is_named and other.is_named and short != long and ("." in short or not long.startswith(short + "."))


def _fetched_alike(server: Server, other: Server) -> bool:
    """Whether the options of the two give the same pages. An address need not repeat what is set for its name."""
    ours, theirs = (replace(each.site, owner=None, delay=None, concurrency=None) for each in (server, other))
    if ours != theirs and server.is_named != other.is_named:
        return (theirs if server.is_named else ours) == type(ours)()
    return ours == theirs
