"""One score from a page's words and its meaning."""

from collections.abc import Mapping

from intranet_crawler.search.engine import Similarity

_MOST_FOR_WORDS = 0.5
_JUST_BELOW = 0.99


def blended(
    by_words: Mapping[int, float], similarities: Mapping[int, Similarity], has_piece: list[bool]
) -> dict[int, float]:
    """The best page by words scores 1, and `has_piece` says which of the query's pieces it has."""
    share_of_words = _MOST_FOR_WORDS * _trust_in_words(has_piece)
    scores = {}
    for page, words in by_words.items():
        # A page that has no vector yet loses nothing by that. Nor does one whose script cannot have the words.
        similarity = similarities.get(page, Similarity(words, is_other_script=False))
        meaning = max(similarity.score, 0)
        if similarity.is_other_script:
            words = max(words, meaning)
        scores[page] = share_of_words * words + (1 - share_of_words) * meaning
    return _led_by_words(scores, by_words) if all(has_piece) else scores


def _trust_in_words(has_piece: list[bool]) -> float:
    """From 0 to 1. One word of three is often chance."""
    found = sum(has_piece)
    return 1 - (1 - found / len(has_piece)) ** found if found else 0


def _led_by_words(scores: dict[int, float], by_words: Mapping[int, float]) -> dict[int, float]:
    """A name or a number means little to a model, and some page is always the nearest. It must not come first."""
    leader = max((score for page, score in scores.items() if by_words[page]), default=1)
    related = {page: score for page, score in scores.items() if not by_words[page]}
    nearest = max(related.values(), default=0)
    if nearest < leader:
        return scores
    return scores | {page: score * _JUST_BELOW * leader / nearest for page, score in related.items()}
