"""What the commands that read a store share: settings, flags, output and errors."""

import argparse
import logging
import re
import sqlite3
import sys
from abc import abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from scrapy.commands import ScrapyCommand
from scrapy.settings import Settings

from intranet_crawler.config import values
from intranet_crawler.config.files import load_settings_file
from intranet_crawler.config.names import check_setting_names
from intranet_crawler.config.settings import Crawling
from intranet_crawler.credentials import without_passwords
from intranet_crawler.errors import ConfigError, FatalError
from intranet_crawler.output.destination import FORMATS, Destination, format_of
from intranet_crawler.text.wording import harmless

if TYPE_CHECKING:
    from intranet_crawler.access.rules import Rule
    from intranet_crawler.config.search_server import SearchSettings
    from intranet_crawler.store.visibility import Addresses, GivenRules

_INTERRUPTED = 130  # what shells report for Ctrl-C
# A short one may have its value attached, where that is plainly a setting, a file or a log level.
_OPTION = re.compile(r"--.*|-.|-s\w+=.*|-o(?:-|.*[./=].*)|-L(?i:debug|info|warning|error|critical)", re.S)


class ReadingCommand(ScrapyCommand):
    """A subclass implements `execute`, and writes its rows to `self.destination(opts)`."""

    requires_crawler_process = False
    settings: Settings

    usage = "[options]"
    summary: str  # for the list of commands
    description = ""  # for its --help, where the summary is not enough
    prints_rows = True  # takes --json, --format and -o
    takes_site = True  # takes --site
    takes_dashed_words = False  # "-word" is an argument, not an unknown flag

    @abstractmethod
    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        """Does the work. A FatalError ends it with one line and the error's exit status."""

    def syntax(self) -> str:
        return self.usage

    def short_desc(self) -> str:
        return self.summary

    def long_desc(self) -> str:
        return self.description or self.summary

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.allow_abbrev = False
        parser.error = _refuse  # type: ignore[method-assign]
        if self.takes_dashed_words:
            _let_dashed_words_through(parser)
        parser.epilog = "The store is crawl.db unless -s INTRANET_STORE=FILE names another."
        if self.prints_rows:
            parser.add_argument("--json", action="store_true", help="print one JSON object a line")
            parser.add_argument("--format", choices=FORMATS, help="jsonl is the same as --json; json is one array")
            parser.add_argument("-o", "--output", metavar="FILE", help="write FILE, in the format of its extension")
        if self.takes_site:
            parser.add_argument("--site", metavar="PATTERN", help="only this address, range, host name or folder URL")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        _show_progress()
        try:
            words = self._without_flags(args)
            load_settings_file(self.settings)
            check_setting_names(self.settings)
            self.execute(words, opts)
            if self.takes_site and opts.site:
                self.remark_on_site(opts.site)
        except FatalError as error:
            _complain(str(error))
            self.exitcode = error.exit_status
        except KeyboardInterrupt:
            self.exitcode = _INTERRUPTED

    def remark_on_site(self, pattern: str) -> None:
        """Or a slip in `--site` would read as "no link is broken"."""
        from intranet_crawler.store.queries import SiteFilter

        with self.reading() as db:
            if not SiteFilter(db, pattern).servers:
                print(f"No known site matches {harmless(pattern)!r}; `hosts` lists them.", file=sys.stderr)

    @property
    def store_path(self) -> Path:
        return Crawling(self.settings).store

    @property
    def copies_folder(self) -> Path | None:
        folder = self.settings.get("INTRANET_FILES_DIR")
        return values.path(str(folder)) if folder else None

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        from intranet_crawler.store.database import reading

        return reading(self.store_path)

    def given_rules(self, db: sqlite3.Connection) -> "GivenRules":
        """What the settings say of who may find what."""
        from intranet_crawler.config.access import read_rules
        from intranet_crawler.store.visibility import GivenRules

        rules = read_rules(self.settings)
        return GivenRules(db, rules, self.addresses_in(db, rules))

    def addresses_in(self, db: sqlite3.Connection, rules: Iterable["Rule"]) -> "Addresses":
        from intranet_crawler.store.rules import stored_rules

        new = set(rules).difference(stored_rules(db))
        return self.unknown_addresses(db, [rule.pattern for rule in new if rule.is_restriction or rule.is_ban])

    def unknown_addresses(self, db: sqlite3.Connection, patterns: Iterable[str]) -> "Addresses":
        """Of the names in some patterns that the store has never met. Their pages may be there under other names."""
        from intranet_crawler.scope.targets import TargetSet
        from intranet_crawler.store.rules import stored_places

        names = TargetSet(patterns).names
        unknown = names.difference(stored_places(db).known_names()) if names else set()
        return self.look_up(unknown) if unknown else {}

    def search_server(self) -> "SearchSettings":
        from intranet_crawler.config.search_server import SearchSettings

        settings = SearchSettings.read(self.settings)
        if settings is None:
            raise ConfigError("name the search server with -s INTRANET_OPENSEARCH_URL=...")
        return settings

    def look_up(self, names: Iterable[str]) -> "Addresses":
        from intranet_crawler.discovery.names import addresses_of

        return addresses_of(names, self.settings.getfloat("DNS_TIMEOUT"))

    def pass_on_removals(self) -> None:
        """To the search server, if there is one. Whoever searches there cannot ask the store."""
        if not self.settings.get("INTRANET_OPENSEARCH_URL"):
            from intranet_crawler.search.opensearch.fed_note import warn_if_fed

            warn_if_fed(self.store_path)
            return
        import asyncio

        from intranet_crawler.search.opensearch.follower import export

        try:
            with self.reading() as db:
                asyncio.run(export(db, self.search_server()))
        except FatalError as error:
            raise FatalError(
                f"the pages have left the store, but not yet the search server: {error}."
                " The next crawl or `export opensearch` takes them out"
            ) from None

    @property
    def output_mode(self) -> int | None:
        """For a new file with what the store holds."""
        from intranet_crawler.store.database import file_mode

        return file_mode(self.store_path) if self.store_path.exists() else None

    def destination(self, opts: argparse.Namespace, default: str = "table") -> Destination:
        if opts.json and opts.format not in (None, "jsonl"):
            raise ConfigError(f"--json and --format {opts.format} contradict each other")
        chosen = "jsonl" if opts.json else opts.format
        if opts.output in (None, "-"):
            return Destination(chosen or default)
        path = values.path(opts.output)
        if path.resolve() == self.store_path.resolve():
            raise ConfigError(f"-o {path} would overwrite the store")
        return Destination(chosen or format_of(path), path, self.output_mode)

    @staticmethod
    def one_argument(args: list[str], wanted: str) -> str:
        if len(args) != 1:
            raise ConfigError(f"give {wanted}" + (f", not {' '.join(args)!r}" if args else ""))
        return args[0]

    @staticmethod
    def no_arguments(args: list[str]) -> None:
        if args:
            raise ConfigError(f"{args[0]!r} is not expected here; --help lists the options")

    def _without_flags(self, args: list[str]) -> list[str]:
        """Scrapy hands on whatever argparse did not know, so a misspelt flag would pass for an argument."""
        end = args.index("--") if "--" in args else len(args)
        for word in args[:end]:
            if word.startswith("--" if self.takes_dashed_words else "-"):
                raise ConfigError(f"unknown option {word}; --help lists the options")
        return args[:end] + args[end + 1 :]


def _let_dashed_words_through(parser: argparse.ArgumentParser) -> None:
    """argparse would read `-hotel` as `-h`, and `-offline` as `-o ffline`. Scrapy overrides this method too."""
    as_option = parser._parse_optional

    def as_option_or_word(arg_string: str) -> Any:
        return as_option(arg_string) if _OPTION.fullmatch(arg_string) else None

    parser._parse_optional = as_option_or_word  # type: ignore[method-assign]


def _show_progress() -> None:
    """Scrapy sets up no logging for these commands, and an upgrade or a new index can take minutes."""
    logger = logging.getLogger("intranet_crawler")
    logger.setLevel(logging.INFO)
    logger.handlers = [logging.StreamHandler()]


def _complain(message: str) -> None:
    print(f"error: {harmless(without_passwords(message))}", file=sys.stderr)


def _refuse(message: str) -> NoReturn:
    _complain(message)
    sys.exit(ConfigError.exit_status)
