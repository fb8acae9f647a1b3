"""A family is the URLs that one template of a site would give. It is named by a pattern with wildcards."""

import re
from functools import lru_cache
from typing import NamedTuple

from intranet_crawler.scope import urls

ANY = "*"  # a part of a path, or a parameter's value
NUMBER = "<n>"
HASH = "<hash>"
REST = "**"  # any number of a path's parts

_SCRIPT = re.compile(r"\.(?:cgi|php|aspx?|ashx|jspa?|do|action|pl|py|cfm|exe|dll)$", re.I)
_HASH = re.compile(r"[+@~]?(?=.*\d)(?=.*[a-f])(?:[0-9a-f]{10,}|[0-9a-f]{8}-[0-9a-f-]{27})", re.I)
_NUMBER = re.compile(r"\d[\d.-]*")
_DATE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d(?:\d\d){0,2}|\d{10,})(?!\d)|\b(?:year|month|week|day|date|[ymd])[=/]", re.I
)
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,4}$")
_NAMESPACE = re.compile(r"[A-Z][A-Za-z_]*(?::|%3A)")
_KIND_OF_THING = re.compile(r"[a-z]{3,}(?=\d+$)")  # as in issue7 and msg7
# These say which of a script's screens is meant, so their value belongs to the family.
_SELECTOR = re.compile(r"\w*action|a|act|do|op|cmd|task|view|mode|tab|module|controller|page|format", re.I)
_WORD = re.compile(r"[A-Za-z][A-Za-z_]{0,24}")
_PHRASE = re.compile(r"%|[-_+].*[-_+]")  # as pages are named, and screens are not
_WILDCARDS = {REST: "[^?]*", ANY: "[^/?]*", NUMBER: r"\d[\d.-]*", HASH: "[+@~]?[0-9a-fA-F-]{10,}"}
_WILDCARD = re.compile(f"({'|'.join(map(re.escape, _WILDCARDS))})")


class Parts(NamedTuple):
    origin: str
    segments: tuple[str, ...]
    parameters: tuple[str, ...]  # each as `name=value`

    @property
    def path(self) -> str:
        return "/" + "/".join(self.segments)

    @property
    def url(self) -> str:
        query = "&".join(self.parameters)
        return self.origin + self.path + (query and "?" + query)

    def without(self, parameter: str) -> str:
        return self._replace(parameters=tuple(other for other in self.parameters if other != parameter)).url

    @property
    def section(self) -> str:
        """The part of the site that one program is taken to serve: a script, or else a folder at the top."""
        for at, segment in enumerate(self.segments):
            if _SCRIPT.search(segment):
                return "/" + "/".join(self.segments[: at + 1])
        return f"/{segment_shape(self.segments[0])}/" if len(self.segments) > 1 else "/"


@lru_cache(maxsize=256)
def parts_of(url: str) -> Parts:
    """The route of a script-built page counts as part of its path."""
    origin, path = urls.split(url)
    path, _, query = path.partition("?")
    return Parts(origin, tuple(path[1:].split("/")), tuple(filter(None, query.replace(";", "&").split("&"))))


@lru_cache(maxsize=8192)  # asked when a URL is queued, lent and settled
def family_of(url: str) -> str:
    """Such as `http://wiki/index.php?action=history&title=*`, or `http://git/docs/commit/<hash>`."""
    parts = parts_of(url)
    query = "&".join(sorted(set(map(parameter_shape, parts.parameters))))
    return parts.origin + _path_shape(parts) + (query and "?" + query)


def regex_of(family: str) -> str:
    """A regular expression, as `deny` takes them, for the URLs of a family."""
    place, _, query = family.partition("?")
    pattern = "^" + "".join(_WILDCARDS.get(piece) or _escape(piece) for piece in _WILDCARD.split(place))
    if not query:
        return pattern if place.endswith(REST) else pattern + "$"
    # Parameters come in any order.
    wanted = (_escape(parameter.removesuffix(ANY)).replace(HASH, _WILDCARDS[HASH]) for parameter in query.split("&"))
    return pattern + r"\?" + "".join(f"(?=(?:.*[&;])?{parameter})" for parameter in wanted)


def fixed_start(family: str) -> str:
    """What all its URLs begin with."""
    return _WILDCARD.split(family.partition("?")[0])[0]


def parameter_shape(parameter: str) -> str:
    name, equals, value = parameter.partition("=")
    if not equals:
        return name if _WORD.fullmatch(name) else ANY
    if _SELECTOR.fullmatch(name) and _WORD.fullmatch(value):
        return parameter
    namespace = _NAMESPACE.match(value)
    return f"{name}={namespace[0] if namespace else ''}{ANY}"


def is_hash(text: str) -> bool:
    return bool(_HASH.fullmatch(text))


def numbered_name_in(url: str) -> str:
    name = parts_of(url).segments[-1]
    return name if _KIND_OF_THING.match(name) else ""


def names_a_date(path: str) -> bool:
    return bool(_DATE.search(path))


def _path_shape(parts: Parts) -> str:
    *folders, name = parts.segments
    if not name and folders and not parts.parameters:  # in /news/open-day/, the last folder is the page's name
        return _join([*map(segment_shape, folders[:-1]), _name_shape(folders[-1]), ""])
    shapes = list(map(segment_shape, folders))
    if HASH in shapes:  # a whole tree of files lies below each revision
        return _join([*shapes[: shapes.index(HASH) + 1], REST])
    # A script, or what is done to a numbered thing, is no page's name.
    is_a_screen = parts.parameters and not _PHRASE.search(name)
    is_fixed = is_a_screen or _SCRIPT.search(name) or (shapes[-1:] == [NUMBER] and name.isalpha())
    return _join([*shapes, segment_shape(name) if is_fixed or not name else _name_shape(name)])


def segment_shape(segment: str) -> str:
    if _NUMBER.fullmatch(segment):
        return NUMBER
    return HASH if is_hash(segment) else segment


def _name_shape(name: str) -> str:
    extension = match[0] if (match := _EXTENSION.search(name)) else ""
    stem = name.removesuffix(extension)
    if (shape := segment_shape(stem)) != stem:
        return shape + extension
    prefix = _NAMESPACE.match(stem) or _KIND_OF_THING.match(name)
    return f"{prefix[0] if prefix else ''}{ANY}{extension}"


def _join(segments: list[str]) -> str:
    return "/" + "/".join(segments)


def _escape(text: str) -> str:
    """As `re.escape`, but without the needless backslashes that make a pattern hard to read."""
    return re.sub(r"([.^$*+?{}\[\]\\|()])", r"\\\1", text)
