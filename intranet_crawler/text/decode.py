"""From bytes to text: the browser's order (BOM, header, meta, detection), unless the bytes say it is wrong."""

import codecs
import re
from typing import NamedTuple

from intranet_crawler.text.charsets import MULTIBYTE, charset_named, charset_of, decode_as

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32le"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32be"),
    (codecs.BOM_UTF16_LE, "utf-16le"),
    (codecs.BOM_UTF16_BE, "utf-16be"),
)
_WIDE_BOMS = tuple(bom for bom, charset in _BOMS if charset != "utf-8")
_WESTERN = "windows-1252"
_DECLARATION_REACH = 65_536  # browsers start again when they meet a late declaration
_DECLARATION = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:meta[\s/][^<>]{0,500}?charset|\?xml\s[^<>]{0,100}?encoding)\s*=\s*["']?\s*([\w.:-]+)""",
    re.I | re.S,
)
_SAMPLE_BYTES = 32_768
_CONFIRMING_BYTES = 2048
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_LOW_BYTES = bytes(range(128))
_HIGH_BYTE_RUN = re.compile(rb"[\x80-\xff]{3,}")
_JIS_ESCAPE = re.compile(rb"\x1b\$[B@]")
_CONVINCING_HIGH_BYTES = 12  # detection on less is too unsure to overrule a declaration


class Decoded(NamedTuple):
    text: str
    charset: str


def decode_text(data: bytes) -> str:
    """A plain file of unknown encoding."""
    return decode(data).text


def is_wide(data: bytes) -> bool:
    """Whether it is text in UTF-16 or UTF-32."""
    return data.startswith(_WIDE_BOMS) or _unmarked_utf16(data) is not None


def decode(data: bytes, content_type: str = "", *, markup: bool = False) -> Decoded:
    """With `markup`, a declaration in the data counts too."""
    for bom, marked in _BOMS:
        if data.startswith(bom):
            return Decoded(decode_as(data[len(bom) :], marked), marked)
    if wide := _unmarked_utf16(data):
        return Decoded(decode_as(data, wide), wide)
    header = charset_of(content_type)
    if data.isascii():
        if b"\x1b" in data and _JIS_ESCAPE.search(data):
            return Decoded(decode_as(data, "iso-2022-jp"), "iso-2022-jp")
        # The charset still matters, as it spells the queries of the page's links.
        charset = header or (_declared_in(data) if markup else None) or "utf-8"
        return Decoded(data.decode("ascii"), "utf-8" if charset.startswith("utf-16") else charset)
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = None
    if text is not None and (header == "utf-8" or len(data) - len(text) >= _CONVINCING_HIGH_BYTES):
        return Decoded(text, "utf-8")
    declared = [charset for charset in (header, _declared_in(data) if markup else None) if charset]
    # Legacy text is hardly ever valid UTF-8 by chance, but for a few double-byte characters.
    if text is not None and (not MULTIBYTE.intersection(declared) or max(text) >= "\u0800"):
        return Decoded(text, "utf-8")
    return _decode_legacy(data, declared)


def _unmarked_utf16(data: bytes) -> str | None:
    """UTF-16 without a BOM shows by its zero bytes, which all fall on one side of each pair."""
    head = data[:2048]
    if b"\0" not in head:
        return None
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) * 16 < len(head) or min(even, odd) * 4 > max(even, odd):
        return None
    return "utf-16le" if odd > even else "utf-16be"


def _declared_in(data: bytes) -> str | None:
    for match in _DECLARATION.finditer(data, 0, _DECLARATION_REACH):
        if match[1] and (charset := charset_named(match[1].decode())):
            # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
            return "utf-8" if charset.startswith("utf-16") else charset
    return None


def _decode_legacy(data: bytes, declared: list[str]) -> Decoded:
    as_utf8 = decode_as(data, "utf-8")
    if _is_damaged_utf8(as_utf8, trusted="utf-8" in declared):
        return Decoded(as_utf8, "utf-8")
    sample = _sample(data)
    fitting = [charset for charset in declared if _fits(sample, charset)]
    both_agree = len(fitting) == 2 and fitting[0] == fitting[1] != _WESTERN
    charset = fitting[0] if both_agree else _choose(sample, fitting)
    return Decoded(decode_as(data, charset), charset)


def _sample(data: bytes) -> bytes:
    """A stretch around the first bytes that are not ASCII, as only those tell charsets apart."""
    first = _HIGH_BYTE.search(data)
    start = max(0, first.start() - 64) // 2 * 2 if first else 0
    return data[start : start + _SAMPLE_BYTES]


def _is_damaged_utf8(text: str, *, trusted: bool) -> bool:
    """UTF-8 with a character cut in half, or with a few bytes pasted in from elsewhere."""
    broken = text.count("\ufffd")
    whole = len(text) - len(text.encode("ascii", "ignore")) - broken
    return whole >= broken * (2 if trusted else 8) > 0


def _fits(sample: bytes, charset: str) -> bool:
    if charset.startswith("utf-"):
        return charset != "utf-8" and b"\0" in sample
    text = decode_as(sample, charset)
    return text[:-1].count("\ufffd") * 50 <= len(sample.translate(None, _LOW_BYTES))


def _choose(sample: bytes, declared: list[str]) -> str:
    # Loaded here, as most runs never need it.
    from chardetng_py import EncodingDetector  # type: ignore[import-untyped, unused-ignore]

    detector = EncodingDetector()
    # Detection is slow, and little of it is needed to confirm what an author chose.
    is_chosen = any(charset != _WESTERN for charset in declared)
    sample = sample[:_CONFIRMING_BYTES] if is_chosen else sample
    detector.feed(sample, last=False)
    guess = charset_named(detector.guess(tld=None, allow_utf8=False)) or _WESTERN
    high_bytes = len(sample.translate(None, _LOW_BYTES))
    # Western is also the detector's answer when it has too little to go on.
    if not declared or (guess in declared and (guess != _WESTERN or high_bytes >= _CONVINCING_HIGH_BYTES)):
        return guess
    # Servers and editors say ISO-8859-1 by default. Any other charset was somebody's choice.
    charset = next((charset for charset in declared if charset != _WESTERN), _WESTERN)
    if charset == _WESTERN:
        # Western text has its accents here and there; other scripts come in runs.
        in_runs = sum(map(len, _HIGH_BYTE_RUN.findall(sample)))
        is_wrong = high_bytes >= _CONVINCING_HIGH_BYTES // 2 and in_runs * 3 >= high_bytes
        is_wrong = is_wrong or (guess in MULTIBYTE and high_bytes >= _CONVINCING_HIGH_BYTES)
    else:
        is_wrong = high_bytes >= 4 * _CONVINCING_HIGH_BYTES and guess in MULTIBYTE and charset != "gb18030"
    return guess if is_wrong else charset
