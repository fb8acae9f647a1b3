"""`scrapy crawl`, with exit statuses that scripts can trust and a summary at the end."""

import argparse
import gc
import logging
import sys
import textwrap
from asyncio import CancelledError
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from scrapy.commands import ScrapyHelpFormatter, crawl
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.settings import SETTINGS_PRIORITIES
from twisted.internet.defer import Deferred

from intranet_crawler.config import values
from intranet_crawler.config.files import load_settings_file
from intranet_crawler.config.settings import ARGUMENTS
from intranet_crawler.errors import ConfigError, FatalError
from intranet_crawler.text.wording import harmless

if TYPE_CHECKING:
    from intranet_crawler.spiders.intranet import IntranetSpider

logger = logging.getLogger(__name__)

_HELP = """Find and crawl the servers of an intranet:

  scrapy crawl intranet -a targets=192.0.2.0/24,https://wiki.corp.example/

Run the same command again to resume or to recrawl.
The store is crawl.db unless -s INTRANET_STORE=FILE names another."""
_HELP_WIDTH = 100


class _LaidOutHelp(ScrapyHelpFormatter, argparse.RawDescriptionHelpFormatter):
    """Keeps the description's lines."""


class Command(crawl.Command):
    def short_desc(self) -> str:
        return "Find and crawl servers: crawl intranet -a targets=RANGE,NAME,URL"

    def long_desc(self) -> str:
        return _HELP

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.formatter_class = _LaidOutHelp
        parser.epilog = _arguments_help()

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        with _one_line_on_error():
            for name, times in Counter(argument.partition("=")[0] for argument in opts.spargs).items():
                if times > 1:
                    joint = "|" if name in ("allow", "deny") else "a comma"
                    raise ConfigError(f"the argument {name} is given twice; join its values with {joint}")
            for option, pairs in (("-a", opts.spargs), ("-s", opts.set)):
                if wrong := [pair for pair in pairs if "=" not in pair]:
                    raise ConfigError(f"{option} {wrong[0]}: expected NAME=VALUE")
            if not args:
                raise ConfigError("name the spider: crawl intranet -a targets=...")
            if len(args) > 1:
                raise ConfigError(f"unexpected {args[1]!r}: join a list with commas, and put -a before each argument")
            try:
                super().process_options(args, opts)
            except (UsageError, ValueError) as error:
                names = [pair.partition("=")[0] for pair in opts.set]
                raise ConfigError(f"{error}; check -o, -O and {', '.join(names) or '-s'}") from None
            load_settings_file(self.settings)
            self._set_up_logging()

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from intranet_crawler.spiders.intranet import IntranetSpider  # other commands need not load the crawler

        assert self.crawler_process
        with _one_line_on_error():
            if args[0] not in self.crawler_process.spider_loader.list():
                raise ConfigError(f"there is no spider {args[0]!r}; this project's is called intranet")
            crawler = self._create_crawler(args[0])
            if not issubclass(crawler.spidercls, IntranetSpider):
                super().run(args, opts)
            elif _is_dry_run(crawler, opts.spargs):
                _print_plan(crawler.spidercls, crawler, opts.spargs)
            else:
                self._crawl(crawler, opts.spargs)

    def _crawl(self, crawler: Crawler, arguments: dict[str, str]) -> None:
        from intranet_crawler.components.services import pass_ended, services_of

        assert self.crawler_process
        if self._is_quiet:
            logging.getLogger("scrapy").setLevel(logging.WARNING)
        summary = _Summary()
        crawler.signals.connect(summary.show, pass_ended)
        # Start-up's objects stay for good, and a crawl's die young: spare the collector both.
        gc.freeze()
        gc.set_threshold(20_000, 5, 10)
        errors: list[BaseException] = []
        started: Any = self.crawler_process.crawl(crawler, **arguments)
        job: Any = started if isinstance(started, Deferred) else Deferred.fromFuture(started)
        job.addErrback(lambda failure: errors.append(failure.value))
        self.crawler_process.start()
        if errors and isinstance(errors[0], ImportError | NameError) and crawler.spider:
            raise ConfigError(f"a component named in the settings cannot be loaded: {errors[0]}")
        if errors and not isinstance(errors[0], CancelledError):  # as a second Ctrl-C does
            raise errors[0]
        if crawler.spider:
            if failure := services_of(crawler).frontier.failure:
                raise failure
            summary.show(crawler)

    def _set_up_logging(self) -> None:
        assert self.settings is not None
        level = self.settings["LOG_LEVEL"]
        if not isinstance(level, int):
            if str(level).upper() not in logging.getLevelNamesMapping():
                raise ConfigError(f"LOG_LEVEL: {level!r} is not DEBUG, INFO, WARNING, ERROR or CRITICAL")
            self.settings.set("LOG_LEVEL", level.upper(), self.settings.getpriority("LOG_LEVEL") or 0)
        if path := self.settings["LOG_FILE"]:
            try:
                open(path, "a").close()  # noqa: PTH123
            except OSError as error:
                raise ConfigError(f"LOG_FILE: cannot write {path}: {error.strerror}") from None
        # Scrapy's lists of components and statistics appear once a level is asked for.
        is_chosen = (self.settings.getpriority("LOG_LEVEL") or 0) > SETTINGS_PRIORITIES["project"]
        self._is_quiet = not is_chosen and self.settings["LOG_LEVEL"] == "INFO"
        if self._is_quiet:
            logging.getLogger("scrapy.utils.log").addFilter(lambda record: record.levelno > logging.INFO)


def _arguments_help() -> str:
    lines = ["Arguments, each as -a NAME=VALUE:", ""]
    for name, argument in ARGUMENTS.items():
        description = argument.description.replace("`", "")
        lines += textwrap.wrap(description, _HELP_WIDTH, initial_indent=f"  {name:<15}", subsequent_indent=" " * 17)
    return "\n".join(lines)


@contextmanager
def _one_line_on_error() -> Iterator[None]:
    try:
        yield
    except FatalError as error:
        print(f"error: {harmless(str(error))}", file=sys.stderr)
        sys.exit(error.exit_status)


def _is_dry_run(crawler: Crawler, arguments: dict[str, str]) -> bool:
    return values.flag.read("dry_run", arguments.get("dry_run", crawler.settings["INTRANET_DRY_RUN"]))


def _print_plan(spidercls: "type[IntranetSpider]", crawler: Crawler, arguments: dict[str, str]) -> None:
    from intranet_crawler.components.services import config_from
    from intranet_crawler.output.plan import plan_lines

    spidercls.take_arguments(crawler.settings, arguments)
    config = config_from(crawler.settings)
    attempts = config.sweep.total if config.sweep else 0
    print(*plan_lines(config.scope, config.ports, attempts, config.sweep_rate), sep="\n")


class _Summary:
    def __init__(self) -> None:
        self._shown: list[str] = []

    def show(self, crawler: Crawler) -> None:
        lines = _summary_lines(crawler)
        if lines == self._shown:  # a `watch` that is stopped between its passes
            return
        self._shown = lines
        if crawler.settings["LOG_FILE"]:
            logger.info("Summary:\n%s", "\n".join(lines))
        if crawler.settings.getbool("LOG_ENABLED"):
            print(*lines, sep="\n", file=sys.stderr)  # standard output may be carrying a feed


def _summary_lines(crawler: Crawler) -> list[str]:
    from intranet_crawler.components.services import services_of
    from intranet_crawler.output.summary import summarize
    from intranet_crawler.store.database import reading

    services = services_of(crawler)
    if services.config.worker:
        return [f"This worker read {services.frontier.stats().pages:,} pages."]
    with reading(services.config.store) as db:
        return summarize(db)
