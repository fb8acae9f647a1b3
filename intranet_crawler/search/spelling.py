"""Finds a word one edit away for a word that no page has. Only the pages that the viewer may find have a say."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from spellchecker import SpellChecker

from intranet_crawler.search import stop_words
from intranet_crawler.search.clauses import Clause, Text, all_of, any_of
from intranet_crawler.search.engine import Engine
from intranet_crawler.search.query_terms import QueryTerm
from intranet_crawler.search.terms import CJK_RUN, without_accents
from intranet_crawler.search.vocabulary import Vocabulary

_SHORTEST, _LONGEST = 4, 30  # letters; a shorter word has too many neighbours
_MOST_CORRECTED = 5  # words of one query
_CONTEXT_WORDS = 2
# A letter can be left out in one way, and be wrong in many. This is the odds on a given wrong one.
_WRONG_LETTER = 0.1


class Spellings(NamedTuple):
    """By the word as it was typed, in lower case."""

    corrections: dict[str, str]
    suggestions: dict[str, str]  # for real words, which may well have been meant


def spellings(engine: Engine, vocabulary: Vocabulary, terms: list[QueryTerm]) -> Spellings:
    words = [term for term in terms if _is_plain_word(term)]
    unknown = [term for term in words if not _is_on_a_page(engine, vocabulary, term)]
    context = [Text("text", term.words) for term in words if term not in unknown][:_CONTEXT_WORDS]
    found = Spellings({}, {})
    for term in unknown[:_MOST_CORRECTED]:
        typed = without_accents(term.words[0].lower())
        # "parkin" is "park in" only if more pages say that than "parking".
        rivals = engine.count(any_of(Text("text", form) for form in term.respellings))
        candidates = {word: pages for word, pages in engine.near_words(typed).items() if pages > rivals}
        # A word that some page has beside the query's other words is likelier than a commoner one.
        meant = _likeliest(engine, typed, candidates, context, 0) if context and not rivals else ""
        is_real = typed in _english()
        # Nearly every real word has a neighbour, so in a sentence only the other words can speak against it.
        if not meant and not (is_real and context):
            meant = _likeliest(engine, typed, candidates, [], rivals)
        if not meant:
            continue
        if not is_real:
            found.corrections[term.label.lower()] = meant
        elif not (rivals or vocabulary.has(term.words) or meant in stop_words.ENGLISH):
            found.suggestions[term.label.lower()] = meant
    return found


@cache
def _english() -> SpellChecker:
    return SpellChecker(language="en")


def _is_plain_word(term: QueryTerm) -> bool:
    word = term.words[0]
    is_alone = len(term.words) == 1 and not term.synonyms and not term.is_required
    return is_alone and word.isalpha() and _SHORTEST <= len(word) <= _LONGEST and not CJK_RUN.match(word)


def _is_on_a_page(engine: Engine, vocabulary: Vocabulary, term: QueryTerm) -> bool:
    """A typo may have a word's stem. Of menus and link texts, though, only the stems are known."""
    if engine.count(Text("title_spelt", term.words)) or engine.count(Text("spelt", term.words)):
        return True
    return vocabulary.has(term.words) and not engine.count(Text("text", term.words))


def _likeliest(engine: Engine, typed: str, candidates: Mapping[str, int], context: Sequence[Clause], least: int) -> str:
    """Of those that more than `least` pages have."""
    best_score, best = 0.0, ""
    for bound, word in sorted(((pages * _odds(typed, word), word) for word, pages in candidates.items()), reverse=True):
        if bound < best_score:
            break
        pages = engine.count(all_of([Text("spelt", (word,)), *context]))
        if pages > least:
            best_score, best = max((best_score, best), (pages * _odds(typed, word), word))
    return best


def _odds(typed: str, word: str) -> float:
    is_dropped = len(word) > len(typed)
    is_swapped = sorted(word) == sorted(typed)
    is_doubled = [letter for letter, _ in groupby(word)] == [letter for letter, _ in groupby(typed)]
    return 1 if is_dropped or is_swapped or is_doubled else _WRONG_LETTER
