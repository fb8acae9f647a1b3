"""`scrapy status`: how the crawl stands."""

import argparse
import sqlite3
from typing import Any

from intranet_crawler.components.reading_command import ReadingCommand
from intranet_crawler.errors import ConfigError
from intranet_crawler.output.destination import Layout
from intranet_crawler.output.status import problem_lines, status_lines


class Command(ReadingCommand):
    usage = "[--check] [options]"
    summary = "Show how the current or last pass stands"
    takes_site = False

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--check",
            action="store_true",
            help="exit 1 for a damaged or empty store, a stale crawl, a failed login, an outage or a collapsed site",
        )
        parser.add_argument("--max-age", type=float, metavar="HOURS", help="when --check calls it stale (default: 48)")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from intranet_crawler.store.reports.status import status
        from intranet_crawler.store.vectors import progress_of

        self.no_arguments(args)
        if opts.max_age is not None and not (opts.check and opts.max_age > 0):
            raise ConfigError(f"--max-age {opts.max_age:g}: it takes hours above 0, and goes with --check")
        destination = self.destination(opts)
        with self.reading() as db:
            answer = _checked_status(db, opts.max_age) if opts.check else status(db)
        if progress := progress_of(self.store_path):
            answer["vectors"] = progress._asdict()
        self.exitcode = 1 if answer.get("problems") else 0
        if destination.format == "csv":
            destination.write_rows(answer["problems" if opts.check else "counts"], Layout([]))
        else:
            destination.write_answer(answer, problem_lines(answer["problems"]) if opts.check else status_lines(answer))


def _checked_status(db: sqlite3.Connection, max_age: float | None) -> dict[str, Any]:
    from intranet_crawler.store.reports import health
    from intranet_crawler.store.reports.status import status

    if damage := health.damage(db):
        return {"problems": [damage]}  # nothing else that it says can be trusted
    return status(db) | {"problems": health.problems(db, max_age or health.DEFAULT_MAX_AGE)}
