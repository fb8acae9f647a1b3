"""The text that a site has shown so far, against which a view is measured."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple
from urllib.parse import unquote

from intranet_crawler.documents import similarity
from intranet_crawler.sites.recurring import WITNESSES, masked, without_drawings

_SLOTS = 1 << 21
_ENDS = 2400  # characters that are read at each end of a long text
_FEWEST_WITNESSES = 4
_MOSTLY = 0.5
_NEARLY_ALL = 0.7
_WORD = re.compile(r"[^\W\d_]+")
_salts = count(1)


class Memory:
    """Hashes in 4 MB for all sites. A new one overwrites an old one, so at worst old text passes for new."""

    def __init__(self) -> None:
        self._marks = array("H", bytes(2 * _SLOTS))

    def add(self, hashes: Iterable[int], salt: int) -> None:
        marks = self._marks
        for value in map(salt.__xor__, hashes):
            marks[value % _SLOTS] = value >> 32 & 0xFFFF

    def missing(self, hashes: Iterable[int], salt: int) -> set[int]:
        marks = self._marks
        return {value for value in hashes if marks[(value ^ salt) % _SLOTS] != (value ^ salt) >> 32 & 0xFFFF}


class News(NamedTuple):
    """What a page has that its site has not shown. Shares are of its three-word runs."""

    has_new_words: bool  # numbers, dates and the words of its URL aside
    is_mostly_new: bool
    is_mostly_new_wording: bool  # numbers and dates aside


class Shown:
    """For one server, in one visit. What a list quotes is still news on the page that it quotes."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._in_pages = hash(("pages", next(_salts)))
        self._in_lists = hash(("lists", next(_salts)))
        self._witnesses: set[int] = set()
        self._lines: Counter[str] = Counter()
        self._recurring: set[str] = set()

    def add(self, text: str, *, is_list: bool) -> None:
        self._learn_lines(text)
        own = self._own(text)
        hashes = similarity.runs(own).union(map(hash, _WORD.findall(own)))
        self._memory.add(hashes, self._in_lists if is_list else self._in_pages)

    def news(self, url: str, text: str, *, is_list: bool) -> News:
        own = self._own(text)
        wording = masked(own)
        echoes = set(_WORD.findall(unquote(url).lower()))
        words = {hash(word) for word in _WORD.findall(wording) if word.lower() not in echoes}
        runs = similarity.runs(own) if own else set()
        new_runs = self._missing(runs, is_list=is_list)
        new_wording = new_runs & similarity.runs(wording)
        has_new_words = bool(self._missing(words, is_list=is_list))
        return News(has_new_words, len(new_runs) > _MOSTLY * len(runs), len(new_wording) > _MOSTLY * len(runs))

    def likeness(self, text: str, page: str) -> float:
        """The share of a page that a text repeats, if the text has little else."""
        ours = similarity.runs(self._own(text))
        theirs = similarity.runs(self._own(page))
        shared = len(ours & theirs)
        return shared / len(theirs) if shared > _NEARLY_ALL * len(ours) else 0

    def _missing(self, hashes: set[int], *, is_list: bool) -> set[int]:
        missing = self._memory.missing(hashes, self._in_pages)
        return self._memory.missing(missing, self._in_lists) if is_list else missing

    def _own(self, text: str) -> str:
        if self._recurring:
            text = "\n".join(line for line in text.split("\n") if line not in self._recurring)
        return without_drawings(text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}")

    def _learn_lines(self, text: str) -> None:
        if len(self._witnesses) >= WITNESSES or hash(text) in self._witnesses:
            return
        self._witnesses.add(hash(text))
        self._lines.update(set(text.split("\n", 2000)[:2000]))
        if len(self._witnesses) >= _FEWEST_WITNESSES:
            self._recurring = {line for line, pages in self._lines.items() if pages > len(self._witnesses) / 2}
        if len(self._witnesses) == WITNESSES:
            self._lines.clear()
