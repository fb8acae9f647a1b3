"""Which pages meet a query's needs, and how well by BM25."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from tantivy import Occur, Query

from intranet_crawler.search.index.queries import (
    all_of,
    any_of,
    column,
    count,
    first_matches,
    having,
    in_field,
    narrowed,
    pages_of,
    without,
)
from intranet_crawler.search.index.reader import View
from intranet_crawler.search.needs import Need
from intranet_crawler.search.query import Words
from intranet_crawler.search.replicas import with_stand_ins
from intranet_crawler.search.sight import Sight

Weights = Mapping[str, float]  # by field

# The title is in `text` as well. It comes first as the quickest field in which to find that a word exists.
EVERYWHERE = {"title": 0.2, "text": 1.0, "rest": 0.05, "link_text": 0.2}
_OTHER_FORM = 0.8  # what a synonym counts beside the word that was typed


class Matcher:
    """It knows of no words but those of the pages that the viewer may find."""

    def __init__(self, view: View, sight: Sight) -> None:
        self.searcher = view.searcher
        self.visible = sight.bounds(view.state)
        self._stale = sight.stale_entries(view.state)  # their link text does not count
        self.searched = self.visible  # the entries that hold the words of the visible pages
        if self._stale:
            # Until the index catches up, the old entry of an original that has left still speaks for its replicas.
            stand_ins = with_stand_ins(self.searcher, self.visible, self._stale)
            self.searched = sight.bounds_as_indexed() & stand_ins

    def count(self, query: Query) -> int:
        return count(self.searcher, self.searched.around(query))

    def is_found(self, words: Words) -> bool:
        return any(map(self.count, self._in_fields(words, EVERYWHERE)))

    def with_words(self, words: Words, weights: Weights = EVERYWHERE) -> Query:
        return any_of(self._in_fields(words, weights))

    def meeting(self, needs: list[Need]) -> Query:
        """The pages that meet all the required needs, or without those, any part of a need."""
        required = [(Occur.Must, self.meeting_all([need])) for need in needs if need.is_required]
        optional = [(Occur.Should, part) for need in needs if not need.is_required for part in self._parts(need)]
        return Query.boolean_query(required + optional)

    def meeting_all(self, needs: Iterable[Need], weights: Weights = EVERYWHERE) -> Query:
        return all_of(self._in_any_form(self._whole(need, weights), need, weights) for need in needs)

    def lacking(self, needs: list[Need], pages: list[int]) -> dict[int, list[str]]:
        """By page, the words that it does not have."""
        addresses = first_matches(self.searcher, having("page", pages), len(pages))
        words_at = dict(zip(*(column(self.searcher, field, addresses) for field in ("page", "words_at")), strict=True))
        among = self.searched.around(having("page", words_at.values()))

        def having_words(words: Words) -> set[int]:
            holders = set(pages_of(self.searcher, narrowed(self.with_words(words), among), len(pages)))
            return {page for page, holder in words_at.items() if holder in holders}

        lacking: dict[int, list[str]] = {page: [] for page in pages}
        for need in (need for need in needs if not need.is_required):
            in_other_forms = set().union(*map(having_words, need.other_forms))
            by_piece = list(map(having_words, need.pieces))
            for page in set(pages) - in_other_forms:
                lacking[page] += _lacking_parts(need, [page in each for each in by_piece])
        return lacking

    def _parts(self, need: Need) -> list[Query]:
        """In one flat list, which tantivy scores several times faster than a tree."""
        parts = [query for piece in need.pieces for query in self._in_fields(piece, EVERYWHERE)]
        parts += (in_field("text", character) for character in need.characters)
        return [self._in_any_form(any_of(parts), need, EVERYWHERE)] if need.other_forms else parts

    def _whole(self, need: Need, weights: Weights) -> Query:
        pieces = [self.with_words(piece, weights) for piece in need.pieces]
        if len(pieces) == 1:
            return pieces[0]
        # Wherever the words part, each character is in a pair with one of its neighbours.
        inner = [any_of(pieces[n : n + 2]) for n in range(1, len(pieces) - 2)]
        return all_of([pieces[0], *inner, pieces[-1]])

    def _in_any_form(self, as_typed: Query, need: Need, weights: Weights) -> Query:
        others = [Query.boost_query(self.with_words(form, weights), _OTHER_FORM) for form in need.other_forms]
        return Query.disjunction_max_query([as_typed, *others]) if others else as_typed

    def _in_fields(self, words: Words, weights: Weights) -> Iterator[Query]:
        for field, weight in weights.items():
            query = in_field(field, words)
            if field == "link_text" and self._stale:
                query = without(query, self._stale)
            yield Query.boost_query(query, weight)


def _lacking_parts(need: Need, has_piece: list[bool]) -> list[str]:
    if not need.is_divisible:
        return [] if all(has_piece) else [need.label]
    # Character n is in pairs n - 1 and n. One character alone is too little to speak of.
    is_covered = [any(has_piece[max(n - 1, 0) : n + 1]) for n in range(len(need.label))]
    stretches = groupby(zip(need.label, is_covered, strict=True), key=lambda each: each[1])
    parts = ["".join(character for character, _ in stretch) for covered, stretch in stretches if not covered]
    return [part for part in parts if len(part) > 1]
