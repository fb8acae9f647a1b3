"""A mail as it travels (RFC 5322 and MIME). Its subject is its title, and its attachments become members."""

import mimetypes
import re
from email.message import Message

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.mail.headers import file_name, header_text
from intranet_crawler.extract.mail.parts import parse_mail, payload_of
from intranet_crawler.extract.mail.signed import signed_content
from intranet_crawler.extract.reading import Attachment, Reading, Source
from intranet_crawler.extract.sniff import sniff
from intranet_crawler.states import Reason, RefusedError
from intranet_crawler.text.decode import decode

_BODY_TYPES = ("text/plain", "text/html", "text/rtf")
_SHOWN_HEADERS = ("From", "To", "Cc")  # never Bcc
_STARTS_WITH_HEADER = re.compile(rb"[A-Za-z][\w-]*:")
_CLEAR_SIGNED = re.compile(  # RFC 9580, 7.1
    r"^-----BEGIN PGP SIGNED MESSAGE-----\s+(?:Hash: .*\n)*"
    r"|^-----BEGIN PGP SIGNATURE-----[^-]*+(?:-(?!-)[^-]*+)*+-----END PGP SIGNATURE-----",
    re.M,
)
_SOFT_BREAK = re.compile(r"(?<!^--) \r?\n(?!>)", re.M)  # RFC 3676, 4.1
_ENCRYPTED = "Its body is encrypted, so only its headers were read."


def read_mime(source: Source) -> Reading:
    return read_message(parse_mail(source.body), source, "eml")


def read_message(message: Message, source: Source, ending: str) -> Reading:
    draft = Draft(source)
    charset = next(filter(None, message.get_charsets()), "")
    subject = header_text(message, "Subject", charset)
    draft.titles.append(subject)
    draft.add(subject)
    for name in _SHOWN_HEADERS:
        if value := header_text(message, name, charset):
            draft.add(f"{name}: {value}")
    draft.add_hint(header_text(message, "Keywords", charset))
    draft.date(str(message.get("Date", "")))
    _add_part(message, draft, charset)
    return draft.finish(ending)


def _add_part(part: Message, draft: Draft, charset: str, *, is_alternative: bool = False) -> None:
    kind = part.get_content_type()
    name = file_name(part, charset)
    if kind == "multipart/encrypted":
        draft.remark = _ENCRYPTED
    elif kind.endswith("pkcs7-mime") or name.lower() == "smime.p7m":
        _add_wrapped(part, name, draft, charset)
    elif kind == "multipart/alternative" and part.is_multipart():
        # The richest comes last. The others seldom say more.
        for number, child in enumerate(reversed(_children(part))):
            _add_part(child, draft, charset, is_alternative=is_alternative or number > 0)
    elif part.is_multipart():
        for child in _children(part):
            _add_part(child, draft, charset, is_alternative=is_alternative)
    elif kind in ("message/rfc822", "message/global"):
        stem = name.removesuffix(".eml") or "message"
        draft.attachments.append(Attachment(f"{stem}.eml", payload_of(part), "message/rfc822"))
    elif kind.startswith("multipart/") or (kind in _BODY_TYPES and not name and not _is_attached(part)):
        (draft.add_missing if is_alternative else draft.add)(_body_text(part, draft))
    elif not (kind.endswith("-signature") or kind.startswith("message/")):  # the latter is a report for programs
        draft.add_hint(name)  # so that one which cannot be read is found too
        name = name or f"attachment{mimetypes.guess_extension(kind) or ''}"
        draft.attachments.append(Attachment(name, payload_of(part), _content_type(part)))


def _add_wrapped(part: Message, name: str, draft: Draft, charset: str) -> None:
    """What S/MIME has signed or encrypted. Outlook keeps a mail that is signed in the clear under the same name."""
    data = payload_of(part)
    content = data if _STARTS_WITH_HEADER.match(data) else signed_content(data)
    if content is None:
        draft.remark = _ENCRYPTED
    elif name.lower() in ("", "smime.p7m"):
        _add_part(parse_mail(content), draft, charset)
    else:  # a signed file, such as offer.pdf.p7m
        draft.attachments.append(Attachment(name.removesuffix(".p7m"), content))


def _body_text(part: Message, draft: Draft) -> str:
    if part.get_content_type() not in ("text/html", "text/rtf"):
        return _plain_text(part)
    body = Source(url="mail:/", body=payload_of(part), content_type=_content_type(part))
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


def _plain_text(part: Message) -> str:
    text = _CLEAR_SIGNED.sub("", decode(payload_of(part), _content_type(part)).text)
    if str(part.get_param("format")).lower() != "flowed":
        return text
    # With delsp, a line may end in the middle of a word.
    return _SOFT_BREAK.sub("" if str(part.get_param("delsp")).lower() == "yes" else " ", text)


def _is_attached(part: Message) -> bool:
    return part.get_content_disposition() == "attachment"


def _children(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message)]


def _content_type(part: Message) -> str:
    charset = part.get_content_charset()
    return part.get_content_type() + (f"; charset={charset}" if charset else "")
