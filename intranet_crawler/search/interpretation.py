"""From a request to the pages that it asks for.

What a query is taken to mean depends on the pages that the viewer may find, and never on a filter, so that choosing
a filter gives as many results as it promised.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from msgspec import structs

from intranet_crawler.search import filters, ranking, spelling, variants
from intranet_crawler.search.clauses import EVERYTHING, Bounds, Clause, ConstantScore, any_of, having, narrowed, without
from intranet_crawler.search.engine import Corpus, Engine, Pages, TooManyClausesError, Vectors
from intranet_crawler.search.fields import key_of
from intranet_crawler.search.matching import Weights, with_every_term, with_terms, with_words
from intranet_crawler.search.query import ParsedQuery, parse, respelt, shortened, urls_meant_by
from intranet_crawler.search.query_terms import QueryTerm, TermMaker
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.search.synonyms import thesaurus_of
from intranet_crawler.search.terms import title_key
from intranet_crawler.search.vocabulary import Vocabulary

T = TypeVar("T")

_UNWANTED_IN: Weights = {"text": 1.0, "menus": 1.0}  # what others call a page is not held against it
_NEAREST = 1000  # pages, among which the related ones that pass the filters are looked for
_USUALLY_ENOUGH = 100  # of those
_MOST_RELATED = 30  # results that are found by their meaning
_LEAST_RELATED = 0.3  # of the nearest one's similarity


def page_at(pages: Pages, address: str) -> int | None:
    """The page that an address names, as someone would paste it."""
    return next(filter(None, map(pages.page_at, urls_meant_by(address))), None)


def as_far_as_it_fits(answer: Callable[[SearchRequest], T], request: SearchRequest) -> tuple[T, str]:
    """The answer, and the part of the query that counted. A search server has its own limit, which words don't show."""
    query = shortened(request.query)
    while True:
        try:
            return answer(structs.replace(request, query=query)), query
        except TooManyClausesError:
            if not query:
                raise
            query = shortened(query, len(query) * 2 // 3)


def _related(engine: Engine, nearest: list[int], allowed: Clause, similarities: ranking.Similarities) -> list[int]:
    """The first of `nearest` that are allowed. Copies fold into one result, so they take one place."""
    for limit in (_USUALLY_ENOUGH, _NEAREST):
        group_of = dict(engine.best(narrowed(having("page", nearest[:limit]), allowed), limit).keys())
        pages = [page for page in nearest if page in group_of]
        groups = list(dict.fromkeys(group_of[page] for page in pages))
        if len(groups) >= _MOST_RELATED or len(nearest) <= limit:
            break
    scores = similarities([page for page in pages if group_of[page] in groups[:_MOST_RELATED]])
    floor = _LEAST_RELATED * max((each.score for each in scores.values()), default=0)
    return [page for page in pages if page in scores and scores[page].score >= floor]


class Interpretation:
    def __init__(self, corpus: Corpus, request: SearchRequest) -> None:
        self._engine = corpus.engine
        self._pages = corpus.pages
        self._request = request
        self._vocabulary = Vocabulary(corpus.engine)
        thesaurus = thesaurus_of(request.curation.synonyms, corpus.engine.variants)
        self._term_maker = TermMaker(self._vocabulary, thesaurus, corpus.engine.variants)
        self.variants = variants.from_pairs(corpus.engine.variants)
        self.corrected: str | None = None
        self.suggested: str | None = None
        self.needs_every_word = False

        self.query = parse(request.query, self.variants)
        addressed = self._pages_at([shortened(request.query)])
        self.pinned = self._pinned()
        # A pasted address means its page, and not the pages that share a word with it.
        self._is_forgiving = request.match == "best" and not addressed
        self.terms = self._terms(self.query)
        if self._is_forgiving and request.corrects and not self.pinned:
            self._correct()
        if self._is_forgiving and request.sort == "date":
            self._require_every_word()
        titles = ranking.titled(self.query, self.variants)
        self.titles = titles if self._engine.count(titles) else None
        self.has_words = bool(self.terms) or any(not each.negated for each in self.query.filters + request.narrowing)

        bounds = self._bounds = self._filters()
        self.chosen = self._within(bounds, addressed + self.pinned)
        self.word_matches = bounds.around(self._word_matches(self.terms))
        self.related: list[int] = []  # the pages that are near in meaning, whether or not they have the words
        self.similarities: ranking.Similarities | None = None
        if corpus.vectors and self._asks_for_meaning():
            self._add_meaning(corpus.vectors, bounds)
        self.matches = self.word_matches
        self.leaves_out_related = False
        related = bounds.around(having("page", self.related))
        if self.related and request.sort == "date":  # or a loosely related page would come first
            self.leaves_out_related = bool(self._engine.count(without(related, self.word_matches)))
            self.related, self.similarities = [], None
        elif self.related:
            self.matches = any_of([self.word_matches, ConstantScore(related, 0)])

    def finds_a_word(self) -> bool:
        """Some page has nearly any one character of a CJK word, so those do not count."""
        terms = [replace(term, is_mistyped=False) for term in self.terms]
        return bool(self._engine.count(self._bounds.around(self._word_matches(terms))))

    def _terms(self, query: ParsedQuery) -> list[QueryTerm]:
        if self._is_forgiving:
            return self._term_maker.any_word(query.wanted)
        together = self._term_maker.every_word(query.wanted)
        apart = self._term_maker.every_word_apart(query.wanted)
        return together if apart == together or self._engine.count(with_terms(together)) else apart

    def _correct(self) -> None:
        corrections, suggestions = spelling.spellings(self._engine, self._vocabulary, self.terms)
        if suggestions:
            self.suggested = respelt(self._request.query, corrections | suggestions)
        text = respelt(self._request.query, corrections)
        query = parse(text, self.variants)
        if corrections and query != self.query:
            self.corrected = text
            self.query = query
            self.terms = self._terms(query)
            self.pinned = self._pinned()

    def _require_every_word(self) -> None:
        """Or the newest page with any one of them would come first."""
        if 0 < self._engine.count(with_every_term(self.terms)) < self._engine.count(with_terms(self.terms)):
            self.needs_every_word = True
            self.terms = [replace(term, is_required=True) for term in self.terms]

    def _asks_for_meaning(self) -> bool:
        """Quotes ask for those very words."""
        return self._is_forgiving and bool(self.terms) and not any(phrase.quoted for phrase in self.query.wanted)

    def _add_meaning(self, vectors: Vectors, bounds: Bounds) -> None:
        text = self.query.text
        if self.query.unwanted:  # a model knows no minus
            text = " ".join(phrase.typed for phrase in self.query.wanted)
        nearest = vectors.nearest(text, _NEAREST)
        if not nearest:
            return
        self.similarities = partial(vectors.similarities, text)
        wanted = self._less_unwanted(EVERYTHING)
        typed_filters = filters.passing(self.query.filters, self._pages)
        self.related = _related(self._engine, nearest, typed_filters.around(wanted), self.similarities)
        # A filter that was offered keeps to the pages that were counted for it. Any other may look further.
        if self._request.narrowing:
            was_offered = self._engine.count(any_of([self.word_matches, bounds.around(having("page", self.related))]))
            if not was_offered:
                self.related = _related(self._engine, nearest, bounds.around(wanted), self.similarities)

    def _pinned(self) -> list[int]:
        key = title_key(self.query.text, self.variants)
        if not key or self.query.unwanted:
            return []
        pins = self._request.curation.pinned.items()
        return self._pages_at([url for query, urls in pins if title_key(query, self.variants) == key for url in urls])

    def _pages_at(self, addresses: list[str]) -> list[int]:
        return self._within(Bounds(), filter(None, (page_at(self._pages, address) for address in addresses)))

    def _within(self, bounds: Bounds, pages: Iterable[int]) -> list[int]:
        return [page for page in pages if self._engine.count(bounds.around(having("page", [page])))]

    def _word_matches(self, terms: list[QueryTerm]) -> Clause:
        is_filter_alone = self.has_words and not terms
        by_words = self._less_unwanted(EVERYTHING if is_filter_alone else with_terms(terms))
        if not (self.titles or self.chosen):
            return by_words
        named = any_of(filter(None, [self.titles, having("page", self.chosen)]))
        # The pages that a query names nearly always have its words, and then a slower query is spared.
        if self._engine.count(without(named, by_words)):
            return any_of([by_words, ConstantScore(named, 0)])
        return by_words

    def _less_unwanted(self, clause: Clause) -> Clause:
        return without(clause, *(with_words(phrase.words, _UNWANTED_IN) for phrase in self.query.unwanted))

    def _filters(self) -> Bounds:
        bounds = filters.passing(self.query.filters, self._pages)
        bounds &= filters.passing(self._request.narrowing, self._pages)
        if self._request.similar_to:
            result = self._engine.best(having("url", [key_of(self._request.similar_to)]), 1)
            bounds &= Bounds((having("group", (entry.group for entry in result)),))
        return bounds
