"""What headers and meta tags tell a crawler: robots directives and refreshes."""

import re
from collections.abc import Iterable

from intranet_crawler.documents.document import CopyBan

_SEPARATORS = re.compile(r"[\s,;]+")
# A colon follows these too, but they are not the names of agents.
_DIRECTIVES_WITH_VALUES = frozenset({"unavailable_after", "max-snippet", "max-image-preview", "max-video-preview"})
_AGENT_PREFIX = re.compile(r"\s*([a-z*][\w.-]*)\s*:(.*)", re.S)
_REFRESH = re.compile(r"\s*+[\d.]*+\s*+[;,]?\s*+(?:url\s*+[=:]\s*+)?(.*)", re.I | re.S)


def directives_in(content: str) -> set[str]:
    words = set(_SEPARATORS.split(content.lower()))
    return words | {"noindex", "nofollow"} if "none" in words and ":" not in content else words


def forbids_copies(directives: set[str]) -> CopyBan:
    if not directives.isdisjoint({"nosnippet", "max-snippet:0"}):
        return CopyBan.STORED_TEXT | CopyBan.SNIPPET
    return CopyBan.NONE if directives.isdisjoint({"noarchive", "nocache"}) else CopyBan.STORED_TEXT


def header_directives(headers: Iterable[str], agent: str) -> set[str]:
    """The directives of X-Robots-Tag headers that address every crawler, or this one."""
    found: set[str] = set()
    for header in headers:
        applies = True
        for part in header.lower().split(","):
            prefixed = _AGENT_PREFIX.fullmatch(part)
            if prefixed and prefixed[1] not in _DIRECTIVES_WITH_VALUES:
                applies, part = prefixed[1] in (agent.lower(), "robots", "*"), prefixed[2]
            if applies:
                found |= directives_in(part)
    return found


def meta_directives(content: str) -> set[str]:
    return {word for part in content.split(",") for word in directives_in(part)}


def refresh_target(value: str) -> str:
    """The reference in `5; url=next.htm`. It is empty when the page only reloads itself."""
    match = _REFRESH.match(value)
    target = match[1].strip() if match else ""
    return target[1:].partition(target[0])[0] if target.startswith(("'", '"')) else target
