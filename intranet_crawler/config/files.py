"""INTRANET_SETTINGS: a TOML file of settings under their usual names."""

import difflib
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

from intranet_crawler.config import values
from intranet_crawler.config.sources import read_source
from intranet_crawler.errors import ConfigError
from intranet_crawler.text.decode import decode_text

# On Scrapy's scale: above the project (20) and the spider (30), below the command line (40).
FILE_PRIORITY = 35
_UNDER_THE_FILE = "SETTINGS_UNDER_THE_FILE"  # the values that the file has replaced, for when it drops a line


class LayeredSettings(Protocol):
    """Scrapy's."""

    def get(self, name: str, /) -> Any: ...
    def __getitem__(self, name: str, /) -> Any: ...
    def set(self, name: str, value: Any, priority: int, /) -> None: ...
    def getpriority(self, name: str, /) -> int | None: ...
    def __iter__(self) -> Iterator[Any]: ...


def load_settings_file(settings: LayeredSettings, under: Mapping[str, Any] | None = None) -> None:
    """`under` are a spider's own settings, which Scrapy applies after a command has loaded the file."""
    replaced = dict(settings.get(_UNDER_THE_FILE) or ())
    file = SettingsFile(settings)
    in_file = file.read()
    for name, value in in_file.items():
        if under and name in under:
            replaced[name] = under[name]
        elif settings.getpriority(name) not in (None, FILE_PRIORITY):
            replaced[name] = settings.get(name)
        try:
            settings.set(name, value, FILE_PRIORITY)
        except (TypeError, ValueError):
            raise ConfigError(f"{file.path}: {name} must be a table, not {value!r}") from None
    if in_file:
        settings.set(_UNDER_THE_FILE, tuple(replaced.items()), FILE_PRIORITY)


class SettingsFile:
    """The file that some settings name. If they name none, it is empty."""

    def __init__(self, settings: LayeredSettings) -> None:
        self._settings = settings
        self.path = settings.get("INTRANET_SETTINGS") or os.environ.get("INTRANET_SETTINGS")

    def read(self) -> dict[str, Any]:
        if not self.path:
            return {}
        known = [str(name) for name in self._settings]
        in_file = _read(values.path(self.path))
        for name, value in in_file.items():
            if name in known:
                _check_table(name, value, known, self.path)
            else:
                _check_new_name(name, known, self.path)
        return in_file

    def is_overridden(self, name: str) -> bool:
        return (self._settings.getpriority(name) or 0) > FILE_PRIORITY

    def among_the_others(self, in_file: Mapping[str, Any]) -> dict[str, Any]:
        """All settings, as they would be if the file had held `in_file` when it was loaded."""
        settings = self._settings
        others = {name: settings[name] for name in settings if settings.getpriority(name) != FILE_PRIORITY}
        overriding = {name: value for name, value in others.items() if self.is_overridden(name)}
        return others | dict(settings.get(_UNDER_THE_FILE) or ()) | dict(in_file) | overriding


def _read(path: Path) -> dict[str, Any]:
    try:
        text = decode_text(read_source(path)).replace("\r\n", "\n").replace("\r", "\n")
        return tomllib.loads(text)
    except OSError as error:
        raise ConfigError(f"cannot read the settings file {path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}{_hint(str(error), text)}") from None


def _hint(error: str, text: str) -> str:
    if error.startswith(("Unescaped", "Invalid hex")):
        return "; a text with backslashes goes in 'single quotes'"
    if place := re.search(r"at line (\d+), column (\d+)", error):
        line, column = map(int, place.groups())
        character = text.split("\n")[line - 1][column - 1 : column]
        if not (character.isascii() or character.isalnum()):
            return f"; it has a {unicodedata.name(character, 'control character').lower()} there, as pasted text may"
    return ""


def _check_table(table: str, value: object, known: list[str], path: str) -> None:
    """A line that is added to the end of a file belongs to its last table, which this process may never read."""
    for name, inner in value.items() if isinstance(value, dict) else ():
        if name in known and "_" in name:
            raise ConfigError(f"{path}: {name} is inside {table}; put it above the first [table]")
        _check_table(table, inner, known, path)


def _check_new_name(name: str, known: list[str], path: str) -> None:
    """A name in capitals may belong to the user's own component, unless it is a slip away from a known one."""
    if f"INTRANET_{name.upper()}" in known:
        raise ConfigError(f"{path}: unknown setting {name}; did you mean INTRANET_{name.upper()}?")
    close = difflib.get_close_matches(name.upper(), known, n=1, cutoff=0.93)
    if close or not name.isupper():
        hint = f"did you mean {close[0]}?" if close else "names are in capitals, at the top level of the file"
        raise ConfigError(f"{path}: unknown setting {name}; {hint}")
