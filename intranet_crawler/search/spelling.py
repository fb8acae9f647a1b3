"""Corrects a word that no page has to a word one slip away. Only the pages that the viewer may find have a say.

The index holds stems, so it tells which slips are worth a look, and a page that has the stem tells how it is spelt.
"""

import sqlite3
from collections import defaultdict
from string import ascii_lowercase

from tantivy import Query

from intranet_crawler.search.highlights import Highlighter
from intranet_crawler.search.index.queries import all_of, in_field, pages_of
from intranet_crawler.search.matching import Matcher
from intranet_crawler.search.needs import Need
from intranet_crawler.search.terms import CJK_RUN, analyzer, without_accents
from intranet_crawler.store import searchable

_SHORTEST, _LONGEST = 4, 30  # letters; a shorter word has too many neighbours
_MOST_CORRECTED = 5  # words of one query
_CONTEXT_WORDS = 2
_PAGES_READ = 3


def corrections(db: sqlite3.Connection, matcher: Matcher, needs: list[Need]) -> dict[str, str]:
    """By the word as it was typed, in lower case."""
    words = [need for need in needs if _is_plain_word(need)]
    unknown = [need for need in words if not matcher.is_found(need.words)]
    context = [in_field("text", need.words) for need in words if need not in unknown][:_CONTEXT_WORDS]
    corrected = {}
    for need in unknown[:_MOST_CORRECTED]:
        typed = need.words[0].lower()
        neighbours = _neighbours(matcher, without_accents(typed))
        # A word that some page has beside the query's other words is likelier than a commoner one.
        spellings = _commonest(matcher, neighbours, context) or _commonest(matcher, neighbours, [])
        if spellings:
            corrected[need.label.lower()] = _as_pages_spell_it(db, matcher, spellings)
    return corrected


def _is_plain_word(need: Need) -> bool:
    word = need.words[0]
    is_alone = len(need.words) == 1 and not need.other_forms and not need.is_required
    return is_alone and word.isalpha() and _SHORTEST <= len(word) <= _LONGEST and not CJK_RUN.match(word)


def _neighbours(matcher: Matcher, word: str) -> list[tuple[int, list[str]]]:
    """For each stem in the index: how many entries have it, and the slips that lead there. The commonest first."""
    slips = _slips(word)
    by_stem = defaultdict(list)
    for slip, stem in zip(slips, analyzer().analyze(" ".join(slips)), strict=False):
        by_stem[stem].append(slip)
    neighbours = [(matcher.searcher.doc_freq("text", stem), spellings) for stem, spellings in by_stem.items()]
    return sorted((each for each in neighbours if each[0]), reverse=True)


def _slips(word: str) -> list[str]:
    """With a letter dropped, swapped with the next, replaced or added."""
    letters = ascii_lowercase if word.isascii() else _alphabet_around(word)
    slips = set()
    for n in range(len(word) + 1):
        head, tail = word[:n], word[n:]
        slips.add(head + tail[1:])
        slips.add(head + tail[1:2] + tail[:1] + tail[2:])
        slips.update(head + letter + tail[1:] for letter in letters)
        slips.update(head + letter + tail for letter in letters)
    return sorted(slips - {word})


def _alphabet_around(word: str) -> str:
    """An alphabet's letters stand together in Unicode."""
    middle = sorted(map(ord, word))[len(word) // 2]
    return "".join(filter(str.islower, filter(str.isalpha, map(chr, range(middle - 32, middle + 32)))))


def _commonest(matcher: Matcher, neighbours: list[tuple[int, list[str]]], context: list[Query]) -> list[str]:
    best: tuple[int, list[str]] = (0, [])
    for entries, spellings in neighbours:
        if entries < best[0]:
            break
        if pages := matcher.count(all_of([in_field("text", spellings[:1]), *context])):
            best = max(best, (pages, spellings))
    return best[1]


def _as_pages_spell_it(db: sqlite3.Connection, matcher: Matcher, spellings: list[str]) -> str:
    """Slips that are no words can have a word's stem."""
    highlighter = Highlighter([(spellings[0],)], {})
    seen: list[str] = []
    for page_id in pages_of(matcher.searcher, matcher.visible.around(in_field("text", spellings[:1])), _PAGES_READ):
        if page := searchable.page(db, page_id):
            text = f"{page.title}\n{page.content.text}\n{page.content.hints}"
            seen += (text[match.start : match.end].lower() for match in highlighter.matches(text))
    slips = [word for word in seen if without_accents(word) in spellings]
    return (slips or [word for word in seen if word.isalpha()] or spellings)[0]
