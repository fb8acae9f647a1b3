"""Writes the reference pages that come from the code. `make docs` runs it, and a test fails on a stale page."""

import argparse
import inspect
import json
import re
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec import inspect as types
from scrapy.commands import ScrapyCommand
from scrapy.settings import Settings, default_settings

from intranet_crawler.__main__ import COMMANDS
from intranet_crawler.config.declaration import SCRAPYS, Option, Setting, options_of
from intranet_crawler.config.settings import SECTIONS
from intranet_crawler.config.sites import Site

FOLDER = Path(__file__).parent.parent / "docs" / "reference"

_SETTINGS = """# Arguments and settings

[Configuration](configuration.md) explains how to give these. Workers take those marked † from the owner.
A running `watch` or `serve`
[takes up a change](configuration.md#changing-settings-while-it-runs) to those marked ↻. The others need a restart."""

_SITE_OPTIONS = """# Site options

`INTRANET_SITES` sets options for one server or folder. Its keys have the forms of [targets](targets.md).

```toml
[INTRANET_SITES."old.corp.example"]
delay = 2
owner = "Physics"
```

Where patterns overlap, the most specific one wins each option."""

_GROUPS = {
    "page": "## For a server or a folder",
    "server": "## For a whole server\n\nUnder a pattern with a folder, these are ignored with a warning.",
    "login": "## Logins\n\nA URL takes all of these from one pattern, which must name one host.",
    "trust": "## Certificates\n\nGive at most one of these. The most specific pattern that has one wins.",
}

_COMMANDS = """# Commands

Run these as `intranet-crawler COMMAND`, or as `scrapy COMMAND` in the checkout. Each takes `-s NAME=VALUE` for a
[setting](settings.md), and `--help`. All but `crawl` work on the store, also while a crawl writes it, and only
`recrawl` contacts a crawled server. [Output](output.md) describes their formats and fields."""

_TYPE_NAMES = {
    types.BoolType: "`true` or `false`",
    types.StrType: "text",
    types.IntType: "integer",
    types.FloatType: "number",
    types.VarTupleType: "list",
    types.ListType: "list",
    types.DictType: "table",
}
_LEAST_COMMANDS_FOR_COMMON = 3


def pages() -> dict[Path, str]:
    blocks = {"settings.md": _settings_page(), "site-options.md": _site_options_page(), "commands.md": _commands_page()}
    notice = "<!-- Written by `make docs`. Change the code, not this page. -->"
    return {FOLDER / name: "\n\n".join([*page, notice]) + "\n" for name, page in blocks.items()}


def _settings_page() -> Iterator[str]:
    yield _SETTINGS
    for section in SECTIONS:
        yield f"## {inspect.getdoc(section)}"
        yield _table(("Name", "Type", "Default", "Meaning"), map(_setting_row, section.declared()))


def _setting_row(setting: Setting[Any]) -> tuple[str, ...]:
    default = setting.default
    if default is SCRAPYS:
        default = None if setting.name == "USER_AGENT" else getattr(default_settings, setting.name)
    if isinstance(default, bool):
        default = int(default)
    if isinstance(default, float):
        default = f"{default:g}"
    name = f"`{setting.label}`" + (" †" if setting.shared else "") + (" ↻" if setting.live else "")
    return name, setting.type.name, "" if default is None else f"`{default}`", setting.description


def _site_options_page() -> Iterator[str]:
    yield _SITE_OPTIONS
    options = options_of(Site)
    fields = types.type_info(Site).fields
    for group, heading in _GROUPS.items():
        yield heading
        rows = (_option_row(field, options[field.name]) for field in fields if options[field.name].group == group)
        yield _table(("Option", "Type", "Default", "Meaning"), rows)


def _option_row(field: types.Field, option: Option) -> tuple[str, ...]:
    has_default = field.default not in (None, (), types.NODEFAULT)
    meaning = option.description
    if option.auth and None not in option.auth:
        meaning += f" For {' and '.join(f'`{auth}`' for auth in option.auth)} logins."
    return f"`{field.name}`", _type_name(field.type), f"`{json.dumps(field.default)}`" if has_default else "", meaning


def _type_name(kind: types.Type) -> str:
    if isinstance(kind, types.UnionType):
        return ", or ".join(_type_name(each) for each in kind.types if not isinstance(each, types.NoneType))
    if isinstance(kind, types.LiteralType):
        return ", ".join(f"`{json.dumps(value)}`" for value in kind.values)
    return _TYPE_NAMES[type(kind)]


def _commands_page() -> Iterator[str]:
    commands = {name: import_module(f"intranet_crawler.commands.{name}").Command() for name in COMMANDS}
    options = {name: _option_rows(command) for name, command in commands.items()}
    every_row = [row for rows in options.values() for row in rows]
    common = [row for row in dict.fromkeys(every_row) if every_row.count(row) >= _LEAST_COMMANDS_FOR_COMMON]
    yield _COMMANDS
    yield "## Common options"
    yield _table(("Option", "Meaning"), common)
    for name, command in commands.items():
        yield f"## {name}"
        yield f"    intranet-crawler {name} {command.syntax()}"
        yield command.long_desc().replace("\n  ", "\n    ").removesuffix(".") + "."
        if own := [row for row in options[name] if row not in common]:
            yield _table(("Option", "Meaning"), own)
        if shared := [flags for flags, meaning in options[name] if (flags, meaning) in common]:
            names = [re.findall(r"--[\w-]+", flags)[0] for flags in shared]
            yield f"Also `{'`, `'.join(names)}`."


def _option_rows(command: ScrapyCommand) -> list[tuple[str, str]]:
    """Without the options that Scrapy gives every command."""
    command.settings = Settings()
    parser = argparse.ArgumentParser()
    scrapys = argparse.ArgumentParser()
    command.add_options(parser)
    ScrapyCommand.add_options(command, scrapys)
    inherited = {action.dest for action in scrapys._actions}
    return [_flag_row(action) for action in parser._actions if action.dest not in inherited]


def _flag_row(action: argparse.Action) -> tuple[str, str]:
    flags = ", ".join(action.option_strings)
    if not action.help:
        raise ValueError(f"the option {flags} has no help")
    if action.nargs != 0:
        flags += " " + ("|".join(action.choices) if action.choices else action.metavar or action.dest.upper())
    return f"`{flags}`", action.help % vars(action)


def _table(heads: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
