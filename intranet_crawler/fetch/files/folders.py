"""Paths on a file server, and the page that stands for a folder."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple
from urllib.parse import quote_from_bytes, unquote_to_bytes

from intranet_crawler.fetch.messages import FetchResponse
from intranet_crawler.scope import urls
from intranet_crawler.scope.shares import LITERAL_IN_PATHS
from intranet_crawler.text.decode import decode_text


class Entry(NamedTuple):
    name: bytes  # the server's own bytes
    is_folder: bool  # false for a link too: asking for it tells


def segments_of(path: str) -> list[bytes]:
    return [unquote_to_bytes(segment) for segment in path.split("/") if segment]


def is_plain_name(name: bytes) -> bool:
    """Whether a name stays within its folder, and within one command."""
    return bool(name) and not re.search(rb"[/\r\n\0]|(?:^|\\)\.\.?(?:\\|$)", name)


def url_path(segments: Sequence[bytes], *, is_folder: bool) -> str:
    path = "".join("/" + quote_from_bytes(segment, LITERAL_IN_PATHS) for segment in segments)
    return path + "/" if is_folder else path


def redirect(url: str, segments: Sequence[bytes], *, is_folder: bool = True) -> FetchResponse:
    """To another path on a URL's server."""
    location = urls.split(url)[0] + url_path(segments, is_folder=is_folder)
    return FetchResponse(status=301, headers=[("location", location)])


def folder_response(segments: Sequence[bytes], entries: Iterable[Entry]) -> FetchResponse:
    headers = [("content-type", "text/html; charset=utf-8")]
    return FetchResponse(status=200, headers=headers, body=folder_page(segments, entries))


def folder_page(segments: Sequence[bytes], entries: Iterable[Entry]) -> bytes:
    title = escape("".join(f"/{_readable(segment)}" for segment in segments) + "/")
    lines = [f'<!doctype html>\n<meta charset="utf-8">\n<title>{title}</title>\n<ul>']
    for name, is_folder in entries:
        href = url_path([*segments, name], is_folder=is_folder)
        label = _readable(name) + ("/" if is_folder else "")
        lines.append(f'<li><a href="{escape(href)}">{escape(label)}</a></li>')
    return "\n".join([*lines, "</ul>\n"]).encode()


def _readable(name: bytes) -> str:
    """A name is too short to guess from, so the two usual encodings come first, in their strictest form."""
    for encoding in ("utf-8", "gb2312"):
        try:
            return name.decode(encoding)
        except UnicodeDecodeError:
            continue
    return decode_text(name)
