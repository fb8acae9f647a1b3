"""The text of a mail's header, in which encoded words (RFC 2047) may stand beside raw bytes (RFC 6532)."""

import binascii
import re
from collections.abc import Iterator
from email.message import Message
from itertools import groupby

from intranet_crawler.text.decode import decode

# Senders leave spaces and question marks in a word, and gateways cut off the end of the last one.
_ENCODED_WORD = re.compile(
    rb"=\?([\w.:-]*)(?:\*[\w-]+)?\?([bq])\?((?:[^?]|(?<!=)\?(?!=|\Z))*+)(?:\?=|\??\Z)",
    re.I,
)
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/]")


def header_text(message: Message, name: str, charset: str) -> str:
    """`charset` is the body's, which raw bytes are likely to be in too."""
    value = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    unfolded = b" ".join(str(value).encode(errors="surrogateescape").split())
    texts = []
    # Neighbouring words are joined as bytes, since senders cut them in the middle of a character.
    for label, pieces in groupby(_pieces(unfolded), key=lambda piece: piece[0]):
        data = b"".join(piece for _, piece in pieces)
        texts.append(decode(data, f"text/plain; charset={label or charset}").text)
    return " ".join("".join(texts).split())


def file_name(part: Message, charset: str) -> str:
    # The library would turn a name in raw bytes into question marks.
    decoded = Message()
    for name in ("Content-Disposition", "Content-Type"):
        if name in part:
            decoded[name] = header_text(part, name, charset)
    return (decoded.get_filename() or "").replace("\\", "/").rpartition("/")[2]


def _from_base64(data: bytes) -> bytes:
    """Whatever its padding."""
    digits = _NOT_BASE64.sub(b"", data)
    if len(digits) % 4 == 1:
        digits = digits[:-1]
    return binascii.a2b_base64(digits + b"==")


def _pieces(value: bytes) -> Iterator[tuple[str, bytes]]:
    """Each with the label of its charset, which is empty for raw bytes."""
    position = 0
    for word in _ENCODED_WORD.finditer(value):
        before = value[position : word.start()]
        if before.strip():  # the space between two encoded words is not shown
            yield "", before
        label, encoding, text = word.groups()
        data = _from_base64(text) if encoding.lower() == b"b" else binascii.a2b_qp(text, header=True)
        yield label.decode().lower(), data
        position = word.end()
    yield "", value[position:]
