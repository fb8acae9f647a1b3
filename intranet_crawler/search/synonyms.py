"""Where a query has words for which the user has listed synonyms."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from intranet_crawler.config.curation import Synonyms
from intranet_crawler.search import variants
from intranet_crawler.search.query import Phrase
from intranet_crawler.search.terms import CJK_RUN, Words, stem, words_of


class Thesaurus:
    def __init__(self, synonyms: Synonyms, table: variants.Variants) -> None:
        self._others: defaultdict[str, list[Words]] = defaultdict(list)
        runs: set[str] = set()
        for group in synonyms:
            forms = [tuple(words_of(form, table)) for form in group]
            for form in filter(None, forms):
                self._others[_key(form)] += (other for other in forms if other != form)
                runs.update(filter(CJK_RUN.match, form))
        self._longest = max(map(len, self._others), default=0)
        # Finds the listed words inside a CJK run, the longest first.
        self.in_runs = re.compile("|".join(sorted(runs, key=len, reverse=True)) or "(?!)")

    def find(self, phrases: list[Phrase]) -> Iterator[tuple[range, list[Words]]]:
        """Which of the phrases make a listed one together, and its synonyms. What is quoted has none."""
        for first in range(len(phrases)):
            key = ""
            for last, phrase in enumerate(phrases[first:], first):
                key += _key(phrase.words)
                if phrase.quoted or len(key) > self._longest:
                    break
                if key in self._others:
                    yield range(first, last + 1), self._others[key]


@lru_cache(maxsize=4)
def thesaurus_of(synonyms: Synonyms, variant_pairs: str) -> Thesaurus:
    return Thesaurus(synonyms, variants.from_pairs(variant_pairs))


def _key(words: Words) -> str:
    """Without spaces, so that "wi-fi" and "wifi" have the same synonyms."""
    return "".join(map(stem, words))
