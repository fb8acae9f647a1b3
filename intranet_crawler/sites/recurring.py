"""Text that recurs across a site, such as a menu or a clock, whether or not the markup says what it is."""

import re
from collections import Counter
from collections.abc import Collection

from intranet_crawler.documents import similarity
from intranet_crawler.scope.traps import DAY_OR_MONTH

WITNESSES = 8  # pages that are enough to show what a site repeats
_FEWEST_WITNESSES = 3
_FEWEST_OWN_CHARS = 25  # less is a caption or a date, and does not make a page another page
_ALIKE = 0.5

_NAME_OF_A_TIME = rf"\b(?:{DAY_OR_MONTH}|[ap]m)\b|(?:星期|周)[一二三四五六日天]|[上下]午"
_AGE = r"(?:\b(?:about|over|almost|less than) )?\b(?:an?|\d+) (?:second|minute|hour|day|week|month|year)s?\b"
_AGO = re.compile(rf"{_AGE} ago\b|\d+ ?个?(?:秒|分钟|小时|天|周|月|年)\s?之?前", re.I)
_FIGURE = rf"{_AGE}|\b[0-9a-f]{{6,}}+(?<![a-f]{{6}})\b|\d+(?:st|nd|rd|th)?|{_NAME_OF_A_TIME}"
_FIGURES = re.compile(rf"(?:{_FIGURE})(?:[ ,.:/-]*+(?:{_FIGURE}))*", re.I)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def masked(text: str) -> str:
    """With each run of numbers, dates and ages as one `#`, so that a clock reads the same at any time."""
    return _FIGURES.sub("#", text)


def without_ages(text: str) -> str:
    """`3 days ago` says the same as `2 days ago` did yesterday."""
    return _AGO.sub("#", text)


def without_drawings(text: str) -> str:
    """Lines of signs alone say nothing, and a challenge to robots draws new ones each time."""
    return "\n".join(filter(_LETTER_OR_DIGIT.search, text.split("\n")))


def differ_in_own_text(text: str, other: str, witnesses: Collection[str]) -> bool:
    """Whether two texts are alike only in what most `witnesses`, which are other pages of the site, say too."""
    if len(witnesses) < _FEWEST_WITNESSES:
        return False
    counts = Counter(line for witness in witnesses for line in set(witness.split("\n")))
    recurring = {line for line, count in counts.items() if count > len(witnesses) / 2}
    own = [masked("\n".join(line for line in each.split("\n") if line not in recurring)) for each in (text, other)]
    return min(map(len, own)) >= _FEWEST_OWN_CHARS and similarity.jaccard(*own) < _ALIKE
