"""The order of the matches. BM25 scores every one, and finer evidence then reorders the best."""

from collections import defaultdict
from itertools import islice, pairwise
from operator import itemgetter

from tantivy import Query

from intranet_crawler.search import stop_words
from intranet_crawler.search.index.queries import Entry, Scores, any_of, having, in_field, narrowed, scores
from intranet_crawler.search.index.schema import as_typed, key_of
from intranet_crawler.search.matching import Matcher
from intranet_crawler.search.needs import Need
from intranet_crawler.search.query import ParsedQuery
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

_NEAR = 2  # words between neighbours
_NAME_WEIGHTS = {"title": 3.0, "link_text": 1.0}
_REORDERED = 100  # pages
_MOST_CLUES = 40  # a pasted paragraph is found by its words alone


def titled(query: ParsedQuery, variants: Variants) -> Query:
    """The pages that the query names, each with its gain."""
    key = title_key(query.text, variants)
    if not key:
        return Query.empty_query()
    to_the_letter = _gaining("exact_title", as_typed(query.text), TITLE)
    if query.unwanted:
        # "tar -x explained" finds the page of that title, yet "club -parking" must not find "Club parking".
        return to_the_letter
    return any_of([_gaining("short_title_key", key, SHORT_TITLE), _gaining("title_key", key, TITLE), to_the_letter])


def _gaining(field: str, title: str, gain: float) -> Query:
    return Query.const_score_query(having(field, [key_of(title)]), gain)


class Ranking:
    def __init__(self, matcher: Matcher, needs: list[Need], titles: Query | None) -> None:
        self._matcher = matcher
        self._searcher = matcher.searcher
        self._needs = needs
        self._titles = titles

    def best(self, matches: Query, limit: int) -> Scores:
        """The best first. A higher `limit` only adds pages at the end."""
        by_words = scores(self._searcher, matches, max(limit, _REORDERED))
        named = scores(self._searcher, narrowed(matches, self._titles), _REORDERED) if self._titles else {}
        best = dict(islice(by_words.items(), _REORDERED)) | named
        among = having("page", (entry.page for entry in best))

        def evidence(query: Query) -> Scores:
            return scores(self._searcher, narrowed(query, among), len(best)) if best else {}

        by_words = _scaled(_sum([by_words | named, *map(evidence, self._clues())]), 1)
        gains = [evidence(self._titles)] if self._titles else []
        if self._needs:
            gains.append(_scaled(evidence(self._matcher.meeting_all(self._needs, _NAME_WEIGHTS)), NAMES))
        if len(self._needs) > 1 or any(need.is_divisible for need in self._needs):
            gains.append(dict.fromkeys(evidence(self._matcher.meeting_all(self._needs, {"text": 1})), EVERY_WORD))
        return dict(sorted(_sum([by_words, *gains]).items(), key=itemgetter(1), reverse=True))

    def _clues(self) -> list[Query]:
        clues = []
        for first, second in pairwise(self._needs):
            if not (first.is_divisible or second.is_divisible):
                clues.append(Query.boost_query(in_field("text", first.words + second.words, slop=_NEAR), _NEIGHBOURS))
        optional = [need for need in self._needs if not (need.is_required or need.is_mistyped)]
        runs = [need.words[0] for need in optional if CJK_RUN.match(need.words[0])]
        for character in dict.fromkeys("".join(runs)):
            if character not in stop_words.CHINESE_PARTICLES:
                clues.append(Query.boost_query(in_field("text", [character]), _CHARACTER))
        return clues[:_MOST_CLUES]


def _sum(evidence: list[Scores]) -> Scores:
    totals: defaultdict[Entry, float] = defaultdict(float)
    for scored in evidence:
        for entry, score in scored.items():
            totals[entry] += score
    return totals


def _scaled(scored: Scores, gain: float) -> Scores:
    """BM25 has no fixed scale, so each kind of evidence is scaled to its best."""
    best = max(scored.values(), default=0) or 1
    return {entry: gain * score / best for entry, score in scored.items()}
