"""Plain URLs in scripts. Nothing is run: a computed URL is not found."""

import html
import re
from collections.abc import Iterator

from intranet_crawler.extract.addresses import is_address, is_document, is_page_name, is_static_page

_STRING = r"""(?P<quote>["'])(?P<url>(?:(?!(?P=quote))[^\n]){1,2000})(?P=quote)(?!\s*\+)"""
_NAVIGATION = re.compile(
    r"(?:location(?:\.href)?\s*=|(?:location\.(?:assign|replace)|\bopen|navigate|showModalDialog)\s*\()\s*" + _STRING
)
_ARGUMENT = re.compile(r"[(,]\s*" + _STRING)
_CALL = re.compile(r"(?<![\w$])([\w$]++)\s*+\(([^()]{3,2000}+)\)")
_LEADS_SOMEWHERE = re.compile(
    r"^go(?:to)?(?![a-z])|open|nav|page|link|jump|redirect|visit|show|view|pop|window|download", re.I
)
_SENDS = re.compile(r"""ajax|\bfetch\b|xmlhttp|axios|beacon|\.send\b|submit|\bpost|postback|\.action\b""", re.I)
_LISTED_STRING = re.compile(r"""(?P<lead>[(\[,:=])\s*+(["'])(?P<url>[^"'\n<>]{5,500}+)\2(?=\s*+[,)\]};])""")
_WRITTEN_TAG = re.compile(r"""<(?:a|area|i?frame)\s[^<>]{6,2000}+>(?:[^<>'"`{]{1,200}+(?=<\\?/a))?""", re.I)
_WRITTEN_TARGET = re.compile(r"""\s(?:href|src)\s*=\s*(?:"([^"']+)"|'([^"']+)'|([^\s"'>]+))(?=[\s>/])""", re.I)
_COMPUTED = re.compile(r"""[{}`\\]|<%|%s|^\s*\+|\+\s*$|\s\+\s|\$\d""")
_COMMENTED_LINE = re.compile(r"\n[ \t]*+//.*")
_ESCAPED_PUNCTUATION = re.compile(r"""\\(["'/])""")
_ESCAPED_CHARACTER = re.compile(r"\\(?:u00|x)([0-7][\da-fA-F])|\\u([1-9a-cA-C][\da-fA-F]{3})")


def navigation_targets(script: str) -> list[str]:
    """Where a script sends the browser in so many words, as in `location.href = 'a.htm'`."""
    if "location" not in script and "open" not in script and "navigate" not in script and "Dialog" not in script:
        return []
    found = (_unescape(match["url"]) for match in _NAVIGATION.finditer(script))
    return [url for url in found if url.upper() not in ("GET", "POST", "HEAD", "PUT", "DELETE", "TEXT/HTML")]


def handler_targets(script: str) -> list[str]:
    """As `navigation_targets`, and also the pages passed to a site's own function, as in `popUp('a.htm')`."""
    return navigation_targets(script) or list(filter(is_page_name, _arguments(script)))


def passed_addresses(handler: str) -> Iterator[str]:
    """Paths and queries that name no file count only where the function's name says that it goes there."""
    if _SENDS.search(handler):
        return
    for call in _CALL.finditer(handler):
        if _LEADS_SOMEWHERE.search(call[1]):
            yield from filter(is_address, _arguments(f"({call[2]}"))


def written_tags(script: str) -> Iterator[str]:
    """The opening tags of the anchors and frames that a script writes, where their URLs are plain.

    An anchor's text comes along, if that is plain too.
    """
    for tag in _WRITTEN_TAG.findall(_without_comments(script)) if "<" in script else ():
        plain = _unescape(tag)
        target = _WRITTEN_TARGET.search(plain)
        if target and not _COMPUTED.search(html.unescape(target[target.lastindex or 0])):
            yield plain


def named_files(script: str) -> Iterator[str]:
    """The pages and documents that a script hands to a function or lists in an array, as a menu's script does."""
    sends = None
    for match in _LISTED_STRING.finditer(_without_comments(script)):
        url = _unescape(match["url"])
        if "." not in url or _COMPUTED.search(url):
            continue
        if is_document(url):
            # Further along, a bare name is more often the label of a file than its address.
            if "/" in url or match["lead"] == "(":
                yield url
        elif match["lead"] in "([," and _is_surely_a_page(url):
            # Any page may be where such a script posts to, as no document is.
            sends = bool(_SENDS.search(script)) if sends is None else sends
            if not sends:
                yield url


def _is_surely_a_page(value: str) -> bool:
    """A bare `menu.action` is as likely to be the name of an event."""
    return is_page_name(value) and (is_static_page(value) or "?" in value or "/" in value)


def _arguments(script: str) -> Iterator[str]:
    return (_unescape(match["url"]) for match in _ARGUMENT.finditer(script))


def _without_comments(script: str) -> str:
    return _COMMENTED_LINE.sub("", script)


def _unescape(literal: str) -> str:
    if "\\" not in literal:
        return literal
    plain = _ESCAPED_PUNCTUATION.sub(r"\1", literal)
    return _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1] or match[2], 16)), plain)
