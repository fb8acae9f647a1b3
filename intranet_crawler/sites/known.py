"""Known applications. Each is one file in `applications/`, or in the user's own folder."""

import re
import tomllib
from collections.abc import Mapping
from importlib import resources
from typing import Literal
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from intranet_crawler.errors import ConfigError

NONE = "none"  # the site option's word for no application
_BUILT_IN = resources.files(__package__) / "applications"  # scrapyd runs the project from a zip file
_WORD = re.compile(r"\w+")

Kind = Literal["content", "list", "history", "tool", "action", "login"]


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    kind: Kind
    what: str  # in a few words, for `why`
    match: re.Pattern[str]  # searched for in the decoded path and query below the application's folder
    drop: re.Pattern[str] | None = None  # a link that matches is followed without this part of its URL


class Application(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str = ""  # that of its file
    title: str
    generator: re.Pattern[str] | None = None  # searched for in <meta name="generator">
    asset: re.Pattern[str] | None = None  # in the path of a script or a style sheet; what stands before is its folder
    at_root: bool = False  # its folder is the whole server, wherever its pages are
    login_page: str | None = None  # below its folder
    noindex_after_edit: bool = False  # it marks a page noindex for some days after each edit
    rules: tuple[Rule, ...] = ()  # the first that matches holds

    def rule_for(self, path: str) -> Rule | None:
        return next((rule for rule in self.rules if rule.match.search(path)), None)

    def unvouched(self, path: str) -> str | None:
        """A rule for content speaks for the path in which it matches, and for the parameters that it names."""
        decoded = unquote(path)
        rule = self.rule_for(decoded)
        match = rule.match.search(decoded) if rule and rule.kind in ("content", "list") else None
        if match is None:
            return None
        folders, _, query = path.partition("?")
        named = set(_WORD.findall(match[0])) & set(_WORD.findall(match.re.pattern))
        others = [each for each in re.split("[&;]", query) if each.partition("=")[0] not in named]
        is_in_path = match.start() < len(unquote(folders))
        return f"/{'' if is_in_path else folders}?{'&'.join(others)}"

    def folders_shown(self, path: str, generator: str, assets: list[str]) -> list[str]:
        """Where a page shows this application to be, if it is one of its pages. `assets` are paths on its server."""
        match = next(filter(None, map(self.asset.search, assets)), None) if self.asset else None
        is_named = bool(self.generator and self.generator.search(generator))
        if not (match or is_named):
            return []
        if self.at_root:
            return ["/"]
        if not match:
            return [_top_folder(path)]
        home = match.string[: match.start()] + "/"
        if path.startswith(home):
            return [home]
        # Short URLs put its pages in another folder than its scripts, but any page may borrow a style sheet.
        return [home, _top_folder(path)] if is_named else []


class Applications:
    """A user's file replaces the built-in one of its name."""

    def __init__(self, own_files: Mapping[str, str] | None = None) -> None:
        """`own_files` has the text of each by its name."""
        files = {file.name: file.read_text("utf-8") for file in _BUILT_IN.iterdir() if file.name.endswith(".toml")}
        files.update(own_files or {})
        applications = [_load(file_name, text) for file_name, text in sorted(files.items())]
        self.by_name = {application.name: application for application in applications}
        self.drops = [rule.drop for each in self.by_name.values() for rule in each.rules if rule.drop]

    def check_name(self, name: str | None, pattern: str) -> None:
        if name not in (None, NONE, *self.by_name):
            known = ", ".join([*sorted(self.by_name), NONE])
            raise ConfigError(f"INTRANET_SITES: {pattern}: there is no application {name!r}; give one of {known}")


def _load(file_name: str, text: str) -> Application:
    try:
        fields = {**tomllib.loads(text), "name": file_name.removesuffix(".toml")}
        application = msgspec.convert(fields, Application, dec_hook=_compile)
    except (ValueError, msgspec.ValidationError) as error:
        raise ConfigError(f"INTRANET_APPLICATIONS: {file_name}: {error}") from None
    if application.name == NONE:
        raise ConfigError(
            f'INTRANET_APPLICATIONS: {file_name}: "{NONE}" stands for no application; give the file another name'
        )
    return application


def _compile(_: type, pattern: object) -> re.Pattern[str]:
    if not isinstance(pattern, str):
        raise TypeError("Expected a regular expression")
    try:
        return re.compile(pattern)
    except re.error as error:
        raise ValueError(f"Not a regular expression: {error}") from None


def _top_folder(path: str) -> str:
    first, slash, _ = path.partition("?")[0][1:].partition("/")
    return f"/{first}/" if slash and not first.endswith((".php", ".aspx")) else "/"
