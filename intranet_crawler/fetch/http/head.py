"""The head of a request, written exactly, and the head of an answer, read as leniently as a browser reads it."""

import re
from typing import NamedTuple
from urllib.parse import quote

from intranet_crawler.fetch.http.connection import Connection
from intranet_crawler.fetch.messages import ExchangeError

MAX_HEAD = 256 * 1024  # as in Chromium
_MAX_JUNK = 1024

_STATUS_LINE = re.compile(rb"HTTP(?:/(\d(?:\.\d)?))?[ \t]+(\d{3})", re.I)
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_UNSENDABLE = re.compile(r"[^\x21-\x7e]+")
_CHARSET = re.compile(r";\s*charset=[^;]+", re.I)
_LINE_BREAKS = re.compile(r"[\r\n\0]")


class Head(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    last: dict[str, str]  # the last value under each name
    keep_alive: bool


def write_head(method: str, target: str, headers: dict[str, str]) -> bytes:
    target = _UNSENDABLE.sub(lambda match: quote(match[0], errors="replace"), target)
    lines = [f"{method} {target} HTTP/1.1", *[f"{name}: {value}" for name, value in headers.items()]]
    if _LINE_BREAKS.search("".join(lines)):
        lines = [_LINE_BREAKS.sub(" ", line) for line in lines]
    text = "\r\n".join(lines) + "\r\n\r\n"
    try:
        return text.encode("latin-1")
    except UnicodeEncodeError:
        return b"\r\n".join(map(_encode_line, text.split("\r\n")))


def _encode_line(line: str) -> bytes:
    try:
        return line.encode("latin-1")
    except UnicodeEncodeError:
        return line.encode(errors="replace")


async def read_head(connection: Connection) -> Head:
    """The head of the final answer. Interim ones, such as 100 Continue, are passed over."""
    while True:
        head = await _read_one(connection)
        if head.status >= 200 or head.status == 101:
            return head


async def _read_one(connection: Connection) -> Head:
    buffer = connection.buffer
    while not (status := _STATUS_LINE.search(buffer, 0, _MAX_JUNK)):
        if len(buffer) >= _MAX_JUNK or not await connection.fill():
            if buffer:
                raise ExchangeError("the server's answer is not HTTP")
            raise ExchangeError("the server closed the connection without an answer")
    version, code, start = status[1], int(status[2]), status.end()
    searched = start
    while not (end := _END_OF_HEAD.search(buffer, searched, MAX_HEAD)):
        if len(buffer) > MAX_HEAD:
            raise ExchangeError(f"the server sent more than {MAX_HEAD // 1024} kB of headers")
        searched = max(start, len(buffer) - 2)
        if not await connection.fill():
            # Small devices end a redirect by hanging up, with no empty line.
            if not (300 <= code < 400 and buffer.endswith(b"\n")):
                raise ExchangeError("the connection ended in the middle of the headers")
            buffer += b"\n"
    headers = parse_headers(connection.take(end.end())[start:].decode("latin-1").split("\n")[1:])
    last = dict(headers)
    if len(last) < len(headers) and "content-type" in last:
        last["content-type"] = _one_type([value for name, value in headers if name == "content-type"])
        headers = [header for header in headers if header[0] != "content-type"]
        headers.append(("content-type", last["content-type"]))
    wish = last.get("connection", "").lower()
    keep_alive = "close" not in wish if version == b"1.1" else "keep-alive" in wish
    return Head(code, headers, last, keep_alive)


def _one_type(values: list[str]) -> str:
    """The last that is a type. It inherits the charset of its like (Fetch Standard, "extract a MIME type")."""
    chosen = ""
    for value in values:
        essence = _essence(value)
        if "/" not in essence or essence == "*/*":
            continue
        inherited = _CHARSET.search(chosen) if essence == _essence(chosen) else None
        chosen = value + inherited[0] if inherited and not _CHARSET.search(value) else value
    return chosen or values[-1]


def _essence(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def parse_headers(lines: list[str]) -> list[tuple[str, str]]:
    headers: list[tuple[str, str]] = []
    for line in lines:
        if line.startswith((" ", "\t")) and headers:
            name, value = headers[-1]
            headers[-1] = name, (value + " " + line.strip(" \t\r")).strip(" ")
            continue
        name, colon, value = line.partition(":")
        if colon and name:
            headers.append((name.strip().lower(), value.strip(" \t\r")))
    return headers
