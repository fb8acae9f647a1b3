"""A mail's bytes, cut into parts as mail programs do it. The library's parser gives up at the first bad header."""

import re
from email.message import Message
from email.parser import BytesHeaderParser

from intranet_crawler.text.decode import decode, is_wide

_FIELD = re.compile(rb"([!-9;-~]+)[ \t]*:")  # RFC 5322, 3.6.8 and 4.5
_EMPTY_LINE = re.compile(rb"\n\r?\n")
_BOUNDARY = re.compile(rb'boundary="?([^\s";]+)', re.I)
# A mailbox puts a line before the headers, and so do some programs that save a mail.
_LEADING_LINE = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*(?:(?!%s).+\n(?=%s))?" % (_FIELD.pattern, _FIELD.pattern))
_STRUCTURED = (b"content-", b"date:")  # fields that a few more words would spoil
_PARAMETER = re.compile(rb";|[\w*-]+=")
_SAYS_BASE64 = re.compile(rb"content-transfer-encoding:\s*base64", re.I)
_ENCODING = re.compile(r"[\w-]+")
_HTML_TAG = re.compile(rb"<(?:html|body|div|p|br|table)[\s/>]", re.I)
_BYTE_ENCODINGS = ("base64", "quoted-printable")
_FIRST_NAME_BYTES = 16  # further on, a part may be in UTF-16 though the mail is not
_MAX_DEPTH = 30


def parse_mail(data: bytes) -> Message:
    """A forwarded mail stays one part, with its bytes as they are."""
    if not is_wide(data[:_FIRST_NAME_BYTES]):
        return _parse(_LEADING_LINE.sub(b"", data), depth=0)
    # Saved as UTF-16, so its plain parts are no longer in the charsets that they name.
    message = _parse(_LEADING_LINE.sub(b"", decode(data).text.encode()), depth=0)
    for part in message.walk():
        is_encoded = part.get("Content-Transfer-Encoding") in _BYTE_ENCODINGS
        if part.get_content_maintype() == "text" and not is_encoded:
            part.set_param("charset", "utf-8")
    return message


def payload_of(part: Message) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _parse(data: bytes, depth: int, default_type: str = "text/plain") -> Message:
    fields, body = _split(data)
    part = _headers(_with_one_type(fields, body))
    part.set_default_type(default_type)
    sections = _sections(part, body) if depth < _MAX_DEPTH else []
    inner_type = "message/rfc822" if part.get_content_subtype() == "digest" else "text/plain"
    for section in sections:
        part.attach(_parse(section, depth + 1, inner_type))
    if not sections:
        part.set_payload(body.decode("ascii", "surrogateescape"))
    return part


def _split(data: bytes) -> tuple[list[bytes], bytes]:
    """The header fields, each as one line, and the body."""
    if not _FIELD.match(data):
        return [], data.removeprefix(b"\r").removeprefix(b"\n")
    head, *rest = _EMPTY_LINE.split(data, maxsplit=1)
    body = rest[0] if rest else b""
    lines = head.splitlines()
    end = _end_of_headers(lines, has_body=bool(body.strip()))
    if end < len(lines):
        body = b"\n".join([*lines[end:], b"", body])
    fields: list[list[bytes]] = []
    for line in lines[:end]:
        if name := _FIELD.match(line):
            fields.append([name[1] + b":" + line[name.end() :]])
        elif _goes_on(fields[-1], line):
            fields[-1].append(line)
    return [b" ".join(field) for field in fields], body


def _goes_on(field: list[bytes], line: bytes) -> bool:
    """Whether a line is the rest of a field, however badly it was folded."""
    if line[:1].isspace() or not field[0].lower().startswith(_STRUCTURED):
        return True
    last = field[-1].rstrip()
    is_unfinished = last.endswith((b":", b";", b",", b"=")) or last.count(b'"') % 2 == 1
    return is_unfinished or bool(_PARAMETER.match(line))


def _end_of_headers(lines: list[bytes], *, has_body: bool) -> int:
    """Of the lines before the first empty one. Some scripts put no empty line between the headers and the body."""
    boundaries = tuple(b"--" + boundary for line in lines for boundary in _BOUNDARY.findall(line))
    end = 0
    for number, line in enumerate(lines):
        if line.startswith(boundaries):
            return number
        is_folded = number == end and line[:1].isspace()
        if is_folded or _FIELD.match(line):
            end = number + 1
    is_one_line = end == len(lines) - 1
    cannot_be_body = any(map(_SAYS_BASE64.match, lines[:end])) and any(b" " in line.strip() for line in lines[end:])
    return len(lines) if has_body and (is_one_line or cannot_be_body) else end


def _with_one_type(fields: list[bytes], body: bytes) -> list[bytes]:
    """A gateway or a script adds a Content-Type to the one that is there. The body tells which is true."""
    types = [field for field in fields if field.lower().startswith(b"content-type:")]
    if len(types) < 2:
        return fields
    best = max(reversed(types), key=lambda field: _fit(_headers([field]), body))
    return [best, *(field for field in fields if field not in types)]


def _fit(part: Message, body: bytes) -> tuple[int, bool]:
    has_charset = part.get_content_charset("us-ascii") != "us-ascii"
    if part.get_content_maintype() == "multipart":
        return (3 if _sections(part, body) else 0), has_charset
    # An encoded body shows no tags. Plain text is the default, so any other type was somebody's choice.
    is_belied = part.get_content_subtype() == "html" and b" " in body.strip() and not _HTML_TAG.search(body)
    return (1 if is_belied or part.get_content_type() == "text/plain" else 2), has_charset


def _headers(fields: list[bytes]) -> Message:
    headers = BytesHeaderParser().parsebytes(b"\n".join([*fields, b""]))
    headers.set_payload([])
    # The library decodes nothing if a space or a comment follows the encoding's name.
    if encoding := _ENCODING.search(str(headers.get("Content-Transfer-Encoding", ""))):
        headers.replace_header("Content-Transfer-Encoding", encoding[0].lower())
    return headers


def _sections(part: Message, body: bytes) -> list[bytes]:
    """RFC 2046, 5.1.1. There are none if it is no multipart, or its boundary is never met."""
    boundary = part.get_boundary() if part.get_content_maintype() == "multipart" else None
    if not boundary:
        return []
    delimiter = re.compile(rb"\n--%s(--)?[ \t]*\r?(?=\n|\Z)" % re.escape(boundary.encode(errors="replace")))
    _preamble, *rest = delimiter.split(b"\n" + body)
    sections = []
    for closing, section in zip(rest[::2], rest[1::2], strict=True):
        if closing:
            break
        sections.append(section[1:].removesuffix(b"\r"))
    return sections
