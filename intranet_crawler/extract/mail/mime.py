"""A mail as it travels (RFC 5322 and MIME). Its subject is its title, and its attachments become members."""

import email
import mimetypes
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.reading import Attachment, Reading, Source
from intranet_crawler.extract.sniff import sniff
from intranet_crawler.states import Reason, RefusedError
from intranet_crawler.text.decode import decode

_BODY_TYPES = ("text/plain", "text/html", "text/rtf")
_SHOWN_HEADERS = ("From", "To", "Cc")  # never Bcc


def read_mime(source: Source) -> Reading:
    return read_message(email.message_from_bytes(source.body.removeprefix(b"\xef\xbb\xbf")), source, "eml")


def read_message(message: Message, source: Source, ending: str) -> Reading:
    draft = Draft(source)
    charset = next(filter(None, message.get_charsets()), "")
    subject = _decoded(message.get("Subject", ""), charset)
    draft.titles.append(subject)
    draft.add(subject)
    for name in _SHOWN_HEADERS:
        if value := _decoded(message.get(name, ""), charset):
            draft.add(f"{name}: {value}")
    with suppress(ValueError, OverflowError):
        draft.date(parsedate_to_datetime(str(message.get("Date", ""))))
    _add_part(message, draft, charset)
    reading = draft.finish(ending)
    if message.get_content_type() == "multipart/encrypted" or message.get_content_subtype().endswith("pkcs7-mime"):
        reading.remark = "Its body is encrypted or sealed, so only its headers were read."
        reading.attachments = []
    return reading


def _add_part(part: Message, draft: Draft, charset: str, *, is_alternative: bool = False) -> None:
    kind = part.get_content_type()
    name = _file_name(part, charset)
    if kind.startswith("multipart/") and part.is_multipart():
        children = _children(part)
        if kind == "multipart/alternative":
            # The richest comes last. The others seldom say more.
            for number, child in enumerate(reversed(children)):
                _add_part(child, draft, charset, is_alternative=is_alternative or number > 0)
        else:
            for child in children:
                _add_part(child, draft, charset, is_alternative=is_alternative)
    elif part.is_multipart():  # a forwarded mail
        for child in _children(part) if kind in ("message/rfc822", "message/global") else ():
            stem = name.removesuffix(".eml") or "message"
            draft.attachments.append(Attachment(f"{stem}.eml", child.as_bytes(), "message/rfc822"))
    elif kind.startswith("multipart/") or (kind in _BODY_TYPES and not name and not _is_attached(part)):
        (draft.add_missing if is_alternative else draft.add)(_body_text(part, draft))
    elif not kind.endswith("-signature"):
        name = name or f"attachment{mimetypes.guess_extension(kind) or ''}"
        draft.attachments.append(Attachment(name, _payload(part), _content_type(part)))


def _body_text(part: Message, draft: Draft) -> str:
    if part.get_content_type() not in ("text/html", "text/rtf"):
        return decode(_payload(part), _content_type(part)).text
    body = Source(url="mail:/", body=_payload(part), content_type=_content_type(part))
    try:
        reading = sniff(body).read(body)
    except RefusedError as error:
        if error.refusal.reason == Reason.TOO_LARGE:
            raise
        return ""
    for link in reading.links:
        if not link.url.startswith(("mail:", "cid:")):
            draft.links.add(link.url, link.text, follow=link.follow, hazard=link.hazard)
    return reading.text


def _is_attached(part: Message) -> bool:
    return part.get_content_disposition() == "attachment"


def _children(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message)]


def _payload(part: Message) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _content_type(part: Message) -> str:
    charset = part.get_content_charset()
    return part.get_content_type() + (f"; charset={charset}" if charset else "")


def _file_name(part: Message, charset: str) -> str:
    # The library would turn a name in raw bytes into question marks.
    decoded = Message()
    for name in ("Content-Disposition", "Content-Type"):
        if name in part:
            decoded[name] = _decoded(part[name], charset)
    return (decoded.get_filename() or "").replace("\\", "/").rpartition("/")[2]


def _decoded(header: object, charset: str) -> str:
    """A header may be in encoded words, or in the raw bytes of the body's charset."""
    try:
        pieces = decode_header(header)  # type: ignore[arg-type]
    except HeaderParseError:
        return str(header)
    words = []
    for piece, label in pieces:
        declared = charset if label in (None, "unknown-8bit") else label
        words.append(piece if isinstance(piece, str) else decode(piece, f"text/plain; charset={declared}").text)
    return " ".join("".join(words).split())
