"""Redirects: the target is admitted like any link, at the same depth."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from intranet_crawler.access.decision import Cause
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.failures import Failures
from intranet_crawler.frontier.login_walls import ADD_A_LOGIN, LoginWalls, may_be_a_wall
from intranet_crawler.frontier.messages import AS_GET, Redirected
from intranet_crawler.frontier.server import Server
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.scope.login_urls import is_login_url
from intranet_crawler.sites import page_kinds
from intranet_crawler.sites.installed import Installed
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.urls import UrlRow, UrlTable

_PERMANENT = (301, 308)
_ROUNDS_WITH_NEW_COOKIES = 4  # each worker has its own cookies, so a gate may have to be passed more than once


@dataclass
class Redirects:
    gate: Gate
    urls: UrlTable
    catalogue: Catalogue
    servers: Servers
    admission: Admission
    walls: LoginWalls
    failures: Failures
    max_hops: int

    def take(self, row: UrlRow, server: Server, installed: Installed, outcome: Redirected) -> None:
        def is_login_page(url: str) -> bool:
            rule = installed.rule_for(url) if url.startswith(server.origin + "/") else None
            return is_login_url(url) or (rule is not None and rule.kind == "login")

        is_to_login = is_login_page(outcome.location) and not is_login_page(row.url)
        if is_to_login:  # before a permanent redirect takes its links away
            self.walls.hide(row)
        if outcome.exchange.status in _PERMANENT or not is_to_login:
            self._follow(row, outcome)
            return
        sign_on = outcome.location.partition("?")[0]
        row.target = self.admission.offer(urls.normalize(sign_on) or sign_on, Provenance(row.depth + 1, row))
        self.catalogue.ledger.note_redirect(row, needs_login=outcome.exchange.logged_in)
        self.failures.lock(row, server, f"it redirects to the sign-on page {sign_on}; {ADD_A_LOGIN}")

    def _follow(self, row: UrlRow, outcome: Redirected) -> None:
        url = urls.normalize(outcome.location) or outcome.location
        if row.hops >= self.max_hops:
            self._fail(self._chain_to(row), f"more than {row.hops} redirects in a row (REDIRECT_MAX_TIMES)")
            return
        # As a real front page is often behind a redirect, the way keeps everything that the first URL had.
        provenance = Provenance(row.depth, row, row.role, row.request, max(0, -row.priority), row.hops + 1, row.barren)
        provenance.found_by = "redirect"
        # A page that is served only under its site's other origin, such as https, must be asked for there.
        provenance.verbatim = url.startswith(urls.split(row.url)[0] + "/") or self._leads_back(url, row)
        row.target = self.admission.offer(url + _fragment_after(row, outcome), provenance)
        self.catalogue.ledger.note_redirect(row, needs_login=outcome.exchange.logged_in)
        refusal = Refusal(Reason.REDIRECT, f"HTTP {outcome.exchange.status} to {self.gate.as_kept(url)}")
        is_for_good = outcome.exchange.status in _PERMANENT and row.target != row.id
        if is_for_good and not self.catalogue.get(row.id):
            self.admission.withdraw(row, State.FETCHED, refusal)
        else:  # a record stays until the visit shows whether this was a move or an outage
            self.admission.finish(row, State.FETCHED, refusal)
        if circle := self._circle(row):
            self._go_round_again(circle, outcome)
        else:
            self.walls.notice_redirect(self._chain_from(row))

    def drop_moved_records(self, server: Server, is_believed: Callable[[UrlRow, Server], bool]) -> None:
        """A page that now redirects loses its record, unless that leads to an error or a notice."""
        rows = self.urls.redirected_records(server.row.id, server.visit)
        ends = {row.id: self._chain_from(row)[-1] for row in rows}
        # A notice often has the page that was asked for in its query.
        arrivals = Counter(end.url.partition("?")[0] for end in ends.values())
        for row in rows:
            end = ends[row.id]
            if end.state == State.QUEUED and not self.servers.by_id(end.server).is_parked:
                continue  # a slower server has yet to say where it leads
            has_moved = self._shows_the_same(row, end)
            is_error = end.state == State.QUEUED or (end.state == State.FAILED and end.status not in (404, 410))
            is_notice = arrivals[end.url.partition("?")[0]] > 1 and self._is_notice(end)
            is_doubted = not has_moved and (is_notice or not is_believed(row, server))
            # One page that leaves the scope has more likely moved than been locked.
            is_seen_wall = end.state != State.SKIPPED or end.reason == Reason.LOGIN_REQUIRED
            if may_be_a_wall(end) and not has_moved and (is_doubted or is_error or is_seen_wall):
                self._lock(row, end)
            elif is_doubted or (is_error and end.reason != Reason.SOFT_ERROR):
                continue
            elif not (is_error and self.catalogue.ledger.withhold(row.id, Cause.NOT_FOUND)):  # hidden for one visit
                self.admission.withdraw(row, State.FETCHED, Refusal(Reason.REDIRECT, row.detail or ""))

    def _is_notice(self, end: UrlRow) -> bool:
        page = self.catalogue.get(end.id)
        if page is None:
            return page_kinds.names_a_notice(end.url)
        return page_kinds.is_out_of_service(page.title, self.catalogue.content(end.id).main_text)

    def _lock(self, row: UrlRow, end: UrlRow) -> None:
        detail = f"it redirects to {end.url.partition('?')[0]}, which may be a sign-on page; {ADD_A_LOGIN}"
        self.walls.hide(row)
        self.admission.finish(row, State.SKIPPED, Refusal(Reason.LOGIN_REQUIRED, detail))

    def _leads_back(self, url: str, row: UrlRow) -> bool:
        path = urls.split(row.url)[1]
        return any(url == alias.origin + path for alias in self.servers.by_id(row.server).aliases)

    def _shows_the_same(self, row: UrlRow, end: UrlRow) -> bool:
        old, new = self.catalogue.get(row.id), self.catalogue.get(end.id)
        return bool(old and new and old.content_hash == new.content_hash)

    def _go_round_again(self, circle: list[UrlRow], outcome: Redirected) -> None:
        """A cookie gate, or a server that wants its session id in the URL, looks like a loop the first time."""
        start = circle[1] if len(circle) > 1 else circle[0]
        if start.attempts >= (_ROUNDS_WITH_NEW_COOKIES if outcome.sets_cookie else 1):
            self._fail(circle, "it redirects in a circle: " + " -> ".join(row.url for row in [*circle, circle[0]]))
            return
        start.attempts += 1
        is_respelled = len(circle) == 1 or urls.normalize(outcome.location) == start.url
        start.fetch_as = outcome.location if is_respelled and outcome.location != start.url else None
        self.admission.queue(start)

    def _circle(self, row: UrlRow) -> list[UrlRow]:
        chain = self._chain_from(row)
        return chain if self._redirects(chain[-1]) and chain[-1].target == row.id else []

    def _chain_from(self, row: UrlRow) -> list[UrlRow]:
        chain = [row]
        while self._redirects(last := chain[-1]) and last.target and all(last.target != each.id for each in chain):
            chain.append(self.urls.get(last.target))
        return chain

    def _chain_to(self, row: UrlRow) -> list[UrlRow]:
        chain = [row]
        while (last := chain[-1]).hops and last.referrer and len(chain) <= row.hops:
            previous = self.urls.get(last.referrer)
            if not self._redirects(previous):
                break
            chain.append(previous)
        return chain

    def _redirects(self, row: UrlRow) -> bool:
        return row.reason == Reason.REDIRECT and self.servers.is_reached(row)

    def _fail(self, rows: list[UrlRow], detail: str) -> None:
        self.failures.count_error(rows[0])
        for row in rows:
            self.admission.finish(row, State.FAILED, Refusal(Reason.REDIRECT_LOOP, detail))


def _fragment_after(row: UrlRow, outcome: Redirected) -> str:
    """A user's request keeps a row of its own, apart from the page at its target."""
    if row.role != Role.REQUEST or "#" not in row.url:
        return ""
    fragment = row.url[row.url.index("#") :]
    return fragment if outcome.exchange.status in (307, 308) else fragment.removesuffix(AS_GET) + AS_GET
