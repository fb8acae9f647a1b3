"""The names that arguments and settings may have."""

import difflib
from collections.abc import Iterable

from intranet_crawler.config.settings import ARGUMENTS, SETTINGS
from intranet_crawler.errors import ConfigError


def setting_for(argument: str) -> str:
    if argument not in ARGUMENTS:
        hint = _suggestion(argument, ARGUMENTS) or f"; the arguments are {', '.join(ARGUMENTS)}"
        if argument.isupper():
            hint = "; settings are given with -s"
        raise ConfigError(f"unknown argument {argument}{hint}")
    return ARGUMENTS[argument].name


def check_setting_names(names: Iterable[object]) -> None:
    ours = [name for name in SETTINGS if name.startswith("INTRANET_")]
    for name in map(str, names):
        if name in ARGUMENTS:
            raise ConfigError(f"{name} is an argument: give it with -a, or as the setting {setting_for(name)}")
        if name.upper().startswith("INTRANET_") and name not in ours:
            raise ConfigError(f"unknown setting {name}{_suggestion(name.upper(), ours)}")


def _suggestion(word: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, choices, n=1, cutoff=0.75)
    return f"; did you mean {close[0]}?" if close else ""
