r"""A file on a share has two spellings: Windows' `\\host\share\path`, and the URL `smb://host/share/path`."""

import re
from urllib.parse import quote, unquote

from intranet_crawler.scope import urls

LITERAL_IN_PATHS = "!$&'()*+,;=:@[]"  # as a browser leaves them, so that a page's link to a file is the same URL

_WINDOWS_PATH = re.compile(r"\\\\(?:\?\\UNC\\)?(?P<host>[\w-][\w.-]*)(?P<path>[\\/].*)?", re.I)
_FILE_URL = re.compile(r"file:(?:[\\/]{2}|[\\/]{4,5})(?P<host>[\w-][\w.-]*)(?P<path>[\\/].*)?", re.I)


def url_of(reference: str) -> str | None:
    r"""The URL of `\\host\share\path` or `file://host/share/path`. None for anything else, such as a local file."""
    reference = reference.strip()
    if match := _WINDOWS_PATH.fullmatch(reference):
        path = quote((match["path"] or "").replace("\\", "/"), "/" + LITERAL_IN_PATHS, errors="replace")
    elif (match := _FILE_URL.fullmatch(reference)) and match["host"].lower() != "localhost":
        path = (match["path"] or "").replace("\\", "/")
    else:
        return None
    return urls.normalize(f"smb://{match['host']}/{path.lstrip('/')}")


def is_listing(url: str) -> bool:
    """Whether it is a folder on a share, or a server's list of shares."""
    return url.startswith("smb://") and url.partition("?")[0].endswith("/") and "#" not in url


def windows_path(url: str) -> str | None:
    """What to paste into Explorer, or None for a URL that is not on a share. A member gives its container's path."""
    if not url.startswith("smb://"):
        return None
    host = urls.origin_of(url).host
    if ":" in host:
        host = host.replace(":", "-") + ".ipv6-literal.net"
    path = unquote(urls.split(url)[1].partition("#")[0]).rstrip("/")
    return "\\\\" + host + path.replace("/", "\\")
