"""Which words the viewer's pages have, and where they write a query's words in another way.

The other ways are guessed freely, and only those that some page has are searched for.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, islice, pairwise

from intranet_crawler.search import numerals, stop_words
from intranet_crawler.search.clauses import Text, any_of
from intranet_crawler.search.engine import Engine
from intranet_crawler.search.fields import TextField
from intranet_crawler.search.query import Phrase
from intranet_crawler.search.terms import CJK_RUN, WORD, Words, name_parts, stem

# The title comes first as the quickest field in which to find that a word exists.
_FIELDS: tuple[TextField, ...] = ("title", "text", "menus", "anchor_text")
_SHORTEST_PART = 3  # letters of a compound's part
_PARTICLES = ("in", "on", "up")  # shorter, yet they end "login" and "backup"
_LONGEST_COMPOUND = 30
_MOST_GUESSES = 1000
_DECIMALS = re.compile(r"[.,]\d\d?(?![\d.,])")
_MYRIADS = re.compile(rf"\b(\d+)(?: (\d\d?))? {numerals.MYRIAD}")
_IP_ADDRESS = re.compile(r"(?:\d+\.){3}(?!000)[12]?\d?\d(?![\d.,])")

Guess = tuple[range, Words]  # which of the query's phrases, and another way to write them


class Vocabulary:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.has = cache(self._has)
        self._on_some_page = cache(self._bisect)

    def respellings(self, phrases: Sequence[Phrase]) -> list[Guess]:
        guesses = list(islice(_guesses(phrases), _MOST_GUESSES))
        found = self._on_some_page(tuple(dict.fromkeys(form for _, form in guesses)))
        return [(numbers, form) for numbers, form in guesses if form in found]

    def _has(self, words: Words) -> bool:
        return any(self._engine.count(Text(field, words)) for field in _FIELDS)

    def _bisect(self, forms: tuple[Words, ...]) -> set[Words]:
        """Nearly always no page has any of them, which one question shows."""
        in_text = [Text("text", form) for form in forms]
        in_footers = [Text("menus", form) for form in forms if form[0].isdecimal()]
        if not forms or not self._engine.count(any_of(in_text + in_footers)):
            return set()
        if len(forms) == 1:
            return set(forms)
        half = len(forms) // 2
        return self._bisect(forms[:half]) | self._bisect(forms[half:])


def _guesses(phrases: Sequence[Phrase]) -> Iterator[Guess]:
    """What is quoted is meant as it stands."""
    for number, phrase in enumerate(phrases):
        if not phrase.quoted:
            yield from ((range(number, number + 1), form) for form in _other_ways(phrase) if form != phrase.words)
    for number, (first, second) in enumerate(pairwise(phrases)):
        if first.quoted or second.quoted or len(first.words) > 1:
            continue
        head, tail = first.words[0], second.words[0]
        if len(second.words) == 1 and _make_a_compound(head, tail):
            yield range(number, number + 2), (head + tail,)
        if head.isdecimal() and CJK_RUN.match(tail):
            yield from ((range(number, number + 1), (han + tail[0],)) for han in numerals.in_han(head))
    for is_number, neighbours in groupby(range(len(phrases)), key=lambda n: _is_a_number(phrases[n])):
        numbers = list(neighbours)
        if not is_number:
            continue
        typed = tuple(word for n in numbers for word in phrases[n].words)
        unit = numbers[-1] + 1
        if len(typed) <= 2 and unit < len(phrases) and not phrases[unit].quoted:
            forms = _without_myriads(typed + phrases[unit].words)
            yield from ((range(numbers[0], unit + 1), form) for form in forms)
        regrouped = numerals.groupings("".join(typed)) if len(numbers) > 1 else []
        if phrases[numbers[0]].typed.lstrip("(").startswith("+"):
            regrouped += numerals.international_groupings(typed)
        yield from ((range(numbers[0], numbers[-1] + 1), form) for form in dict.fromkeys(regrouped) if form != typed)


def _other_ways(phrase: Phrase) -> Iterator[Words]:
    words = phrase.words
    if len(words) == 1 and not CJK_RUN.match(words[0]):
        yield from _taken_apart(words[0])
    if any(map(CJK_RUN.match, words)):
        yield from _with_other_numerals(words)
        yield from _without_myriads(words)
    if not _IP_ADDRESS.match(phrase.typed):
        yield from _regrouped(phrase)


def _taken_apart(word: str) -> Iterator[Words]:
    if parts := name_parts(word):
        yield tuple(parts)
        yield from _regrouped(Phrase(tuple(parts)))
    elif len(word) <= _LONGEST_COMPOUND:
        halves = ((word[:cut], word[cut:]) for cut in range(_SHORTEST_PART, len(word)))
        yield from ((head, tail) for head, tail in halves if _make_a_compound(head, tail))


def _make_a_compound(head: str, tail: str) -> bool:
    """Nobody means "the rapist" by "therapist", or "form at" by "formats"."""
    return _is_a_part(head) and (tail.lower() in _PARTICLES or _is_a_part(tail))


def _is_a_part(word: str) -> bool:
    if not word.isalpha() or CJK_RUN.match(word):
        return False
    return len(stem(word)) >= _SHORTEST_PART and word.lower() not in stop_words.ENGLISH


def _is_a_number(phrase: Phrase) -> bool:
    return not phrase.quoted and all(map(str.isdecimal, phrase.words))


def _regrouped(phrase: Phrase) -> Iterator[Words]:
    """Its first number, less the cents of an amount."""
    words = phrase.words
    start = end = next((n for n, word in enumerate(words) if word.isdecimal()), len(words))
    while end < len(words) and words[end].isdecimal():
        end += 1
    is_amount = end - start <= 2 or len(words[end - 2]) == 3
    if is_amount and _DECIMALS.search(phrase.typed):
        end -= 1
    if start == end:
        return
    digits = "".join(words[start:end])
    yield from (words[:start] + form + words[end:] for form in numerals.groupings(digits))
    if myriads := numerals.in_myriads(digits):
        yield _words(" ".join(words[:start] + myriads) + " ".join(words[end:]))


def _without_myriads(words: Words) -> Iterator[Words]:
    """15000元 for 1.5万元."""
    text = " ".join(words)
    for amount in _MYRIADS.finditer(text):
        for form in numerals.groupings(numerals.from_myriads(*amount.groups(""))):
            yield _words(" ".join([text[: amount.start()], *form, text[amount.end() :]]))


def _with_other_numerals(words: Words) -> Iterator[Words]:
    """三楼 for 3楼, and the other way round: each number by itself, and all of them."""
    text = " ".join(words)
    yield _words(numerals.HAN_NUMERAL.sub(lambda numeral: f" {numerals.in_digits(numeral[0])} ", text))
    for numeral in numerals.HAN_NUMERAL.finditer(text):
        yield _words(f"{text[: numeral.start()]} {numerals.in_digits(numeral[0])} {text[numeral.end() :]}")
    for number in re.finditer(r" ?\b(\d+)\b ?", text):
        for han in numerals.in_han(number[1]):
            yield _words(text[: number.start()] + han + text[number.end() :])


def _words(text: str) -> Words:
    return tuple(WORD.findall(text))
