"""Whether a hyphen at a line's end is the word's own, by how the rest of the file spells it."""

import re
from collections import Counter
from string import punctuation

_BREAK = re.compile(r"-\n(?<=[^\W_]-\n)(?=[^\W_])(?!\d+$)", re.M)  # but not a page's number
_HEAD = re.compile(r"(-?)(\w+)\Z")
_TAIL = re.compile(r"(\w+)(-\w)?")
_LEFT_OPEN = re.compile(r"-\n(?<=\w\w\w-\n)(?=(?:and|und|oder|sowie|bzw\.) )")  # "pre- and post-war"
# For a word that the file has only once: an ending that is no word, and the usual halves of English compounds.
_ENDING = re.compile(r"\w{0,3}(?:[st]ions?|tional|ities|sity|lity|nity|tively)|ments?|ings?|tures?|tives?|ness", re.I)
_COMPOUND = re.compile(
    r"(?:self|non|well)-\w+|(?:part|full|long|short|high|low|cross)-(?!er|ne|est|age|light)\w{4,}"
    r"|\w{3,}-(?:based|related|specific|oriented|friendly|making|term)"
)
_PARTICIPLE = re.compile(r"\w{3,}ed|\w{4,}ing")
_PREFIXES = ("over", "under", "with")
_LONGEST_HALF = 40
_SHORTEST_WORD = 3
_AROUND_WORDS = punctuation + "‘’“”„«»"


def has_broken_words(text: str) -> bool:
    return _BREAK.search(text) is not None


def vocabulary(text: str) -> set[str]:
    """Its words in lower case, less those that a line's end has broken."""
    return {word.strip(_AROUND_WORDS) for word in set(text.replace("-\n", "\0").lower().split())}


def join_broken_words(pages: list[str], words: set[str]) -> list[str]:
    pages = [_LEFT_OPEN.sub("- ", page) for page in pages]
    verdicts = [{each.start(): _is_own(page, each.start(), words) for each in _BREAK.finditer(page)} for page in pages]
    counts = Counter(verdict for on_page in verdicts for verdict in on_page.values())
    # Word processors break no words unless they are told to, and typesetters break many.
    breaks_no_words = counts[True] > 2 + 4 * counts[False]

    def join(page: str, is_own: dict[int, bool | None]) -> str:
        kept = {place for place, verdict in is_own.items() if verdict or (verdict is None and breaks_no_words)}
        return _BREAK.sub(lambda match: "-" if match.start() in kept else "", page)

    return list(map(join, pages, verdicts))


def _is_own(page: str, hyphen: int, words: set[str]) -> bool | None:
    """None where nothing tells."""
    before = _HEAD.search(page, max(hyphen - _LONGEST_HALF, 0), hyphen)
    after = _TAIL.match(page, hyphen + 2)
    if not (before and after):
        return None
    head, tail = before[2], after[1]
    if head[-1].isdigit() or tail[0].isdigit():
        return True
    if f"{head}{tail}".lower() in words:
        return False
    if f"{head}-{tail}".lower() in words:
        return True
    changes_case = head[-1].isupper() != tail[0].isupper()
    is_in_a_chain = bool(before[1] or after[2])  # as in state-of-the-art, which no typesetter breaks elsewhere
    if changes_case or is_in_a_chain or min(len(head), len(tail)) == 1:
        return True
    # German, which writes its compounds as one word, gives them a capital.
    are_words = min(len(head), len(tail)) >= _SHORTEST_WORD and head in words and tail in words
    is_free_word = len(head) > _SHORTEST_WORD and head in words and head not in _PREFIXES
    qualifies_a_participle = is_free_word and _PARTICIPLE.fullmatch(tail)
    if are_words or qualifies_a_participle or _COMPOUND.fullmatch(f"{head}-{tail}".lower()):
        return True
    return False if _ENDING.fullmatch(tail) else None
