"""The one memory of a site's text: for each line and word, the page that showed it first, or that several have."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count, filterfalse, groupby
from urllib.parse import unquote

from intranet_crawler.recent import Recent
from intranet_crawler.sites.url_patterns import is_hash
from intranet_crawler.text.figures import DAY_OR_MONTH, without_clocks, without_dates

_TEMPLATE = 0  # in place of a page's id
_MOST_LINES = 400  # the rest of a page counts as one
_ENDS = 2400  # characters that are read at each end of a page's new lines
_TABLE_OF_NUMBERS = 8  # more than a clock and a visitor counter show, fewer than a table of measurements
_FEWEST_NEW_RUNS = 3
_SHORTEST_PASSAGE = 8  # new runs in a row; a name or a stamp amid old text makes fewer
_SHORTEST_QUOTE = 40  # characters
_TOKEN = re.compile(r"[a-z]++(?!\w)|[\u3040-\u9fff]|\d++(?:[.,]\d++)*+(?![a-z])|[^\W_\u3040-\u9fff]+")
_NUMBER = re.compile(r"[\d.,]+")
_DIGIT = re.compile(r"\d")
_DATE_OR_ID = re.compile(
    rf"{DAY_OR_MONTH}|[年月日一二三四五六七八九十]|\d+(?:st|nd|rd|th|am|pm|ms|s|z|t\d+)|(?=\D*+\d)(?:[0-9a-f]{{6,}}|\w{{12,}})"
)
_salts = count()

# For all sites. What is forgotten passes for new, which costs requests and never a page.
Memory = Recent[int, int]


@dataclass(slots=True)
class News:
    """What a page has that its site has not shown. Clocks, and the words of its URL, never count."""

    has_words: bool = False  # new ones, known ones in a new order, or a table of new numbers
    has_title: bool = False  # dates aside
    has_name: bool = False  # a title that is more than another page's with other numbers
    has_figures: bool = False  # a line with a number of its own, dates aside
    has_line: bool = False  # any, be it only a date
    source: int | None = None  # the page from which most of its text comes, the site's template aside
    quoted_chars: int = 0  # from that page
    new_chars: int = 0
    tokens: list[str] = field(default_factory=list)  # of its new lines
    numbers: set[str] = field(default_factory=set)  # the new ones
    shared: list[int] = field(default_factory=list)  # the keys that it has in common with other pages


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def has_the_name_of(title: str, other: str) -> bool:
    return {token for token in tokens_of(other) if not is_hash(token)} <= set(tokens_of(title))


class Novelty:
    """For one server, in one visit."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._salt = next(_salts)

    def learn(self, page_id: int, url: str, title: str, text: str, *, about: str = "", is_list: bool = False) -> News:
        """`about` is the title of the page of which it may be a view. What a list quotes is still news elsewhere."""
        news = News()
        quoted: Counter[int] = Counter()
        owner = -page_id if is_list else page_id

        def new_among(kind: str, pieces: Iterable[str], votes: Counter[int] | None = None) -> list[str]:
            return self._claim(owner, kind, pieces, news, votes)

        lines = new_among("line", text.split("\n", _MOST_LINES), quoted)
        fresh = _both_ends("\n".join(lines))
        echoes = set(tokens_of(f"{unquote(url)} {about}"))
        tokens = news.tokens = list(filterfalse(echoes.__contains__, tokens_of(fresh)))
        new_tokens = list(filterfalse(_DATE_OR_ID.fullmatch, new_among("token", tokens, quoted)))
        numbers = news.numbers = set(filter(_NUMBER.fullmatch, new_tokens))
        news.new_chars = sum(map(len, new_tokens)) - sum(map(len, numbers))
        news.has_words = news.new_chars > 0 or len(numbers) >= _TABLE_OF_NUMBERS
        own_title = _gist(without_dates(title), echoes)
        news.has_title = bool(own_title and new_among("title", [own_title]))
        name = _NUMBER.sub("", own_title).strip()
        news.has_name = bool(name and new_among("name", [name]))
        if not news.has_words:
            runs = set(runs_of(tokens))
            news.has_words = len(new_among("run", runs)) >= max(_FEWEST_NEW_RUNS, len(runs) / 3)
            lines = without_clocks(f"{title}\n{fresh}").split("\n")
            news.has_line = any(new_among("gist", (_gist(line, set(tokens_of(about))) for line in lines)))
            with_figures = filter(_DIGIT.search, map(without_dates, lines))
            news.has_figures = any(new_among("figures", (_gist(line, set()) for line in with_figures)))

        for source, chars in quoted.most_common(1):
            if chars >= _SHORTEST_QUOTE and 2 * chars > quoted.total() + news.new_chars:
                news.source, news.quoted_chars = source, chars
        return news

    def weigh_passages(self, page_id: int, news: News, source_text: str) -> None:
        """For a page that seems to quote another. Known words may make a new text, as nearly all do in Chinese."""
        runs = runs_of(news.tokens)
        own = set(self._claim(page_id, "run", runs, news, None))
        if own:  # a copy has none, and the source may be long
            own.difference_update(runs_of(tokens_of(source_text)))
        stretches = (list(stretch) for is_own, stretch in groupby(runs, own.__contains__) if is_own)
        chars = sum(run.index(" ") for stretch in stretches if len(stretch) >= _SHORTEST_PASSAGE for run in stretch)
        news.new_chars = max(news.new_chars, chars)
        news.has_words |= chars > 0
        if chars > news.quoted_chars:
            news.source = None

    def note_template(self, news: News) -> None:
        """For a page of content. What two of those share is their site's template."""
        self._memory.put_all(news.shared, _TEMPLATE)

    def _claim(self, owner: int, kind: str, pieces: Iterable[str], news: News, votes: Counter[int] | None) -> list[str]:
        """Returns the pieces that no other page has shown. The others count for the page that has."""
        distinct = list(dict.fromkeys(pieces))
        salt = hash((self._salt, kind))
        keys = [hash(piece) ^ salt for piece in distinct]
        new = {}
        for piece, key, first in zip(distinct, keys, self._memory.get_all(keys), strict=True):
            if first is None or first == owner or first < 0 < owner:
                new[key] = piece
            elif first > 0 and votes is not None:
                votes[first] += len(piece)
                news.shared.append(key)
        self._memory.put_all(new, owner)
        return list(new.values())


def _both_ends(text: str) -> str:
    return text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}"


def _gist(line: str, echoes: set[str]) -> str:
    return " ".join(token for token in tokens_of(line) if token not in echoes)


def runs_of(tokens: list[str]) -> list[str]:
    """Of three words each, less figures and dates."""
    figures = {token for token in set(tokens) if _NUMBER.fullmatch(token) or _DATE_OR_ID.fullmatch(token)}
    words = [token for token in tokens if token not in figures]
    return list(map(" ".join, zip(words, words[1:], words[2:], strict=False)))
