"""One order from several kinds of evidence, with the copies of a page folded into one result."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

# What the best page by each kind of evidence gains. Together the first four stay below an exact title.
TEXT = 1.0
NAMES = 1.0
MENUS = 0.1  # the whole text, where a word is so common that TEXT is judged without the menus
SHORT_TITLE = 0.5  # the query is the title, less the site's name after it
TITLE = 3.0


class Candidate(NamedTuple):
    page: int
    original: int  # itself, unless it is a copy
    server: int
    content_type: str
    strength: float  # above 0; comparable within one kind of evidence


class Ranked(NamedTuple):
    shown: Candidate
    score: float
    copies: int  # further matching pages that this one stands for


def rank(evidence: Iterable[tuple[float, Sequence[Candidate]]]) -> list[Ranked]:
    """`evidence` pairs a weight with its candidates. BM25 has no fixed scale, so each kind is scaled to its best."""
    scores: dict[int, float] = {}
    groups: dict[int, list[Candidate]] = {}
    for weight, candidates in evidence:
        scale = weight / max((candidate.strength for candidate in candidates), default=1)
        for candidate in candidates:
            if candidate.page in scores:
                scores[candidate.page] += scale * candidate.strength
            else:
                scores[candidate.page] = scale * candidate.strength
                groups.setdefault(candidate.original, []).append(candidate)
    ranked = [
        Ranked(group[0], scores[group[0].page], 0) if len(group) == 1 else _fold(group, scores)
        for group in groups.values()
    ]
    ranked.sort(key=lambda result: (-result.score, result.shown.page))
    return ranked


def _fold(group: list[Candidate], scores: dict[int, float]) -> Ranked:
    """The original speaks for its copies, unless the query is the title of one of those."""
    shown = max(group, key=lambda c: (scores[c.page] >= TITLE, c.page == c.original, scores[c.page], -c.page))
    return Ranked(shown, max(scores[candidate.page] for candidate in group), len(group) - 1)
