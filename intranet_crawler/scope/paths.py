"""Whether a path is inside a restricted place, in any spelling that some server would read as the same."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

# Java drops `;parameters`. Windows drops a stream's name, as in `hr::$INDEX_ALLOCATION`, and final dots and spaces.
_IGNORED_ENDING = re.compile(r";.*|:[^:]*:\$\w+$")


class FoldedPath(NamedTuple):
    segments: tuple[str, ...]
    parameters: tuple[str, ...]

    @property
    def depth(self) -> int:
        return len(self.segments) + len(self.parameters)


def is_within(path: str, place: str) -> bool:
    """`place` means that page and what is below it. Both are paths with their queries."""
    return place == "/" or any(_is_below(reading, folded(place)) for reading in _readings(path))


def keys_of_place(place: str) -> set[str]:
    """For an index: a path is within a place if `keys_around` it has all of these."""
    segments, parameters = folded(place)
    page = "/".join(segments)
    return {f"{page}//{parameter.rstrip('/')}" for parameter in parameters} or {page}


def keys_around(path: str) -> set[str]:
    keys: set[str] = set()
    for segments, parameters in _readings(path):
        keys.update("/".join(segments[:depth]) for depth in range(len(segments) + 1))
        for parameter in parameters:
            keys.update(accumulate(f"{'/'.join(segments)}//{parameter}".split("/"), "{}/{}".format))
    return keys


@lru_cache(maxsize=4096)
def folded(path: str) -> FoldedPath:
    path, _, query = path.partition("#")[0].partition("?")
    segments = re.split(r"[/\\]", _plain(path))
    parameters = [_plain(parameter.replace("+", " ")) for parameter in query.split("&")]
    return FoldedPath(tuple(filter(None, segments)), tuple(filter(None, parameters)))


@lru_cache(maxsize=64)  # a path is held against each place in turn
def _readings(path: str) -> set[FoldedPath]:
    """As a strict server reads it, and as the most lenient one does."""
    strict = folded(path)
    lenient: list[str] = []
    for segment in strict.segments:
        name = _IGNORED_ENDING.sub("", segment)
        if name == "..":
            del lenient[-1:]
        elif name := name.rstrip(". "):
            lenient.append(name)
    return {strict, strict._replace(segments=tuple(lenient))}


def _is_below(path: FoldedPath, place: FoldedPath) -> bool:
    if not place.parameters:
        return path.segments[: len(place.segments)] == place.segments
    has_parameters = all(_has_parameter(path, wanted) for wanted in place.parameters)
    return path.segments == place.segments and has_parameters


def _has_parameter(path: FoldedPath, wanted: str) -> bool:
    """A wiki's `?title=HR` has `?title=HR/Pay` below it."""
    return any(f"{parameter}/".startswith(wanted.rstrip("/") + "/") for parameter in path.parameters)


def _plain(text: str) -> str:
    """IIS and FTP servers take a Chinese name in UTF-8 and in GBK alike."""
    raw = unquote_to_bytes(text)
    try:
        decoded = raw.decode()
    except UnicodeDecodeError:
        decoded = raw.decode("gb18030", "backslashreplace")
    return unicodedata.normalize("NFKC", decoded).casefold()
