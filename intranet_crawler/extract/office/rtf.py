"""What stands around the body of an RTF file: its title and date, headers, comments and text boxes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice

import anydoc

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.blocks import text_of

_ASIDE = re.compile(rb"\{\s*(?:\\\*\s*)?\\(?:(?:header|footer)[lrf]?|annotation|shptxt|dptxbxtext)(?![a-z])")
_TITLE = re.compile(rb"\{\\title(?![a-z])")
_TABLES = re.compile(rb"\{\\fonttbl")
_CHARSET = re.compile(rb"\\(?:ansicpg\d+|ansi|mac|pca?|deff\d+)(?![a-z])")
_BRACE = re.compile(rb"\\.|[{}]", re.S)
_DATES = [
    re.compile(rb"\\%s\s*\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)(?:\s*\\hr(\d+))?(?:\s*\\min(\d+))?" % name)
    for name in (b"revtim", b"creatim")
]


def with_boxes_apart(data: bytes) -> bytes:
    """For anydoc, which would run a text box into the word before it."""
    return data.replace(b"\\shptxt", b"\\shptxt\\par")


def add_parts(data: bytes, draft: Draft) -> None:
    """The groups that anydoc passes over are given to it again, as the body of a file with the same fonts."""
    head = b"{\\rtf1" + b"".join(_CHARSET.findall(data, 0, 1024))
    titles = list(islice(_groups(_TITLE, data), 2))  # a second one is in Unicode
    draft.titles.append(_converted(head, titles[-1:], draft))
    fonts = b"{\\fonttbl" + next(_groups(_TABLES, data), b"") + b"}"
    draft.add_missing(_converted(head + fonts, list(_groups(_ASIDE, data)), draft))
    for found in filter(None, (pattern.search(data) for pattern in _DATES)):
        with suppress(ValueError, OverflowError):
            year, month, day, hour, minute = (int(number or 0) for number in found.groups())
            draft.date(datetime(year, month, day, hour, minute))


def _groups(opening: re.Pattern[bytes], data: bytes) -> Iterator[bytes]:
    """What each holds between its opening and its closing brace."""
    position = 0
    while start := opening.search(data, position):
        depth = 1
        for token in _BRACE.finditer(data, start.end()):
            depth += {b"{": 1, b"}": -1}.get(token[0], 0)
            if not depth:
                yield data[start.end() : token.start()]
                position = token.end()
                break
        else:
            return


def _converted(head: bytes, groups: list[bytes], draft: Draft) -> str:
    if not groups:
        return ""
    # A header may have a text box in it.
    nested = [inner for group in groups for inner in _groups(_ASIDE, group)]
    body = b"".join(b"{\\pard " + group + b"\\par}" for group in groups + nested)
    try:
        return text_of(anydoc.to_document(head + body + b"}", "rtf"), draft, notes_headings=False)
    except anydoc.ConvertError:
        return ""
