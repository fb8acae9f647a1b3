"""What was passed over, and is asked for all the same before a visit ends."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from intranet_crawler.sites.answers import Answer
from intranet_crawler.sites.budgets import Budgets
from intranet_crawler.sites.evidence import OpenLink, SiteStore, Url
from intranet_crawler.sites.novelty import tokens_of
from intranet_crawler.sites.url_forms import UrlForms, UrlKind
from intranet_crawler.sites.url_patterns import is_hash
from intranet_crawler.states import Reason
from intranet_crawler.text.figures import has_words, without_clocks

_VISITS_IN_A_ROUND = 23  # a prime, since a site's visits need not have consecutive numbers
_REQUESTS_PER_PAGE = 3  # a visit that has cost less has requests to spare
_MOST_SPARE_REQUESTS = 1000


class LastRequests:
    """For one server, in one visit."""

    def __init__(self, store: SiteStore, budgets: Budgets, forms: UrlForms) -> None:
        self.may_have_more = True
        self._store = store
        self._budgets = budgets
        self._forms = forms
        self._wanted: set[int] = set()
        self._spare = _MOST_SPARE_REQUESTS
        self._copies: dict[int, tuple[str, bool]] = {}

    def __contains__(self, url: Url) -> bool:
        return url.id in self._wanted

    def note_copy(self, answer: Answer) -> None:
        """For one that got no record. A page that has moved passes for a copy until its old URL is found dead."""
        self._copies[answer.url.id] = answer.page.content_hash, answer.needs_login

    def take(self, server: int, visit: int) -> list[int]:
        wanted: set[int] = set()
        if self.may_have_more:
            wanted = set(self._named_links(server, visit)) - self._wanted
            wanted = wanted or set(self._tabs(server, visit)) - self._wanted
        self.may_have_more = bool(wanted)
        wanted.update(self._orphaned_copies())
        self._wanted |= wanted
        return sorted(wanted)

    def _named_links(self, server: int, visit: int) -> Iterator[int]:
        for source, links in groupby(self._store.open_links(server, visit), attrgetter("source")):
            main_text = self._store.content(source).main_text if self._store.record(source) else None
            yield from (link.target for link in links if _is_worth_a_try(link, main_text))

    def _tabs(self, server: int, visit: int) -> Iterator[int]:
        """One page in many may fill a tab that is empty elsewhere. Each has its turn, and a new one comes sooner."""
        families = list(self._budgets.mostly_empty)
        if not families:
            return
        pages, requests = self._store.totals(server, visit)
        self._spare = min(self._spare, _REQUESTS_PER_PAGE * pages - requests)
        for url in self._store.passed_over(server, visit, families):
            is_due = (url.id + visit) % _VISITS_IN_A_ROUND == 0
            is_early = url.status is None and self._spare > 0
            page = self._store.record(url.referrer) if url.referrer and (is_due or is_early) else None
            # Under a login, a link that gives its page back may have acted on it.
            if page is None or (page.needs_login and not is_due):
                continue
            form = self._forms.of(url.url, page.id)
            if form.kind is UrlKind.VIEW and form.base:
                self._spare -= 1
                yield url.id

    def _orphaned_copies(self) -> Iterator[int]:
        for url_id, (content_hash, needs_login) in list(self._copies.items()):
            if not self._store.has_copy(url_id, content_hash, needs_login=needs_login):
                del self._copies[url_id]
                yield url_id


def _is_worth_a_try(link: OpenLink, main_text: str | None) -> bool:
    """`main_text` is that of the linking page, or None for one without a record, such as a sitemap."""
    if link.reason == Reason.TRAP or (main_text is None and not link.label):
        return link.is_on_news
    if main_text is not None and link.label not in main_text:
        return False
    if link.reason == Reason.UNCHECKED:  # a dead link leads nowhere, so only a calendar's days are too many to try
        return link.is_on_news or has_words(link.label)
    is_a_hash_or_time = all(map(is_hash, tokens_of(without_clocks(link.label))))
    return link.is_on_news and not (is_a_hash_or_time or link.is_stock_label)
