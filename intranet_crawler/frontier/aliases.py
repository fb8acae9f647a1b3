"""One site behind two origins: an address and its name, two names, or http and https."""

import hashlib
import logging
import re
from collections import defaultdict

from msgspec.structs import replace

from intranet_crawler.extract.reading import Reading
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import urls
from intranet_crawler.scope.places import GENERIC
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.catalogue import StoredPage
from intranet_crawler.store.urls import UrlRow

logger = logging.getLogger(__name__)

_PAGES_TO_MATCH = 2


def fingerprint(front_page: Reading, kind: str) -> str:
    """The same for two views of one front page, though a clock or a visitor counter has moved on."""
    paths = [urls.split(link.url)[1] for link in front_page.links if link.url.startswith(urls.FETCHABLE)]
    parts = front_page.title, re.sub(r"\d+", "", front_page.text), *paths
    is_generic = kind == "default-page" or front_page.login_form or front_page.script_shell or not paths
    digest = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]
    return GENERIC + digest if is_generic else digest


def redirect_fingerprint(location: str) -> str:
    """For a front page that only sends its visitors to another server."""
    return GENERIC + hashlib.sha256(location.encode()).hexdigest()[:32]


def alias_refusal(site: Server) -> Refusal:
    return Refusal(Reason.ALIAS, f"its server shows the same site as {site.origin}, and is crawled under that name")


class Aliases:
    def __init__(self, context: Context, servers: Servers, admission: Admission) -> None:
        self._context = context
        self._servers = servers
        self._admission = admission
        # Servers with the same front page under unrelated names, and how many further pages have matched.
        self._lookalikes: dict[Server, dict[Server, int]] = defaultdict(dict)

    def match(self, server: Server) -> None:
        """Compares a server whose front page has just been read with those on its address that were read before."""
        assert server.address
        site = server.alias_of
        if site and (site.doubted or (site.is_parked and not site.current_robots)):
            self._stand_in(server, site)
            return
        matching = [other for other in self._context.hosts.servers_at(server.address) if self._same(server, other)]
        for same in [same for same in matching if same is not server.alias_of and _have_unrelated_names(server, same)]:
            matching.remove(same)
            self._lookalikes[server][same] = self._lookalikes[same][server] = 0
        # A name beats an address. Otherwise the one that is being crawled stays.
        site = next((same for same in matching if same.is_named or not server.is_named), None)
        if site is not server.alias_of:
            self._servers.set_alias(server, site)
            self._admission.forget()
        if site:
            logger.debug("%s is the same site as %s", server.origin, site.origin)
            return
        for same in matching:
            self._servers.set_alias(same, server)
            self.merge(same)

    def _stand_in(self, alias: Server, site: Server) -> None:
        """Its site shows nothing to compare with today. One that stays away leaves its records to the alias."""
        if site.row.state != "asleep":
            return
        is_same_site = alias.row.fingerprint == site.row.fingerprint
        if is_same_site and not (site.was_asleep and _fetched_alike(alias, site)):
            return
        self._servers.set_alias(alias, None)
        self._admission.forget()
        if is_same_site:
            logger.info("%s has stopped answering, and is crawled as %s from now on", site.origin, alias.origin)
            self._servers.set_alias(site, alias)
            self.merge(site)

    def compare_inner_page(self, server: Server, row: UrlRow) -> None:
        """Two departments may put up the same front page, so unrelated names must agree on further pages too."""
        lookalikes = self._lookalikes.get(server)
        page = self._fresh_page(row) if lookalikes else None
        if not (lookalikes and page):
            return
        for other in list(lookalikes):
            counterpart = self._fresh_page(self._context.urls.find(other.origin + urls.split(row.url)[1]))
            if counterpart is None:
                continue
            is_same = counterpart.content_hash == page.content_hash
            matches = lookalikes.pop(other) + 1
            del self._lookalikes[other][server]
            if is_same and matches < _PAGES_TO_MATCH:
                lookalikes[other] = self._lookalikes[other][server] = matches
            elif is_same and not (server.alias_of or other.alias_of):
                site, alias = sorted((server, other), key=lambda each: each.row.id)
                self._servers.set_alias(alias, site)
                self.merge(alias)

    def _fresh_page(self, row: UrlRow | None) -> StoredPage | None:
        if row and self._context.is_reached(row) and row.state == State.FETCHED:
            return self._context.catalogue.get(row.id)
        return None

    def match_locked(self, server: Server) -> None:
        """An address that shows nothing without a login is taken for its name that asks for one too."""
        if server.is_named or server.alias_of:
            return
        for candidate in server.candidates:
            if candidate.stage is Stage.OPEN and (candidate.site.has_login or candidate.row.login_required):
                self._servers.set_alias(server, candidate)
                return

    def match_forbidden(self, server: Server) -> None:
        """An address whose robots.txt forbids its front page is taken for its name that shows just the same."""
        if server.is_named:
            return
        signs = server.row.robots, server.row.software
        met = (candidate for candidate in server.candidates if candidate.stage is Stage.OPEN)
        site = next((name for name in met if (name.row.robots, name.row.software) == signs), None)
        if site is not server.alias_of:
            self._servers.set_alias(server, site)
            self._admission.forget()

    def merge(self, alias: Server) -> None:
        """Moves an alias's queue and records to its site, so that nothing is fetched again."""
        site, context = alias.crawled_as, self._context
        self._admission.forget()
        for url_id in context.urls.on_server(alias.row.id):
            row = context.urls.get(url_id)
            if row.role == Role.ROBOTS or row.reason == Reason.ALIAS:
                continue
            old_url, new_url = row.url, site.origin + urls.split(row.url)[1]
            counterpart = context.urls.find(new_url)
            if counterpart and counterpart.target == row.id and counterpart.status in range(300, 400):
                continue  # the site serves this page under the alias alone
            if counterpart:
                if context.is_reached(row) and row.state != State.SKIPPED and row.role != Role.MEMBER:
                    referrer = context.urls.get(row.referrer) if row.referrer else None
                    self._admission.offer(new_url, Provenance(row.depth, referrer, row.role, row.request))
                context.ledger.repoint_links(row.id, counterpart.id)
                self._admission.withdraw(row, State.SKIPPED, alias_refusal(site))
            else:
                if context.is_reached(row):
                    row.pass_id = context.visit_of(site.row.id)
                    context.urls.save(row)
                context.urls.move(row, new_url, site.row.id)
                context.catalogue.move(row, old_url, context.visit_of(site.row.id), Reason.ALIAS)
        site.add_work()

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
        scopes = [self._context.gate.server_scope(each.origin, each.address) for each in (server, other)]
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
