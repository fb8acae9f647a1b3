"""The terms of a query: one for each word, with every form in which a page may have it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from intranet_crawler.search import stop_words
from intranet_crawler.search.numerals import HAN_NUMERAL
from intranet_crawler.search.query import Phrase
from intranet_crawler.search.synonyms import Thesaurus
from intranet_crawler.search.terms import CJK_RUN, JOINERS, SIGNS, Words, pairs_of, words_of
from intranet_crawler.search.vocabulary import Vocabulary

_SIGNS_AT_ENDS = "?!.:()[]<>'*"
_LONGEST_WORD = 3  # CJK characters; a longer run is taken for several words


@dataclass(frozen=True)
class QueryTerm:
    label: str  # as typed
    words: Words
    synonyms: tuple[Words, ...] = ()  # and "email" for "e-mail"
    respellings: tuple[Words, ...] = ()  # see vocabulary.py
    repeats: int = 1  # how often the query has it
    is_required: bool = True
    is_divisible: bool = False  # a CJK run whose words may stand apart on the page
    is_mistyped: bool = False  # a CJK word that no page has, as when an input method chose a wrong character

    @property
    def other_forms(self) -> tuple[Words, ...]:
        return self.synonyms + self.respellings

    @property
    def pieces(self) -> list[Words]:
        """Without a dictionary, each pair of a run's characters may be a word."""
        return [(pair,) for pair in pairs_of(self.words[0])] if self.is_divisible else [self.words]

    @property
    def characters(self) -> list[Words]:
        """What else is asked for, where it is mistyped."""
        return [(character,) for character in self.words[0]] if self.is_mistyped else []


class TermMaker:
    def __init__(self, vocabulary: Vocabulary, thesaurus: Thesaurus, variant_pairs: str) -> None:
        self._vocabulary = vocabulary
        self._thesaurus = thesaurus
        self._question_words = stop_words.chinese(variant_pairs)

    def every_word(self, phrases: list[Phrase]) -> list[QueryTerm]:
        """For `match=all`."""
        return _counted(self._terms([piece for phrase in phrases for piece in self._around_synonyms(phrase)]))

    def every_word_apart(self, phrases: list[Phrase]) -> list[QueryTerm]:
        """For `match=all`, where no page has CJK words together that were typed without spaces."""
        pieces = [piece for phrase in phrases for piece in self._parted(phrase)]
        terms = zip(pieces, self._terms(pieces), strict=True)
        return _counted(replace(term, is_divisible=_run_length(piece) > _LONGEST_WORD) for piece, term in terms)

    def any_word(self, phrases: list[Phrase]) -> list[QueryTerm]:
        """For `match=best`. Only what is quoted is required."""
        pieces = [piece for phrase in phrases for piece in self._loosened(phrase)]
        terms = []
        for number, term in enumerate(self._terms(pieces)):
            piece = pieces[number]
            if not piece.quoted and self._is_stop_word(piece) and not _is_a_name(pieces, number):
                continue
            length = _run_length(piece)
            is_unknown = 1 < length <= _LONGEST_WORD and not self._is_found(term)
            is_divisible = length > _LONGEST_WORD or is_unknown
            terms.append(replace(term, is_required=piece.quoted, is_divisible=is_divisible, is_mistyped=is_unknown))
        # Whoever asks for "where is it" means those words.
        return _counted(terms) or self.every_word(phrases)

    def _terms(self, phrases: list[Phrase]) -> list[QueryTerm]:
        """Each word of "wireless network" is met by "wlan", so that the words still count one by one."""
        synonyms: list[list[Words]] = [[("".join(each.words),)] if _has_joined_form(each) else [] for each in phrases]
        for numbers, forms in self._thesaurus.find(phrases):
            for number in numbers:
                synonyms[number] += forms
        respellings: list[list[Words]] = [[] for _ in phrases]
        for numbers, form in self._vocabulary.respellings(phrases):
            for number in numbers:
                if form not in synonyms[number] + respellings[number]:
                    respellings[number].append(form)
        return [
            QueryTerm(phrase.typed.strip(_SIGNS_AT_ENDS), phrase.words, tuple(synonyms[n]), tuple(respellings[n]))
            for n, phrase in enumerate(phrases)
        ]

    def _is_found(self, term: QueryTerm) -> bool:
        return bool(term.respellings) or any(map(self._vocabulary.has, (term.words, *term.synonyms)))

    def _is_stop_word(self, phrase: Phrase) -> bool:
        if _run_length(phrase):
            (run,) = phrase.words
            return run in stop_words.CHINESE_PARTICLES or bool(self._question_words.fullmatch(run))
        return stop_words.is_english(phrase.words)

    def _loosened(self, phrase: Phrase) -> Iterator[Phrase]:
        for piece in self._parted(phrase):
            if _run_length(piece):
                run = piece.words[0]
                questions = [match.span() for match in self._question_words.finditer(run)]
                yield from _cut(piece, [*questions, *self._numerals_written_in_digits(run)])
            elif piece.quoted or len(piece.words) == 1 or self._stays_whole(piece):
                yield piece
            else:
                yield from _single_words(piece.words)

    def _stays_whole(self, phrase: Phrase) -> bool:
        return self._is_stop_word(phrase) or self._is_found(self._terms([phrase])[0])

    def _numerals_written_in_digits(self, run: str) -> Iterator[tuple[int, int]]:
        """Where a sentence has 三楼, and the pages have only 3楼."""
        for numeral in HAN_NUMERAL.finditer(run):
            start, end = numeral.start(), min(numeral.end() + 1, len(run))
            counted = Phrase((run[start:end],))
            if not self._vocabulary.has(counted.words) and self._vocabulary.respellings([counted]):
                yield start, end

    def _parted(self, phrase: Phrase) -> Iterator[Phrase]:
        """Each CJK run by itself, since nobody types a space around one."""
        if phrase.quoted or not CJK_RUN.search("".join(phrase.words)):
            yield phrase
            return
        as_typed = zip(phrase.words, words_of(phrase.typed, {}), strict=False)
        for is_run, neighbours in groupby(as_typed, key=lambda pair: bool(CJK_RUN.match(pair[0]))):
            words, typed = zip(*neighbours, strict=True)
            if is_run:
                for word, label in zip(words, typed, strict=True):
                    listed = [match.span() for match in self._thesaurus.in_runs.finditer(word)]
                    yield from _cut(Phrase((word,), typed=label), listed)
            else:
                yield Phrase(words, typed=" ".join(typed))

    def _around_synonyms(self, phrase: Phrase) -> Iterator[Phrase]:
        has_one = self._thesaurus.in_runs.search(" ".join(phrase.words))
        return self._parted(phrase) if has_one else iter([phrase])


def _counted(terms: Iterable[QueryTerm]) -> list[QueryTerm]:
    """Each word once, with how often it was typed."""
    distinct: dict[tuple[str, bool], QueryTerm] = {}
    for term in terms:
        key = " ".join(term.words).lower(), term.is_required
        earlier = distinct.get(key)
        distinct[key] = replace(earlier, repeats=earlier.repeats + 1) if earlier else term
    return list(distinct.values())


def _is_a_name(pieces: list[Phrase], number: int) -> bool:
    """Capitals make one of "IT" and "WHO", and of the A in "Building A" and "A型"."""
    word = pieces[number].words[0]
    if not word.isupper() or all(piece.typed.isupper() for piece in pieces):
        return False
    if word == "A":
        return number > 0 or bool(_run_length(pieces[1]))
    return len(word) > 1


def _has_joined_form(phrase: Phrase) -> bool:
    joiners = sum(map(phrase.typed.strip(JOINERS).count, JOINERS))
    return not phrase.quoted and 0 < joiners == len(phrase.words) - 1 and not CJK_RUN.search(phrase.typed)


def _single_words(words: Words) -> Iterator[Phrase]:
    """The stand-in for the sign of "C#" stays with its letter."""
    for word, following in pairwise([*words, ""]):
        if following in SIGNS:
            yield Phrase((word, following), typed=word + SIGNS[following])
        elif word not in SIGNS:
            yield Phrase((word,), typed=word)


def _cut(run: Phrase, spans: list[tuple[int, int]]) -> Iterator[Phrase]:
    """A CJK run, cut before and after each span."""
    (word,) = run.words
    cuts = sorted({0, len(word), *(end for span in spans for end in span)})
    for start, end in pairwise(cuts):
        yield Phrase((word[start:end],), typed=run.typed[start:end])


def _run_length(phrase: Phrase) -> int:
    """Zero unless it is one CJK run, and not quoted."""
    is_run = not phrase.quoted and len(phrase.words) == 1 and CJK_RUN.match(phrase.words[0])
    return len(phrase.words[0]) if is_run else 0
