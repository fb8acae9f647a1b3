"""Traps: families of URLs that keep leading to each other and have stopped bringing anything new.

A page is *barren* if its text holds nothing that its server has not shown before, numbers and dates aside. Only a
link on a barren page is ever refused, so whatever a real page lists is fetched, however long the list.
"""

import re
from collections import Counter
from itertools import pairwise
from urllib.parse import unquote

from intranet_crawler.scope import urls
from intranet_crawler.scope.recent import Recent
from intranet_crawler.states import Reason, Refusal

_OVERRIDE = "INTRANET_ALWAYS_FOLLOW or INTRANET_TRAP_PATIENCE overrides this"
_REPEATS = 4  # barren pages in a row, and repeats of one part of a URL, that show it to be growing without end
_NEW_NUMBERS = 8  # more than a clock and a visitor counter show, fewer than a table of measurements
_ENOUGH_RUNS = 300  # stop reading a page here, or real pages would crowd out the memory of traps
_WORDS_LEARNED = 24  # from the first new word on, so that a trap's own wording is soon no news
_LONGEST_LINE = 100_000

_TOKEN = re.compile(r"[\u3040-\u9fff]|\d++(?:[.,]\d++)*+(?![a-z])|[^\W_\u3040-\u9fff]+")
DAY_OR_MONTH = (
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?"
    r"|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?"
)
_DATE_OR_ID = re.compile(
    rf"{DAY_OR_MONTH}|[年月日一二三四五六七八九十]"
    r"|\d+(?:st|nd|rd|th|am|pm|ms|s|z|t\d+)|(?=.*\d)(?:[0-9a-f]{6,}|\w{12,})"
)
_VARIABLE = re.compile(r"\b[0-9a-fA-F-]{16,}\b|\d+")


def family_of(url: str) -> str:
    origin, path = urls.split(url)
    path, mark, _ = path.partition("?")
    return origin + _VARIABLE.sub("#", path) + mark


class TrapDetector:
    def __init__(self, patience: int) -> None:
        self._patience = patience
        self._seen: Recent[int, bool] = Recent(60_000)
        # Barren pages since a family last yielded. Families that never have are counted together, under their
        # origin, since ever-deeper paths would otherwise each start afresh.
        self._dry: Recent[str, int] = Recent(20_000)
        self._visits: Counter[str] = Counter()  # part of each key in `_seen`, so that a new visit starts afresh

    def forget(self, origin: str) -> None:
        self._visits[origin] += 1
        self._dry.discard_where(lambda counter: counter == origin or counter.startswith(origin + "/"))

    def is_novel(self, url: str, text: str) -> bool:
        """A new word, a table of new numbers, or known words in a mostly new order. Reshuffled items are none."""
        origin, path = urls.split(url)
        origin += str(-self._visits[origin])
        echoes = set(_TOKEN.findall(unquote(path).lower()))
        new_words = new_numbers = runs = new_runs = learned = 0
        for line in text.split("\n", 2000):
            if not self._is_new(hash((origin, line))):
                continue
            run = ("", "", "")
            for match in _TOKEN.finditer(line[:_LONGEST_LINE].lower()):
                token = match[0]
                if token in echoes or _DATE_OR_ID.fullmatch(token):
                    continue
                if token.replace(",", "").replace(".", "").isdigit():
                    new_numbers += self._is_new(hash((origin, token)))
                else:
                    run = (*run[1:], token)
                    new_words += self._is_new(hash((origin, token, "")))
                    new_runs += self._is_new(hash((origin, run)))
                    runs += 1
                    learned += new_words > 0
                if learned >= _WORDS_LEARNED or new_numbers >= _NEW_NUMBERS or new_runs >= _ENOUGH_RUNS:
                    return True
        return new_words > 0 or new_runs >= max(3, runs / 2)

    def learn(self, url: str, referrer: str | None, *, novel: bool, barren: int) -> None:
        """`barren` counts the barren pages in a row that led to the URL."""
        family = family_of(url)
        if not novel:
            # A month's page answers for its empty days, as an index is credited with its articles.
            for counter in {self._counter(family), self._counter(family_of(referrer or url))} if barren else ():
                self._dry.put(counter, (self._dry.get(counter) or 0) + 1)
            return
        if barren:
            self._dry.put(self._counter(family), 0)
            if referrer:  # an index of bare numbers earns its keep through the articles that it lists
                self._dry.put(family_of(referrer), 0)
        self._dry.put(family, 0)

    def refuse(self, url: str, referrer: str, barren: int) -> Refusal | None:
        if not (barren and self._patience):
            return None
        if barren >= _REPEATS and _repeats_itself(url):
            return Refusal(Reason.TRAP, f"URLs on {urls.split(url)[0]} keep growing, with nothing new; {_OVERRIDE}")
        family, source = family_of(url), family_of(referrer)
        # One barren page, such as a frameset, may lead from anywhere to real pages of another family.
        if (barren == 1 and family != source) or not (self._is_dry(family) and self._is_dry(source)):
            return None
        counter = self._counter(family)
        what = f"pages like {family}" if counter == family else f"pages on {counter}"
        return Refusal(Reason.TRAP, f"{self._patience} {what} in a row brought nothing new; {_OVERRIDE}")

    def _is_new(self, key: int) -> bool:
        if self._seen.get(key):
            return False
        self._seen.put(key, True)
        return True

    def _counter(self, family: str) -> str:
        return family if self._dry.get(family) is not None else urls.split(family)[0]

    def _is_dry(self, family: str) -> bool:
        return (self._dry.get(self._counter(family)) or 0) >= self._patience


def _repeats_itself(url: str) -> bool:
    """The same folders or parameter again and again, or a URL escaped inside a URL inside a URL."""
    path, _, query = urls.split(url)[1].partition("?")
    names = [part.partition("=")[0] for part in query.split("&") if part]
    parts = Counter([*pairwise(path.split("/")), *names])
    return max(parts.values()) >= _REPEATS or query.count("%25") >= _REPEATS
