"""Corrects a word that no page has to a word one edit away. Only the pages that the viewer may find have a say."""

from collections.abc import Mapping, Sequence

from intranet_crawler.search.clauses import Clause, Text, all_of
from intranet_crawler.search.engine import Engine
from intranet_crawler.search.matching import is_found
from intranet_crawler.search.query_terms import QueryTerm
from intranet_crawler.search.terms import CJK_RUN, without_accents

_SHORTEST, _LONGEST = 4, 30  # letters; a shorter word has too many neighbours
_MOST_CORRECTED = 5  # words of one query
_CONTEXT_WORDS = 2


def corrections(engine: Engine, terms: list[QueryTerm]) -> dict[str, str]:
    """By the word as it was typed, in lower case."""
    words = [term for term in terms if _is_plain_word(term)]
    unknown = [term for term in words if not is_found(engine, term.words)]
    context = [Text("text", term.words) for term in words if term not in unknown][:_CONTEXT_WORDS]
    corrected = {}
    for term in unknown[:_MOST_CORRECTED]:
        candidates = engine.near_words(without_accents(term.words[0].lower()))
        # A word that some page has beside the query's other words is likelier than a commoner one.
        if spelling := _commonest(engine, candidates, context) or _commonest(engine, candidates, []):
            corrected[term.label.lower()] = spelling
    return corrected


def _is_plain_word(term: QueryTerm) -> bool:
    word = term.words[0]
    is_alone = len(term.words) == 1 and not term.other_forms and not term.is_required
    return is_alone and word.isalpha() and _SHORTEST <= len(word) <= _LONGEST and not CJK_RUN.match(word)


def _commonest(engine: Engine, candidates: Mapping[str, int], context: Sequence[Clause]) -> str:
    best = (0, "")
    for word in sorted(candidates, key=candidates.__getitem__, reverse=True):
        if candidates[word] < best[0]:
            break
        if pages := engine.count(all_of([Text("spelt", (word,)), *context])):
            best = max(best, (pages, word))
    return best[1]
