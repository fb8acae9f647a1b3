"""What a query means. Any text is a query: what is not syntax is words, and what is not a word is passed over."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from intranet_crawler.scope import shares, urls
from intranet_crawler.search.terms import CJK, LETTER, POSSESSIVE, STAR, WORD, Words, words_of
from intranet_crawler.search.variants import Variants

MAX_LENGTH = 500  # characters; the rest of a query is ignored
DATE = "[0-9]{4}(?:[-/][0-9]{1,2}){0,2}"

_QUOTES = str.maketrans(dict.fromkeys("“”„「」『』", '"'))
_UNPRINTABLE = re.compile("[\x00-\x1f\ud800-\udfff]")
_PART = re.compile(
    rf"""(?P<minus>(?<!\S)-)?
    (?: (?P<filter>(?a:site|type|filetype|(?:after|before)(?=:"?{DATE}(?![^\s"])))):"?(?P<value>[^\s"]+)"?
      | "(?P<quoted>[^"]*)"?
      | (?P<bare>(?:[^\s"、。,;]|(?<=\d),(?=\d{{1,3}}(?!\d)))+) )""",
    re.IGNORECASE | re.VERBOSE,
)
_PREFIX = re.compile(rf"{LETTER}{{2}}\*[?!.)]*$")
_WITHOUT_SCHEME = re.compile(r"[\w.-]+(:\d+)?/\S*|[\w-]+(\.[\w-]+)+(:\d+)?")
_UNFINISHED_WORD = re.compile(rf"[^\s{CJK}]*$")


@dataclass(frozen=True)
class Phrase:
    """Words that follow one another. `e-mail` is a phrase, too, but one that was not quoted."""

    words: Words
    quoted: bool = False
    typed: str = field(default="", compare=False)


@dataclass(frozen=True)
class Filter:
    name: str  # site, type, after or before
    value: str
    negated: bool = False

    def __str__(self) -> str:
        return f"{'-' * self.negated}{self.name}:{self.value}"


@dataclass
class ParsedQuery:
    text: str = ""  # as typed, less its filters
    wanted: list[Phrase] = field(default_factory=list)
    unwanted: list[Phrase] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)


def shortened(text: str, length: int = MAX_LENGTH) -> str:
    """The part of a query that counts. It ends between two words."""
    if len(text) <= length:
        return text
    whole_words = _UNFINISHED_WORD.sub("", text[: length + 1])
    return (whole_words.rstrip() or text)[:length]


def parse(text: str, variants: Variants) -> ParsedQuery:
    text = _tidy(text)
    query = ParsedQuery(" ".join(_PART.sub(lambda part: "" if part["filter"] else part[0], text).split()))
    for part in _PART.finditer(text):
        if part["filter"]:
            name = part["filter"].lower().removeprefix("file")
            query.filters.append(Filter(name, part["value"], bool(part["minus"])))
            continue
        typed = part["quoted"] or POSSESSIVE.sub("", part["bare"] or "")
        words = words_of(typed, variants)
        if not words:
            continue
        if part["bare"] and _PREFIX.search(typed):
            words[-1] += STAR
        phrases = query.unwanted if _is_excluded(part) else query.wanted
        phrases.append(Phrase(tuple(words), quoted=not part["bare"], typed=typed))
    return query


def respelt(text: str, corrections: Mapping[str, str]) -> str:
    """The query with other words for some, given in lower case. Quotes, `-word` and filters stay as they are."""

    def respell_part(part: re.Match[str]) -> str:
        if not part["bare"] or _is_excluded(part):
            return part[0]
        return WORD.sub(lambda word: corrections.get(word[0].lower(), word[0]), part[0])

    return _PART.sub(respell_part, _tidy(text))


def urls_meant_by(address: str) -> Iterator[str]:
    """For an address as someone would paste it, the likeliest first."""
    address = address.strip().strip('<>"')
    if _WITHOUT_SCHEME.fullmatch(address):
        spellings = [scheme + address for scheme in urls.WEB]
    else:
        spellings = [shares.url_of(address) or address]
    for spelling in spellings:
        url = urls.normalize(spelling) or ""
        if not url.startswith(urls.FETCHABLE):
            continue
        # What follows # is a member of an archive, or else a place on the page.
        if member := quote(unquote(spelling.partition("#")[2]), errors="replace"):
            yield f"{url}#{member}"
        yield url


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", _UNPRINTABLE.sub(" ", shortened(text))).translate(_QUOTES)


def _is_excluded(part: re.Match[str]) -> bool:
    # `--verbose` is an option that someone looks for.
    return bool(part["minus"]) and not part[0].startswith("--")
