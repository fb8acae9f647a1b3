"""`scrapy status`: how the crawl stands."""

import argparse

from intranet_crawler.commands._base import ReadingCommand
from intranet_crawler.errors import ConfigError
from intranet_crawler.output.destination import Layout
from intranet_crawler.output.status import problem_lines, status_lines


class Command(ReadingCommand):
    takes_site = False

    def syntax(self) -> str:
        return "[--check] [options]"

    def short_desc(self) -> str:
        return "Show how the current or last pass stands"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--check",
            action="store_true",
            help="exit 1 if the crawl is stale, a login was refused or a site's page count collapsed",
        )
        parser.add_argument("--max-age", type=float, metavar="HOURS", help="when --check calls it stale (default: 48)")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from intranet_crawler.store.reports.status import DEFAULT_MAX_AGE, problems, status

        self.no_arguments(args)
        if opts.max_age is not None and not (opts.check and opts.max_age > 0):
            raise ConfigError(f"--max-age {opts.max_age:g}: it takes hours above 0, and goes with --check")
        destination = self.destination(opts)
        with self.reading() as db:
            answer = status(db)
            if opts.check:
                answer["problems"] = problems(db, opts.max_age or DEFAULT_MAX_AGE)
                self.exitcode = 1 if answer["problems"] else 0
        if destination.format == "csv":
            destination.write_rows(answer["problems" if opts.check else "counts"], Layout([]))
        else:
            destination.write_answer(answer, problem_lines(answer["problems"]) if opts.check else status_lines(answer))
