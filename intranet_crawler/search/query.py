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
class Query:
    text: str = ""  # as typed, less its filters
    wanted: list[Phrase] = field(default_factory=list)
    unwanted: list[Phrase] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)


def parse(text: str, variants: Variants) -> Query:
    text = unicodedata.normalize("NFKC", _UNPRINTABLE.sub(" ", text[:MAX_LENGTH])).translate(_QUOTES)
    query = Query(" ".join(_PART.sub(lambda part: "" if part["filter"] else part[0], text).split()))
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


def all_of(phrases: list[Phrase]) -> str:
    """An FTS5 expression. Words hold only letters and digits, and stand in quotes, so none can be an operator."""
    return " AND ".join(map(_exactly, phrases))


def any_of(phrases: list[Phrase]) -> str:
    return " OR ".join(map(_exactly, phrases))


def loosely(phrases: list[Phrase]) -> str:
    """As `all_of`, but CJK words that were typed without spaces between them may stand apart on the page."""
    return " AND ".join(
        " AND ".join(map(_in_pieces, phrase.words)) if _may_come_apart(phrase) else _exactly(phrase)
        for phrase in phrases
    )


def pieces_of(phrases: list[Phrase]) -> list[Phrase]:
    """All that `loosely` may have matched."""
    pieces = list(phrases)
    for phrase in filter(_may_come_apart, phrases):
        for word in phrase.words:
            pieces += [Phrase((piece,)) for piece in (pairs_of(word) if _is_compound(word) else [word])]
    return list(dict.fromkeys(pieces))


def _exactly(phrase: Phrase) -> str:
    terms: list[str] = []
    for word in phrase.words:
        terms += [*pairs_of(word), word[-1]] if CJK_RUN.match(word) else [word]
    last = phrase.words[-1]
    if not CJK_RUN.match(last) or len(terms) == 1:
        return f'"{" ".join(terms)}"'
    # On the page the run may go on, so its last character need not stand alone.
    return f'"{" ".join(terms)}"*' if len(last) == 1 else f'"{" ".join(terms[:-1])}"'


def _may_come_apart(phrase: Phrase) -> bool:
    return not phrase.quoted and any(map(CJK_RUN.match, phrase.words))


def _is_compound(word: str) -> bool:
    return len(word) >= 4 and bool(CJK_RUN.match(word))


def _in_pieces(word: str) -> str:
    if not _is_compound(word):
        return _exactly(Phrase((word,)))
    # Wherever the words part, each character is in a pair with one of its neighbours. That needs no dictionary.
    pairs = [f'"{pair}"' for pair in pairs_of(word)]
    inner = [f"({pairs[n]} OR {pairs[n + 1]})" for n in range(1, len(pairs) - 2)]
    return " AND ".join([pairs[0], *inner, pairs[-1]])
