"""Small tools for XML that may be invalid or hostile. They take time in step with the input, and read no DTD."""

import html
import re

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
# The semicolon is required, or a bare `&copy=1` in a URL would become a copyright sign.
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_TAG = re.compile(r"<[A-Za-z_/?!][^<>]*+>")


def without_comments(xml: str) -> str:
    return _COMMENT.sub("", xml)


def unescape(text: str) -> str:
    return _REFERENCE.sub(lambda match: html.unescape(match[0]), text)


def text_of(xml: str) -> str:
    """The character data, with a line break for each tag."""
    return unescape(_TAG.sub("\n", _CDATA.sub(r"\1", without_comments(xml))))


def first_element_text(xml: str, name: str) -> str:
    match = re.search(f"<{name}(?:\\s[^<>]*+)?(?<!/)>(.{{0,2000}}?)</{name}>", xml, re.S)
    return text_of(match[1]) if match else ""
