"""The path of a URL's plain copy.

No two URLs share a path, and no file can have the name of a folder, whatever order they come in: a file's name holds
a dot and never ends in `@`, and a folder's name ends in `@` if it holds a dot. A URL's own `@` is escaped.
"""

import hashlib
import mimetypes
import re
from urllib.parse import unquote

from intranet_crawler.scope import urls

_LONGEST_NAME = 200  # bytes, of the 255 that file systems allow
_LONGEST_PATH = 1000
_ESCAPED = re.compile(r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|%@\u202a-\u202e\u2066-\u2069\udc80-\udcff]|^[.-]|[. ]$')
_ESCAPED_DELIMITER = re.compile("(%(?:2[6BC]|3[BD]))", re.I)  # & + , ; = mean something else when they are plain
_TYPES = mimetypes.MimeTypes()  # Python's own table, so that the names are the same on every machine


def extension_for(content_type: str) -> str:
    return _TYPES.guess_extension(content_type.partition(";")[0].strip().lower()) or ".bin"


def path_for(url: str, extension: str) -> list[str]:
    """The folders and the file's name. None of them is empty, starts with a dot or holds a slash."""
    origin = urls.origin_of(url)
    path, _, query = urls.split(url)[1].partition("?")
    *folders, name = map(_escape, path[1:].split("/"))
    if not name:
        name = "@index" + (f"@{_escape(query)}" if query else "") + extension
    elif query or "." not in name:
        name += f"@{_escape(query)}{extension}"
    site = _fit(f"{origin.scheme}_{_escape(origin.host)}_{origin.port}", "")
    parts = [_fit(f"{folder}@" if "." in folder or not folder else folder, "@") for folder in folders]
    parts.append(_fit(name, extension))
    if sum(len(part.encode()) + 1 for part in parts) > _LONGEST_PATH:
        parts = ["@deep", _digest(url) + extension]
    return [site, *parts]


def _escape(segment: str) -> str:
    """Readable, Chinese included, except for what a file system or a shell would take for more than a name."""
    parts = _ESCAPED_DELIMITER.split(segment)
    parts[::2] = map(_readable, parts[::2])
    parts[1::2] = map(str.upper, parts[1::2])  # the delimiters
    return "".join(parts)


def _readable(part: str) -> str:
    text = unquote(part, errors="surrogateescape")
    return _ESCAPED.sub(lambda match: "".join(f"%{b:02X}" for b in match[0].encode(errors="surrogateescape")), text)


def _fit(name: str, ending: str) -> str:
    encoded = name.encode()
    if len(encoded) <= _LONGEST_NAME:
        return name
    return f"{encoded[: _LONGEST_NAME - 50].decode(errors='ignore')}@{_digest(name)}{ending}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
