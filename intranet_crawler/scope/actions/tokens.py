"""Tokens in URLs: those against forged requests, and those that open a user's feed or share to anyone."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from intranet_crawler.scope.actions.words import words_of

HIDDEN = "********"  # stands in for a token wherever a URL is kept

_FORGERY_NAME = re.compile(r"csrf|xsrf|nonce|sesskey|sectok|authenticity|forgery|verificationtoken|formhash|formkey")
_SECRET_NAME = re.compile(r"(?<!page)(?<!next)(?<!continuation)token$|secret|(?:api|access|auth|private|feed)key$")
_CHECK_NAME = re.compile(r"(?:hash|key|sig|signature|checksum|auth|check)$")
# What these hold says which thing is meant, however random it looks.
_NAME_OF_A_THING = re.compile(
    r".*(?:id|file|name|path|doc|document|title|page|url|rev|revision|version|commit|slug|tag)s?\d?"
    r"|[fhpqsv]|h[bp]|ver|sha1?|ref|from|to|after|before|cursor|query|search|media|image|sku|no|number"
)
_DIGITS_BY_CHANCE = re.compile(r"\d{16,}")  # a token in hex may have no letter
_UUID = re.compile(r"\{?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\}?", re.I)
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{10,}", re.I)
_TOKEN_CHARACTERS = re.compile(r"[\w+/=\\.:~-]{10,}", re.ASCII)
_CHANGE_OF_CLASS = re.compile(r"(?=\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z][A-Z\d]|[A-Z][a-z][A-Z])")
_SHARING = re.compile(r"rss\d?|atom|feeds?|ical|ics|webcal|shared?|sharing|public|invite|noauth|unsubscribe")
_PARAMETER = re.compile(r"([^&;=]+)(?:=([^&;]*))?")


def looks_random(text: str) -> bool:
    text = unquote(text)
    if text == HIDDEN or _HEX.fullmatch(text):
        return True
    if not _TOKEN_CHARACTERS.fullmatch(text) or _UUID.fullmatch(text):
        return False
    # Part numbers and dates change between letters and digits too, but in capitals, or seldom for their length.
    is_short_code = text.isupper() and len(text) < 20
    return not is_short_code and len(_CHANGE_OF_CLASS.findall(text)) >= max(3, len(text) / 6)


def forgery_tokens(query: str) -> Iterator[str]:
    """The values of the parameters that are named as such."""
    for key, value in _PARAMETER.findall(query):
        if value and _FORGERY_NAME.search(_plain(key)):
            yield value


def tokens_in(query: str, *, by_shape: bool) -> Iterator[str]:
    """Each token, as the query spells it."""
    yield from forgery_tokens(query)
    for key, value in _PARAMETER.findall(query):
        name = _plain(key)
        if value and _SECRET_NAME.search(name):
            yield value
        elif by_shape and value and looks_random(key):
            yield key
        elif by_shape and _is_token(name, value):
            yield value


def is_for_sharing(path: str) -> bool:
    folders = path.partition("?")[0]
    if folders.startswith(("/s/", "/index.php/s/")):
        return True
    return any(map(_SHARING.fullmatch, [*words_of(path), *folders.lower().split("/")]))


def tokens_in_folders(folders: str) -> Iterator[str]:
    for segment in folders.split("/"):
        stem = segment.partition(".")[0]
        if looks_random(stem) or _UUID.fullmatch(stem) or _DIGITS_BY_CHANCE.fullmatch(stem):
            yield stem


def _is_token(name: str, value: str) -> bool:
    if _CHECK_NAME.search(name) and re.fullmatch(r"(?=.*\d)[0-9a-f]{8,}", value):
        return True
    return looks_random(value) and not _NAME_OF_A_THING.fullmatch(name)


def _plain(key: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unquote(key).lower())
