"""What stands around the body of an RTF file: its properties, numbers, headers, comments and text boxes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.blocks import DamagedError, convert, text_of
from intranet_crawler.extract.office.hidden.rtf import tokens
from intranet_crawler.extract.titles import SizedLine

_ASIDE = re.compile(rb"\{\s*(?:\\\*\s*)?\\(?:(?:header|footer)[lrf]?|annotation|shptxt|dptxbxtext)(?![a-z])")
_TITLE = re.compile(rb"\{\\title(?![a-z])")
_HINT = re.compile(rb"\{\\(?:subject|keywords|doccomm)(?![a-z])")
_LIST_TEXT = re.compile(rb"\{\\(?:listtext|pntext)(?![a-z])((?:\\.|[^{}\\])*)\}", re.S)
_LIST_OF_A_PARAGRAPH = re.compile(rb"(?<!\\)\\(?:ls\d+|pnlvl[a-z]*\d*) ?")
_FORMATTING = re.compile(rb"\\(?!u-?\d)[a-z]+-?\d* ?|[\r\n]")
# One sign, with what stands in for it in old programs. Letters, digits and circled digits are no bullets.
_BULLET = re.compile(rb"[^\w]|o|\\'\w\w|\\u(?:-\d+|\d{3}|8\d{3}|9[5-9]\d\d|10\d{3})\b ?(?:\\'\w\w|\W)?")
_HEADING_STYLE = re.compile(rb" [Hh]eading ([1-9]);\}")  # LibreOffice gives it no level
_SIZED_TEXT = re.compile(r"(.*?) ?@@(\d+)", re.S)
_DEFAULT_HALF_POINTS = 24
_OPENING_PARAGRAPHS = 60
_TABLES = re.compile(rb"\{\\fonttbl")
_CHARSET = re.compile(rb"\\(?:ansicpg\d+|ansi|mac|pca?|deff\d+)(?![a-z])")
_BRACE = re.compile(rb"\\.|[{}]", re.S)
_DATES = [
    re.compile(rb"\\%s\s*\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)(?:\s*\\hr(\d+))?(?:\s*\\min(\d+))?" % name)
    for name in (b"revtim", b"creatim")
]


def prepared(data: bytes) -> bytes:
    """For anydoc, which would run a text box into the word before it, and knows few formats of numbers."""
    data = data.replace(b"\\shptxt", b"\\shptxt\\par")
    data = _HEADING_STYLE.sub(lambda style: b"\\outlinelevel%d%s" % (int(style[1]) - 1, style[0]), data)
    # Beside each paragraph stands its number as it was last shown, for programs that know no lists.
    if _LIST_TEXT.search(data):
        return _LIST_OF_A_PARAGRAPH.sub(b"{}", _LIST_TEXT.sub(_as_plain_text, data))
    return data


def add_parts(data: bytes, draft: Draft) -> None:
    """The groups that anydoc passes over are given to it again, as the body of a file with the same fonts."""
    head = b"{\\rtf1" + b"".join(_CHARSET.findall(data, 0, 1024))
    titles = list(islice(_groups(_TITLE, data), 2))  # a second one is in Unicode
    draft.titles.append(_converted(head, titles[-1:], draft))
    for hint in _groups(_HINT, data):
        draft.add_hint(_converted(head, [hint], draft))
    draft.add_opening(_first_page(data, draft))
    fonts = b"{\\fonttbl" + next(_groups(_TABLES, data), b"") + b"}"
    draft.add_missing(_converted(head + fonts, list(_groups(_ASIDE, data)), draft))
    for found in filter(None, (pattern.search(data) for pattern in _DATES)):
        with suppress(ValueError, OverflowError):
            year, month, day, hour, minute = (int(number or 0) for number in found.groups())
            draft.date(datetime(year, month, day, hour, minute))


def _as_plain_text(label: re.Match[bytes]) -> bytes:
    """A bullet is left out."""
    is_bullet = _BULLET.fullmatch(_FORMATTING.sub(b"", label[1]).strip())
    return b"{}" if is_bullet else b"{" + label[1].replace(b"\\pard", b"{}") + b"}"


def _first_page(data: bytes, draft: Draft) -> Iterator[SizedLine]:
    """anydoc gives no sizes, so it reads the file's start with the size written at the end of each paragraph."""
    pieces = []
    sizes = [_DEFAULT_HALF_POINTS]
    size_of_text = _DEFAULT_HALF_POINTS
    paragraphs = 0
    previous = b""
    for token in tokens(data):
        word = token["word"]
        if word in (b"par", b"cell", b"page"):
            pieces.append(b"{ @@%d}" % size_of_text)
            paragraphs += 1
        pieces.append(token[0])
        if word == b"page" or paragraphs > _OPENING_PARAGRAPHS:
            break
        if token[0] == b"{":
            sizes.append(sizes[-1])
        elif token[0] == b"}" and len(sizes) > 1:
            sizes.pop()
        elif word in (b"fs", b"plain") or (previous, word) == (b"dbch", b"afs"):  # the last is for Chinese
            sizes[-1] = int(token["number"] or _DEFAULT_HALF_POINTS)
        elif (token["text"] or b"").strip():
            size_of_text = sizes[-1]
        previous = word
    with suppress(DamagedError):
        document = convert(b"".join(pieces) + b"}" * (len(sizes) - 1), "rtf")
        for text, size in _SIZED_TEXT.findall(text_of(document.blocks, draft)):
            yield SizedLine(text, int(size) / 2)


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
        return text_of(convert(head + body + b"}", "rtf").blocks, draft)
    except DamagedError:
        return ""
