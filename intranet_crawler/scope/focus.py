"""How close a page, or a link that has not been followed yet, is to the user's keywords. Scores run from 0 to 1."""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

_ENDING = re.compile(r"(?<=\w{4})(?:ies|ing|ed|es|s|y|e)$")
_TEXT_READ = 50_000


class Topic:
    def __init__(self, keywords: Sequence[str]) -> None:
        self._patterns = [_pattern(keyword.lower()) for keyword in keywords]

    def page_score(self, title: str, text: str) -> float:
        text = text[:_TEXT_READ].lower()
        # A word that fills one line in twenty is as good as any more; a mention in passing counts for little.
        plenty = max(2, len(text) / 1500)
        density = sum(min(1, len(pattern.findall(text)) / plenty) for pattern in self._patterns) / len(self._patterns)
        return round(0.4 * self._share(title) + 0.6 * density, 3)

    def link_score(self, url: str, text: str, page_score: float) -> float:
        return 0.45 * self._share(text) + 0.25 * self._share(unquote(url.split("/", 3)[-1])) + 0.3 * page_score

    def _share(self, text: str) -> float:
        text = text.lower()
        return sum(bool(pattern.search(text)) for pattern in self._patterns) / len(self._patterns)


@lru_cache(maxsize=1)
def topic_of(keywords: tuple[str, ...]) -> Topic | None:
    return Topic(keywords) if keywords else None


def _pattern(keyword: str) -> re.Pattern[str]:
    """An English word matches at the start of a word, whatever its ending; other scripts match anywhere."""
    if not keyword.isascii():
        return re.compile(re.escape(keyword))
    return re.compile("(?<![a-z])" + re.escape(_ENDING.sub("", keyword)))
