"""The terms of a query: one for each word, with every form in which a page may have it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from intranet_crawler.search import stop_words
from intranet_crawler.search.query import Phrase
from intranet_crawler.search.synonyms import Thesaurus
from intranet_crawler.search.terms import CJK_RUN, JOINERS, SIGNS, Words, pairs_of, words_of

_SIGNS_AT_ENDS = "?!.:()[]<>'*"
_LONGEST_WORD = 3  # CJK characters; a longer run is taken for several words


@dataclass(frozen=True)
class QueryTerm:
    label: str  # as typed
    words: Words
    other_forms: tuple[Words, ...] = ()  # synonyms, and "email" for "e-mail"
    is_required: bool = True
    is_divisible: bool = False  # a CJK run whose words may stand apart on the page
    is_mistyped: bool = False  # a CJK word that no page has, as when an input method chose a wrong character

    @property
    def pieces(self) -> list[Words]:
        """Without a dictionary, each pair of a run's characters may be a word."""
        return [(pair,) for pair in pairs_of(self.words[0])] if self.is_divisible else [self.words]

    @property
    def characters(self) -> list[Words]:
        """What else is asked for, where it is mistyped."""
        return [(character,) for character in self.words[0]] if self.is_mistyped else []


def every_word(phrases: list[Phrase], thesaurus: Thesaurus) -> list[QueryTerm]:
    """For `match=all`."""
    return _terms([piece for phrase in phrases for piece in _around_synonyms(phrase, thesaurus)], thesaurus)


def every_word_apart(phrases: list[Phrase], thesaurus: Thesaurus) -> list[QueryTerm]:
    """For `match=all`, where no page has CJK words together that were typed without spaces."""
    pieces = [piece for phrase in phrases for piece in _parted(phrase, thesaurus)]
    terms = zip(pieces, _terms(pieces, thesaurus), strict=True)
    return [replace(term, is_divisible=_run_length(piece) > _LONGEST_WORD) for piece, term in terms]


def any_word(phrases: list[Phrase], thesaurus: Thesaurus, is_found: Callable[[Words], bool]) -> list[QueryTerm]:
    """For `match=best`. Only what is quoted is required."""
    pieces = [piece for phrase in phrases for piece in _loosened(phrase, thesaurus, is_found)]
    capitals_count = not all(piece.typed.isupper() for piece in pieces)
    terms = []
    for piece, term in zip(pieces, _terms(pieces, thesaurus), strict=True):
        if not piece.quoted and stop_words.is_stop_word(piece.words, capitals_count=capitals_count):
            continue
        length = _run_length(piece)
        is_unknown = 1 < length <= _LONGEST_WORD and not any(map(is_found, (term.words, *term.other_forms)))
        terms.append(
            replace(
                term,
                is_required=piece.quoted,
                is_divisible=length > _LONGEST_WORD or is_unknown,
                is_mistyped=is_unknown,
            )
        )
    # Whoever asks for "where is it" means those words.
    return terms or every_word(phrases, thesaurus)


def _terms(phrases: list[Phrase], thesaurus: Thesaurus) -> list[QueryTerm]:
    """Each word of "wireless network" is met by "wlan", so that the words still count one by one."""
    forms: defaultdict[int, list[Words]] = defaultdict(list)
    for number, phrase in enumerate(phrases):
        if _has_joined_form(phrase):
            forms[number].append(("".join(phrase.words),))
    for numbers, synonyms in thesaurus.find(phrases):
        for number in numbers:
            forms[number] += synonyms
    return [
        QueryTerm(phrase.typed.strip(_SIGNS_AT_ENDS), phrase.words, tuple(forms[number]))
        for number, phrase in enumerate(phrases)
    ]


def _has_joined_form(phrase: Phrase) -> bool:
    joiners = sum(map(phrase.typed.strip(JOINERS).count, JOINERS))
    return not phrase.quoted and 0 < joiners == len(phrase.words) - 1 and not CJK_RUN.search(phrase.typed)


def _loosened(phrase: Phrase, thesaurus: Thesaurus, is_found: Callable[[Words], bool]) -> Iterator[Phrase]:
    for piece in _parted(phrase, thesaurus):
        if _run_length(piece):
            yield from _cut(piece, stop_words.CHINESE)
        elif piece.quoted or len(piece.words) == 1 or _stays_whole(piece, thesaurus, is_found):
            yield piece
        else:
            yield from _single_words(piece.words)


def _single_words(words: Words) -> Iterator[Phrase]:
    """The stand-in for the sign of "C#" stays with its letter."""
    for word, following in pairwise([*words, ""]):
        if following in SIGNS:
            yield Phrase((word, following), typed=word + SIGNS[following])
        elif word not in SIGNS:
            yield Phrase((word,), typed=word)


def _stays_whole(phrase: Phrase, thesaurus: Thesaurus, is_found: Callable[[Words], bool]) -> bool:
    (term,) = _terms([phrase], thesaurus)
    return stop_words.is_stop_word(phrase.words, capitals_count=False) or any(
        map(is_found, (term.words, *term.other_forms))
    )


def _parted(phrase: Phrase, thesaurus: Thesaurus) -> Iterator[Phrase]:
    """Each CJK run by itself, since nobody types a space around one."""
    if phrase.quoted or not CJK_RUN.search("".join(phrase.words)):
        yield phrase
        return
    as_typed = zip(phrase.words, words_of(phrase.typed, {}), strict=False)
    for is_run, neighbours in groupby(as_typed, key=lambda pair: bool(CJK_RUN.match(pair[0]))):
        words, typed = zip(*neighbours, strict=True)
        if is_run:
            for word, label in zip(words, typed, strict=True):
                yield from _cut(Phrase((word,), typed=label), thesaurus.in_runs)
        else:
            yield Phrase(words, typed=" ".join(typed))


def _around_synonyms(phrase: Phrase, thesaurus: Thesaurus) -> Iterator[Phrase]:
    has_one = thesaurus.in_runs.search(" ".join(phrase.words))
    return _parted(phrase, thesaurus) if has_one else iter([phrase])


def _cut(run: Phrase, pattern: re.Pattern[str]) -> Iterator[Phrase]:
    """A CJK run, cut before and after each match."""
    (word,) = run.words
    cuts = sorted({0, len(word), *(end for match in pattern.finditer(word) for end in match.span())})
    for start, end in pairwise(cuts):
        yield Phrase((word[start:end],), typed=run.typed[start:end])


def _run_length(phrase: Phrase) -> int:
    """Zero unless it is one CJK run, and not quoted."""
    is_run = not phrase.quoted and len(phrase.words) == 1 and CJK_RUN.match(phrase.words[0])
    return len(phrase.words[0]) if is_run else 0
