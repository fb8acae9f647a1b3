"""What a query means. Any text is a query: what is not syntax is words, and what is not a word is passed over."""

import re
import unicodedata
from dataclasses import dataclass, field

from intranet_crawler.search.terms import CJK_RUN, pairs_of, words_of
from intranet_crawler.search.variants import Variants

MAX_LENGTH = 500  # characters; the rest of a query is ignored

_QUOTES = str.maketrans(dict.fromkeys("“”„「」『』", '"'))
_UNPRINTABLE = re.compile("[\x00-\x1f\ud800-\udfff]")
_PART = re.compile(
    r"""(?P<minus>(?<!\S)-)?
    (?: (?P<filter>site|type|filetype):"?(?P<value>[^\s"]+)"?
      | "(?P<quoted>[^"]*)"?
      | (?P<bare>[^\s"、。,;]+) )""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Phrase:
    """Words that follow one another. `e-mail` is a phrase, too, but one that was not quoted."""

    words: tuple[str, ...]
    quoted: bool = False


@dataclass(frozen=True)
class Filter:
    name: str  # site or type
    value: str
    negated: bool = False


@dataclass
class ParsedQuery:
    text: str = ""  # as typed, less its filters
    wanted: list[Phrase] = field(default_factory=list)
    unwanted: list[Phrase] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)


def parse(text: str, variants: Variants) -> ParsedQuery:
    text = unicodedata.normalize("NFKC", _UNPRINTABLE.sub(" ", text[:MAX_LENGTH])).translate(_QUOTES)
    query = ParsedQuery(" ".join(_PART.sub(lambda part: "" if part["filter"] else part[0], text).split()))
    for part in _PART.finditer(text):
        if part["filter"]:
            name = part["filter"].casefold().removeprefix("file")
            query.filters.append(Filter("type" if name == "type" else "site", part["value"], bool(part["minus"])))
        elif words := words_of(part["quoted"] or part["bare"] or "", variants):
            # `--verbose` is an option that someone looks for.
            excluded = part["minus"] and not part[0].startswith("--")
            phrases = query.unwanted if excluded else query.wanted
            if (phrase := Phrase(tuple(words), quoted=not part["bare"])) not in phrases:
                phrases.append(phrase)
    return query


def pieces_of(phrases: list[Phrase]) -> list[Phrase]:
    """All that may have matched, where CJK words that were typed without spaces may stand apart on the page."""
    pieces = list(phrases)
    for phrase in filter(may_come_apart, phrases):
        for word in phrase.words:
            pieces += [Phrase((piece,)) for piece in (pairs_of(word) if is_compound(word) else [word])]
    return list(dict.fromkeys(pieces))


def may_come_apart(phrase: Phrase) -> bool:
    if phrase.quoted or not any(map(CJK_RUN.match, phrase.words)):
        return False
    return len(phrase.words) > 1 or is_compound(phrase.words[0])


def is_compound(word: str) -> bool:
    return len(word) >= 4 and bool(CJK_RUN.match(word))
