"""What a whole site says at once is an outage, until later visits confirm it.

An answer that would delete or overwrite a record is believed once the site has shown a sign of life in this visit.
Until then the URL ends as `outage` and its record stays. Whatever may hide a page still hides it at once.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from intranet_crawler import clock
from intranet_crawler.access.decision import Cause
from intranet_crawler.extract.reading import Reading
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.login_walls import may_lead_to_a_login
from intranet_crawler.frontier.messages import Answered, Outcome, Read, Refused, Unchanged
from intranet_crawler.frontier.server import Server
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, Refusal, Role
from intranet_crawler.store.catalogue import StoredPage
from intranet_crawler.store.passes import DAY
from intranet_crawler.store.urls import UrlRow

_FEWEST_PAGES = 3  # below this, a site's word on all its pages is a word on each
_VISITS_DOUBTED = 2  # the next one is believed; under `watch`, only once a day has passed too
_FIRST_ALLOWANCE = 5  # losses in a row after which the site has to show life again
_DIFFERENT_PAGES = 3  # so many different new texts are no notice
_NOTICE_CHARS = 2000
_TEXTS_KEPT = 100


@dataclass
class _Watch:
    """One server, in one visit."""

    is_trusted: bool
    is_alive: bool = False
    losses: int = 0
    allowance: int = _FIRST_ALLOWANCE
    witness: int | None = None  # a page that has shown life, and can be asked again
    texts: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # the URLs that gave each new text


class Outages:
    def __init__(self, context: Context, admission: Admission) -> None:
        self._context = context
        self._admission = admission
        self._watches: dict[Server, _Watch] = {}

    def is_in_doubt(self, server: Server) -> bool:
        watch = self._watch(server)
        return not (watch.is_trusted or watch.is_alive)

    def screen(self, row: UrlRow, server: Server, outcome: Outcome) -> Outcome:
        """The outcome, or in its place one that keeps the record."""
        watch = self._watch(server)
        if watch.is_trusted or row.role != Role.PAGE:
            return outcome
        if isinstance(outcome, Unchanged):
            self._see_life(row, server, watch)
            return outcome
        old = self._context.catalogue.get(row.id)
        loss = None
        match outcome:
            case Answered() if old and outcome.exchange.status in (404, 410):
                loss = f"HTTP {outcome.exchange.status}"
            case Refused(refusal) if old and refusal.reason == Reason.NOINDEX:
                loss = "noindex"
            case Read(reading) if not reading.asks_password:
                loss = self._judge_page(row, server, watch, old, reading)
        if loss is None or self._is_believed(watch):
            return outcome

        if cause := _cause_to_hide(outcome):
            self._context.ledger.withhold(row.id, cause)
        if isinstance(outcome, Read):  # a site that has been rebuilt shows life on its new pages
            for follow in outcome.follows:
                self._admission.offer(follow.url, Provenance(row.depth + 1, row, follow.role, follow.request))
        server.doubt(f"its pages all answer with {loss}")
        detail = f"it answers with {loss}, as all its site seems to; its record stays until later visits confirm that"
        return Refused(Refusal(Reason.OUTAGE, detail), exchange=outcome.exchange)

    def reconsider(self, server: Server) -> bool:
        """Nothing more is queued. A few losses among many failures are no outage, and are asked for again."""
        if not self.is_in_doubt(server):
            return False
        held = [row for row in self._held(server) if self._context.catalogue.get(row.id)]
        if not held or len(held) >= _FEWEST_PAGES:
            return False
        self._watch(server).is_trusted = True
        self._release(server)
        return True

    def end_visit(self, server: Server) -> None:
        watch = self._watches.pop(server, None)
        if self._held(server):
            server.count_outage()
        elif watch and (watch.is_alive or watch.is_trusted):
            server.end_outage()

    def _watch(self, server: Server) -> _Watch:
        if server not in self._watches:
            row = server.row
            has_lasted = not self._context.config.watch or clock.now() - (row.outage_since or 0) >= DAY
            is_confirmed = row.outage_visits >= _VISITS_DOUBTED and has_lasted
            self._watches[server] = _Watch(is_confirmed or self._context.catalogue.count(row.id) < _FEWEST_PAGES)
        return self._watches[server]

    def _judge_page(
        self, row: UrlRow, server: Server, watch: _Watch, old: StoredPage | None, reading: Reading
    ) -> str | None:
        """What stands in the page's place, if that may be so."""
        if reading.noindex:
            return "noindex" if old else None
        notice = f"one page, {reading.title[:60]!r}"
        text = _text_key(reading, row.url)
        is_changed = old is None or old.content_hash != reading.content_hash
        if is_changed and (text in watch.texts or len(watch.texts) < _TEXTS_KEPT):
            watch.texts[text].add(row.id)
        if len(watch.texts.get(text, ())) > 1:
            return notice if old or not watch.is_alive else None

        is_recognised = old is not None and (not is_changed or self._resembles(row, old, reading))
        if is_recognised or len(watch.texts) >= _DIFFERENT_PAGES:
            self._see_life(row, server, watch)
        return notice if old and not watch.is_alive else None

    def _resembles(self, row: UrlRow, old: StoredPage, reading: Reading) -> bool:
        return old.title == reading.title and 2 * len(reading.links) >= len(self._context.urls.links_from(row.id))

    def _see_life(self, row: UrlRow, server: Server, watch: _Watch) -> None:
        watch.losses = 0
        watch.witness = watch.witness or row.id
        if not watch.is_alive:
            watch.is_alive = True
            self._release(server)

    def _is_believed(self, watch: _Watch) -> bool:
        """An outage can begin in the middle of a visit. The witness tells it from a folder that was deleted."""
        watch.losses += 1
        if watch.is_alive and watch.witness and watch.losses > watch.allowance:
            watch.is_alive = False
            watch.allowance *= 4
            self._admission.queue(self._context.urls.get(watch.witness))
        return watch.is_alive

    def _held(self, server: Server) -> list[UrlRow]:
        return self._context.urls.with_reason(server.row.id, self._context.visit_of(server.row.id), Reason.OUTAGE)

    def _release(self, server: Server) -> None:
        for row in self._held(server):
            self._admission.queue(row)
        server.doubt(None)


def _cause_to_hide(outcome: Outcome) -> Cause | None:
    match outcome:
        case Read(reading) if may_lead_to_a_login(reading):
            return Cause.REFUSED
        case Read(reading) if reading.noindex:
            return Cause.NOINDEX
        case Refused(refusal) if refusal.reason == Reason.NOINDEX:
            return Cause.NOINDEX
    return None


def _text_key(reading: Reading, url: str) -> int:
    """The same for every copy of a notice, though it tells the time or quotes the URL."""
    text = f"{reading.title}\n{reading.text[:_NOTICE_CHARS]}"
    path = urls.split(url)[1]
    return hash(re.sub(r"[\d/]+", "", text.replace(path, "") if path != "/" else text))
