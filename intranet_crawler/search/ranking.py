"""One score from several kinds of evidence. Every page that matches is scored."""

from tantivy import Query, Searcher

from intranet_crawler.search import matching
from intranet_crawler.search.index.schema import as_typed, key_of
from intranet_crawler.search.matching import any_of, having, narrowed, without
from intranet_crawler.search.query import ParsedQuery
from intranet_crawler.search.terms import title_key
from intranet_crawler.search.variants import Variants

# What the best page by each kind of evidence gains. Together the first three stay below a title.
TEXT = 1.0
NAMES = 1.0  # what a page is called, by itself and by the links to it
SHORT_TITLE = 1.5  # the query is the title, less the site's name after it
TITLE = 4.0

TEXT_WEIGHTS = {"title": 3.0, "headings": 1.0, "main": 1.0, "rest": 0.05}
_NAME_WEIGHTS = {"title": 3.0, "link_text": 1.0}
_TITLE_ALONE = {"title": _NAME_WEIGHTS["title"]}


class Ranking:
    """`allowed` is what the viewer and the filters let through. The link text of `withdrawn` does not count."""

    def __init__(self, searcher: Searcher, query: ParsedQuery, allowed: Query, withdrawn: Query) -> None:
        self._searcher = searcher
        self._query = query
        self._allowed = allowed
        self._withdrawn = withdrawn
        self._unwanted = [matching.in_a_row(phrase.words, TEXT_WEIGHTS) for phrase in query.unwanted]

    def by_filters(self) -> list[Query]:
        return [Query.const_score_query(without(self._allowed, self._unwanted), TEXT)]

    def by_words(self, *, loosely: bool) -> list[Query]:
        """Empty if no page has the words."""

        def with_words(weights: matching.Weights) -> Query:
            return matching.with_words(self._query.wanted, weights, loosely=loosely)

        names = any_of(
            [without(with_words(_NAME_WEIGHTS), [self._withdrawn]), narrowed(with_words(_TITLE_ALONE), self._withdrawn)]
        )
        return [*self._scaled(with_words(TEXT_WEIGHTS), TEXT), *self._scaled(names, NAMES)]

    def by_title(self, variants: Variants) -> list[Query]:
        key = title_key(self._query.text, variants)
        if not key:
            return []
        to_the_letter = _gaining("exact_title", as_typed(self._query.text), TITLE)
        if self._unwanted:
            # "tar -x explained" finds the page of that title, yet "club -parking" must not find "Club parking".
            return [to_the_letter]
        return [_gaining("short_title_key", key, SHORT_TITLE), _gaining("title_key", key, TITLE), to_the_letter]

    def combined(self, evidence: list[Query]) -> Query:
        return narrowed(any_of(evidence), self._allowed)

    def _scaled(self, query: Query, gain: float) -> list[Query]:
        """BM25 has no fixed scale, so each kind of evidence is scaled to its best."""
        query = without(query, self._unwanted)
        best = self._searcher.search(narrowed(query, self._allowed), 1, count=False).hits
        return [Query.boost_query(query, gain / score) for score, _ in best]


def _gaining(field: str, title: str, gain: float) -> Query:
    return Query.const_score_query(having(field, [key_of(title)]), gain)
