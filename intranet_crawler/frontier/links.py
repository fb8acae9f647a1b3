"""Taking in a page's links: from a fresh reading, or from the store when the page has not changed."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from intranet_crawler.batches import batches
from intranet_crawler.extract.reading import Reading
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.backlog import Backlog
from intranet_crawler.frontier.messages import Follow
from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.scope.focus import Topic
from intranet_crawler.scope.gate import Gate
from intranet_crawler.states import Reason, Refusal, Role
from intranet_crawler.store.catalogue import StoredPage
from intranet_crawler.store.ledger import Ledger
from intranet_crawler.store.urls import StoredLink, UrlRow, UrlTable
from intranet_crawler.turns import LINKS_PER_TURN

MAX_SITEMAP_NESTING = 5
_LINKS_AT_ONCE = 10_000  # about half a second
_NOFOLLOW = Refusal(Reason.NOFOLLOW, "every link to it is marked nofollow, or stands on a page that is")
_NO_RULE = Refusal(Reason.NOFOLLOW, "no rule of the spider follows the links to it")
_TOO_NESTED = Refusal(Reason.DEPTH, f"sitemap indexes are followed {MAX_SITEMAP_NESTING} deep")


@dataclass
class LinkIntake:
    gate: Gate
    urls: UrlTable
    ledger: Ledger
    admission: Admission
    backlog: Backlog
    topic: Topic | None

    def take(self, row: UrlRow, reading: Reading | None, follows: list[Follow], *, novel: bool, score: float) -> bool:
        """Stores the links, and offers those that the spider asked for. True if the stored links may have changed."""
        links: dict[int, StoredLink] = {}
        offering = self._offer(row, reading, follows, 0 if novel else row.barren + 1, score, links)
        if reading and len(reading.links) > _LINKS_AT_ONCE:
            self.backlog.add(self._then_store(offering, row, links))
            return True
        deque(offering, maxlen=0)
        return self.ledger.set_links(row.id, list(links.values()))

    def take_stored(self, row: UrlRow, page: StoredPage) -> None:
        targets = self.urls.link_targets(row.id)
        if not self.topic:
            targets = self.admission.not_reached_within(targets, row.depth + 1)
        if targets:
            targets = self.admission.keep_out(targets, row)
        links = self.urls.links_with_urls(row.id, targets) if targets else []
        offering = self._offer_again(row, page, links)
        if len(links) > _LINKS_AT_ONCE:
            self.backlog.add(offering)
        else:
            deque(offering, maxlen=0)

    def _offer(
        self,
        row: UrlRow,
        reading: Reading | None,
        follows: list[Follow],
        barren: int,
        score: float,
        links: dict[int, StoredLink],
    ) -> Iterator[None]:
        """Fills `links`."""
        admission = self.admission
        depth = row.depth + 1
        asked = {follow.url: follow for follow in follows}
        for batch in batches(reading.links if reading else [], LINKS_PER_TURN):
            for link, target in zip(batch, self._reached([link.url for link in batch], depth), strict=True):
                follow = asked.pop(link.url, None)
                if target is None or link.hazard:
                    if follow or (link.follow and admission.seen_among([link.url])):
                        provenance = self._provenance(row, follow or Follow(link.url), link.text, barren, score)
                    else:
                        why_not = _NO_RULE if link.follow else self._bar(link.url, link.hazard)
                        provenance = Provenance(depth, row, barred=why_not)
                    target = admission.offer(link.url, provenance)
                if target not in links:
                    links[target] = target, link.text, link.follow, link.hazard
            yield
        for follow in asked.values():
            admission.offer(follow.url, self._provenance(row, follow, "", barren, score))
        if reading and reading.is_sitemap:
            barred = _TOO_NESTED if row.hops >= MAX_SITEMAP_NESTING else None
            for url in reading.sitemaps:
                admission.offer(url, Provenance(row.depth, row, Role.SITEMAP, hops=row.hops + 1, barred=barred))

    def _then_store(self, offering: Iterator[None], row: UrlRow, links: dict[int, StoredLink]) -> Iterator[None]:
        yield from offering
        self.ledger.set_links(row.id, list(links.values()))

    def _offer_again(
        self, row: UrlRow, page: StoredPage, links: list[tuple[str, str, bool, str | None]]
    ) -> Iterator[None]:
        depth = row.depth + 1
        barren = 0 if page.novel else row.barren + 1
        for batch in batches(links, LINKS_PER_TURN):
            for url, text, follow, hazard in batch:
                if follow:
                    self.admission.offer(url, self._provenance(row, Follow(url), text, barren, page.score or 0))
                else:
                    self.admission.offer(url, Provenance(depth, row, barred=self._bar(url, hazard)))
            yield

    def _reached(self, urls: list[str], depth: int) -> list[int | None]:
        """In a focused crawl, any further link may move a URL forward."""
        return [None] * len(urls) if self.topic else self.admission.reached_within(urls, depth)

    def _bar(self, url: str, hazard: str | None) -> Refusal:
        if hazard is None:
            return _NOFOLLOW
        if hazard in (Hazard.METHOD, Hazard.CONFIRMATION, Hazard.BUTTON):
            return Hazard(hazard).refusal()
        gate = self.gate
        return gate.refuse_action(url) or gate.refuse_action(url, under_login=True) or Hazard(hazard).refusal(url)

    def _provenance(self, row: UrlRow, follow: Follow, text: str, barren: int, score: float) -> Provenance:
        bonus = round(1000 * self.topic.link_score(follow.url, text, score)) if self.topic else 0
        return Provenance(row.depth + 1, row, follow.role, follow.request, bonus + follow.priority, barren=barren)
