"""The order of the matches. BM25 scores every one, and finer evidence and meaning then reorder the best."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from itertools import islice, pairwise

from intranet_crawler.search import stop_words
from intranet_crawler.search.blending import blended
from intranet_crawler.search.clauses import (
    NOTHING,
    Boost,
    Clause,
    ConstantScore,
    Text,
    any_of,
    having,
    narrowed,
    without,
)
from intranet_crawler.search.engine import Engine, Scores, Similarity
from intranet_crawler.search.fields import KeyField, as_typed, key_of
from intranet_crawler.search.matching import Weights, pieces_on_page, with_every_term
from intranet_crawler.search.query import ParsedQuery
from intranet_crawler.search.query_terms import QueryTerm
from intranet_crawler.search.terms import CJK_RUN, title_key
from intranet_crawler.search.variants import Variants

# The best page by its words scores 1. These are gained on top of that, and together stay below a title.
EVERY_WORD = 0.1
NAMES = 0.6  # every word is in what the page is called, by itself or by the links to it
SHORT_TITLE = 1.5  # the query is a file's name, or the title less the site's name after it
TITLE = 4.0

# What these add to BM25, where a word of the query weighs 1.
_NEIGHBOURS = 0.2  # two words of the query that stand close on the page too
_CHARACTER = 1.0  # of a CJK run
_MIXED_WORD = 1.0  # a letter or a number right beside a CJK character, as in B超 and 3楼

# The share of its BM25 score that a page loses if it has "account" for "accounting". It is far less in a long query.
_STEM_ONLY = 0.7

_NEAR = 2  # words between neighbours
_NAME_WEIGHTS: Weights = {"title": 3.0, "anchor_text": 1.0}
_REORDERED = 100  # pages
_MOST_CLUES = 40  # a pasted paragraph is found by its words alone

ByPage = dict[int, float]
Similarities = Callable[[Collection[int]], Mapping[int, Similarity]]


def titled(query: ParsedQuery, variants: Variants) -> Clause:
    """The pages that the query names, each with its gain."""
    key = title_key(query.text, variants)
    if not key:
        return NOTHING
    to_the_letter = _gaining("exact_title", as_typed(query.text), TITLE)
    if query.unwanted:
        # "tar -x explained" finds the page of that title, yet "club -parking" must not find "Club parking".
        return to_the_letter
    return any_of([_gaining("short_title_key", key, SHORT_TITLE), _gaining("title_key", key, TITLE), to_the_letter])


def _gaining(field: KeyField, title: str, gain: float) -> Clause:
    return ConstantScore(having(field, [key_of(title)]), gain)


class Ranking:
    def __init__(
        self,
        engine: Engine,
        terms: list[QueryTerm],
        titles: Clause | None,
        related: list[int],
        similarities: Similarities | None,
    ) -> None:
        self._engine = engine
        self._terms = terms
        self._titles = titles
        self._related = related
        self._similarities = similarities
        stemmed = (word for term in terms for word in term.words if word.isalpha() and not CJK_RUN.match(word))
        self._stemmed_words = list(islice(stemmed, _MOST_CLUES))

    def best(self, matches: Clause, limit: int) -> Scores:
        """The best first. A higher `limit` only adds pages at the end."""
        by_bm25 = self._engine.best(matches, max(limit, _REORDERED))
        candidates = dict(islice(by_bm25.items(), _REORDERED))
        if len(candidates) == _REORDERED and len(self._stemmed_words) == 1:
            candidates |= self._crowded_out(matches, candidates)
        if self._titles:
            candidates |= self._engine.best(narrowed(matches, self._titles), _REORDERED)
        if self._related:
            candidates |= self._engine.best(narrowed(matches, having("page", self._related)), len(self._related))
        if not candidates:
            return {}
        scores = self._rescored({entry.page: score for entry, score in candidates.items()})
        ranked = {entry: scores[entry.page] for entry in sorted(candidates, key=lambda each: -scores[each.page])}
        rest = {entry: score for entry, score in by_bm25.items() if entry not in ranked}
        scale = min(scores.values()) / (max(rest.values(), default=0) or 1)
        return ranked | {entry: score * scale for entry, score in rest.items()}

    def _crowded_out(self, matches: Clause, candidates: Scores) -> Scores:
        """The pages with the very word, where those that share its stem have taken most places."""
        very_word = Text("spelt", tuple(self._stemmed_words))
        (with_it,) = self._engine.scores([very_word], [entry.page for entry in candidates])
        return self._engine.best(narrowed(matches, very_word), _REORDERED) if len(with_it) < _REORDERED // 2 else {}

    def _rescored(self, bm25: ByPage) -> ByPage:
        has_several_words = len(self._terms) > 1 or any(term.is_divisible for term in self._terms)
        evidence = [
            self._titles or NOTHING,
            with_every_term(self._terms, _NAME_WEIGHTS),
            with_every_term(self._terms, {"text": 1}) if has_several_words else NOTHING,
            *self._clues(),
        ]
        titles, names, every_word, *clues = self._engine.scores(evidence, bm25)
        by_text = self._less_for_stems(_scaled(_sum(bm25, *clues), 1))
        scores = _sum(by_text, _scaled(names, NAMES), dict.fromkeys(every_word, EVERY_WORD))
        if self._similarities:
            best = max(scores, key=scores.__getitem__)
            has_piece = pieces_on_page(self._engine, self._terms, best)
            scores = blended(_scaled(scores, 1), self._similarities(scores), has_piece)
        return _sum(scores, titles)

    def _less_for_stems(self, scores: ByPage) -> ByPage:
        """In a sentence the form of a word says little, since the other words tell what is meant."""
        words = self._stemmed_words
        stem_only = [without(Text("text", (word,)), Text("spelt", (word,))) for word in words]
        lacking = Counter(page for pages in self._engine.scores(stem_only, scores) for page in pages)
        loss = _STEM_ONLY / max(len(words), len(self._terms), 1) ** 2
        return {page: score * (1 - loss * lacking[page]) for page, score in scores.items()}

    def _clues(self) -> list[Clause]:
        clues: list[Clause] = []
        for first, second in pairwise(self._terms):
            if mixed := _mixed_word(first, second):
                clues.append(Boost(mixed, _MIXED_WORD))
            elif not (first.is_divisible or second.is_divisible):
                clues.append(Boost(Text("text", first.words + second.words, _NEAR), _NEIGHBOURS))
        optional = [term for term in self._terms if not (term.is_required or term.is_mistyped)]
        runs = [term.words[0] for term in optional if CJK_RUN.match(term.words[0])]
        for character in dict.fromkeys("".join(runs)):
            if character not in stop_words.CHINESE_PARTICLES:
                clues.append(Boost(Text("text", (character,)), _CHARACTER))
        return clues[:_MOST_CLUES]


def _mixed_word(first: QueryTerm, second: QueryTerm) -> Clause | None:
    before, after = first.words[-1], second.words[0]
    if CJK_RUN.match(before) and not CJK_RUN.match(after):
        return Text("text", (before[-1], after))
    if CJK_RUN.match(after) and not CJK_RUN.match(before):
        in_han = (Text("text", form) for form in first.respellings if CJK_RUN.match(form[0]))
        return any_of([Text("text", (before, after[0])), *in_han])
    return None


def _sum(*evidence: ByPage) -> ByPage:
    totals: ByPage = {}
    for scores in evidence:
        for page, score in scores.items():
            totals[page] = totals.get(page, 0) + score
    return totals


def _scaled(scores: ByPage, gain: float) -> ByPage:
    """BM25 has no fixed scale, so each kind of evidence is scaled to its best."""
    best = max(scores.values(), default=0) or 1
    return {page: gain * score / best for page, score in scores.items()}
