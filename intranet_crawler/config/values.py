"""The types that many settings share."""

import json
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from intranet_crawler.config.declaration import Type, setting_type
from intranet_crawler.errors import ConfigError

DEFAULT_PORTS = "21,80,443,8000,8080,8081,8443,8888"

_FLAGS = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
# Second sites, implicit FTPS, Gitea and Redmine, Synology, WebLogic, Confluence, SonarQube, WebSphere and the like.
# Not 445: shares are looked for only when the user says so.
_APPLICATION_PORTS = (
    *(81, 82, 990, 3000, 4000, 4443, 5000, 5001, 7001, 7990, 8001, 8008, 8060),
    *(8082, 8088, 8090, 8180, 8880, 9000, 9080, 9090, 9443),
)


def number(least: float = 0) -> Type[float]:
    return Type("number", lambda value: _number(value, float, least))


def whole_number(least: int = 0) -> Type[int]:
    return Type("integer", lambda value: int(_number(value, int, least)))


def _number(value: Any, kind: type[float], least: float) -> float:
    try:
        number = kind(str(value))
    except ValueError:
        number = math.nan
    if not (math.isfinite(number) and number >= least):
        raise ValueError(f"is not a {'whole ' if kind is int else ''}number of {least:g} or more")
    return number


@setting_type("number")
def scrapy_number(value: Any) -> float:
    """As Scrapy reads one, where nothing means 0."""
    try:
        return float(value or 0)
    except (TypeError, ValueError):
        raise ValueError("is not a number") from None


@setting_type("1 or 0")
def flag(value: Any) -> bool:
    try:
        return _FLAGS[str(value).strip().lower()]
    except KeyError:
        raise ValueError("is not 1 or 0") from None


@setting_type("text")
def text(value: Any) -> str | None:
    if value is None or value == "":
        return None
    if isinstance(value, list | Mapping | bool) or not str(value).isprintable():
        raise ValueError("is not one line of text")
    return str(value)


@setting_type("text")
def required_text(value: Any) -> str:
    found = text(value)
    if found is None:
        raise ValueError("must not be empty")
    return found


def url_with_secret(value: Any) -> str | None:
    """As `text`, for a URL that may hold a password, which no message must show."""
    try:
        return text(value)
    except ValueError:
        raise ConfigError("it is not one line of text; look for a stray line end") from None


def path(name: str) -> Path:
    """Unlike `Path.expanduser`, this leaves a name such as `~old.db` alone."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def strings(value: Any) -> list[str]:
    """One value or a list of them. On the command line a list is written as JSON."""
    if value is None or value == "":
        return []
    if isinstance(value, str) and value.startswith('["'):
        try:
            value = json.loads(value)
        except ValueError:
            return [value]
    items = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(item, str | int) for item in items):
        raise ValueError("is not a text or a list of texts")
    return [str(item) for item in items]


@setting_type("list")
def words(value: Any) -> tuple[str, ...]:
    return tuple(word for item in strings(value) for word in re.split(r"[\s,，、]+", item) if word)


@setting_type("regular expressions")
def patterns(value: Any) -> tuple[str, ...]:
    for pattern in strings(value):
        try:
            re.compile(pattern)
        except (re.error, OverflowError) as error:
            raise ConfigError(f"'{pattern}' is not a regular expression: {error}") from None
    return tuple(strings(value))


@setting_type("list")
def ports(value: Any) -> tuple[int, ...]:
    found: list[int] = []
    for word in words([re.sub(r"\s*[-–]\s*", "-", item) for item in strings(value)]):
        if word.lower() == "common":
            found += [*ports(DEFAULT_PORTS), *_APPLICATION_PORTS]
            continue
        match = re.fullmatch(r"([0-9]+)(?:-([0-9]+))?", word)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 0 < first <= last < 65536:
            raise ConfigError(f"{word!r} is not a port from 1 to 65535, a range such as 8000-8010, or common")
        found += range(first, last + 1)
    if not found:
        raise ValueError("names no port; sweep=0 skips the sweep")
    return tuple(dict.fromkeys(found))


@setting_type("table")
def table(value: Any) -> dict[str, Any]:
    if isinstance(value, str) and value:
        try:
            value = json.loads(value)
        except ValueError as error:
            raise ConfigError(f"not valid JSON: {error}") from None
    if value and not isinstance(value, Mapping):
        raise ConfigError("expected a table of patterns and their options")
    return dict(value or {})
