"""INTRANET_SETTINGS: a TOML file of settings under their usual names."""

import difflib
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from intranet_crawler.config import values
from intranet_crawler.errors import ConfigError
from intranet_crawler.text.decode import decode_text

# On Scrapy's scale: above the project (20) and the spider (30), below the command line (40).
FILE_PRIORITY = 35


class WritableSettings(Protocol):
    def get(self, name: str, /) -> Any: ...
    def set(self, name: str, value: Any, priority: int, /) -> None: ...
    def __iter__(self) -> Iterator[Any]: ...


def load_settings_file(settings: WritableSettings) -> None:
    path = settings.get("INTRANET_SETTINGS") or os.environ.get("INTRANET_SETTINGS")
    if not path:
        return
    known = [str(name) for name in settings]
    for name, value in _read(values.path(path)).items():
        if name not in known:
            _check_new_name(name, known, path)
        try:
            settings.set(name, value, FILE_PRIORITY)
        except (TypeError, ValueError):
            raise ConfigError(f"{path}: {name} must be a table, not {value!r}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        text = decode_text(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
        return tomllib.loads(text)
    except OSError as error:
        raise ConfigError(f"cannot read the settings file {path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        hint = "; a text with backslashes goes in 'single quotes'" if "\\" in str(error) else ""
        if not hint and "\xa0" in text:
            hint = "; it has no-break spaces, as pasted text does"
        raise ConfigError(f"{path} is not valid TOML: {error}{hint}") from None


def _check_new_name(name: str, known: list[str], path: str) -> None:
    """A name in capitals may belong to the user's own component, unless it is a slip away from a known one."""
    if f"INTRANET_{name.upper()}" in known:
        raise ConfigError(f"{path}: unknown setting {name}; did you mean INTRANET_{name.upper()}?")
    close = difflib.get_close_matches(name.upper(), known, n=1, cutoff=0.93)
    if close or not name.isupper():
        hint = f"did you mean {close[0]}?" if close else "names are in capitals, at the top level of the file"
        raise ConfigError(f"{path}: unknown setting {name}; {hint}")
