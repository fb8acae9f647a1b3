"""From a request to the pages that it asks for.

What a query is taken to mean depends on the pages that the viewer may find, and never on a filter, so that choosing
a filter gives as many results as it promised.
"""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace

from tantivy import Query

from intranet_crawler.search import bounds, needs, ranking, spelling, variants
from intranet_crawler.search.addresses import page_at
from intranet_crawler.search.index.queries import Bounds, any_of, column, first_matches, having, marked, without
from intranet_crawler.search.index.reader import View
from intranet_crawler.search.index.schema import Mark, key_of
from intranet_crawler.search.matching import Matcher
from intranet_crawler.search.needs import Need
from intranet_crawler.search.query import ParsedQuery, parse, respelt, shortened
from intranet_crawler.search.replicas import with_replicas, with_stand_ins
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.search.sight import Sight
from intranet_crawler.search.synonyms import thesaurus_of
from intranet_crawler.search.terms import title_key

_UNWANTED_IN = {"text": 1.0, "rest": 1.0}  # what others call a page is not held against it


class Interpretation:
    def __init__(self, db: sqlite3.Connection, view: View, request: SearchRequest) -> None:
        self._db = db
        self._request = request
        self._thesaurus = thesaurus_of(request.curation.synonyms, view.state.variants)
        self.variants = variants.from_pairs(view.state.variants)
        self.sight = Sight(db, request.viewer, request.rules)
        self.matcher = Matcher(view, self.sight)
        self.corrected: str | None = None

        self._query = parse(request.query, self.variants)
        self.addressed = self._visible_pages([shortened(request.query)])
        self.pinned = self._pinned()
        # A pasted address means its page, and not the pages that share a word with it.
        self._is_forgiving = request.match == "best" and not self.addressed
        self.needs = self._needs(self._query)
        if self._is_forgiving and request.corrects and not self.pinned:
            self._correct()
        if self._is_forgiving and request.sort == "date":
            self._require_every_word()
        titles = ranking.titled(self._query, self.variants)
        self.titles = titles if self.matcher.count(titles) else None
        self.has_words = bool(self.needs) or any(not each.negated for each in self._query.filters + request.narrowing)
        filters = self._filters()
        self.bounds = self.matcher.visible & filters
        self.chosen = self._within(self.bounds, self.addressed + self.pinned)
        self.matches = self._filtered(self._matches(), filters)

    def _needs(self, query: ParsedQuery) -> list[Need]:
        if self._is_forgiving:
            return needs.any_word(query.wanted, self._thesaurus, self.matcher.is_found)
        together = needs.every_word(query.wanted, self._thesaurus)
        apart = needs.every_word_apart(query.wanted, self._thesaurus)
        return together if apart == together or self.matcher.count(self.matcher.meeting(together)) else apart

    def _correct(self) -> None:
        corrections = spelling.corrections(self._db, self.matcher, self.needs)
        text = respelt(self._request.query, corrections)
        query = parse(text, self.variants)
        if corrections and query != self._query:
            self.corrected = text
            self._query = query
            self.needs = self._needs(query)
            self.pinned = self._pinned()

    def _require_every_word(self) -> None:
        """Or the newest page with any one of them would come first."""
        if self.needs and self.matcher.count(self.matcher.meeting_all(self.needs)):
            self.needs = [replace(need, is_required=True) for need in self.needs]

    def _pinned(self) -> list[int]:
        key = title_key(self._query.text, self.variants)
        if not key or self._query.unwanted:
            return []
        pins = self._request.curation.pinned.items()
        return self._visible_pages(
            [url for query, urls in pins if title_key(query, self.variants) == key for url in urls]
        )

    def _visible_pages(self, addresses: list[str]) -> list[int]:
        pages = filter(None, (page_at(self._db, address) for address in addresses))
        return self._within(self.matcher.visible, pages)

    def _within(self, allowed: Bounds, pages: Iterable[int]) -> list[int]:
        return [page for page in pages if self.matcher.count(allowed.around(having("page", [page])))]

    def _matches(self) -> Query:
        by_words = self.matcher.meeting(self.needs) if self.needs or not self.has_words else marked(Mark.PAGE)
        if self._query.unwanted:
            unwanted = (self.matcher.with_words(phrase.words, _UNWANTED_IN) for phrase in self._query.unwanted)
            by_words = without(by_words, *unwanted)
        if not (self.titles or self.chosen):
            return by_words
        named = any_of(filter(None, [self.titles, having("page", self.chosen)]))
        # The pages that a query names nearly always have its words, and then a slower query is spared.
        if self.matcher.count(without(named, by_words)):
            return any_of([by_words, Query.const_score_query(named, 0)])
        return by_words

    def _filtered(self, matches: Query, filters: Bounds) -> Query:
        searcher = self.matcher.searcher
        if bounds.tells_folders_apart(self._query.filters + self._request.narrowing):
            filters = with_stand_ins(searcher, self.bounds, Query.all_query())
        matches = (self.matcher.searched & filters).around(matches)
        return with_replicas(searcher, matches, self.bounds) if self._request.similar_to else matches

    def _filters(self) -> Bounds:
        allowed = bounds.passing(self._query.filters, self._db)
        allowed &= bounds.passing(self._request.narrowing, self._db)
        if self._request.similar_to:
            searcher = self.matcher.searcher
            result = self.matcher.visible.around(having("url", [key_of(self._request.similar_to)]))
            allowed &= Bounds((having("group", column(searcher, "group", first_matches(searcher, result, 1))),))
        return allowed
