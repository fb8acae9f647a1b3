"""`scrapy recrawl`: fetch a page or a folder again now."""

import argparse
import os
import time
from typing import TYPE_CHECKING

from intranet_crawler.components.reading_command import ReadingCommand
from intranet_crawler.errors import FatalError
from intranet_crawler.output.destination import Destination
from intranet_crawler.text.wording import count

if TYPE_CHECKING:
    from intranet_crawler.store.recrawl_plans import RecrawlPlan
    from intranet_crawler.store.recrawls import Recrawl

_PATIENCE = 20  # seconds, for a running crawl. It goes on without us
_POLL_SECONDS = 0.2


class Command(ReadingCommand):
    usage = "URL [--folder] [options]"
    summary = "Fetch a page or a folder again now"
    description = (
        "Fetch a page again now, within the crawl's scope, robots.txt and pace. A running crawl takes it ahead of its"
        " queue. If none is running, this command fetches it, with the settings of the last crawl."
    )
    takes_site = False

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--folder", action="store_true", help="also fetch what is below URL, new pages included")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from intranet_crawler.store.database import editing
        from intranet_crawler.store.recrawl_plans import plan_recrawl
        from intranet_crawler.store.recrawls import RecrawlTable

        text = self.one_argument(args, "one URL")
        destination = self.destination(opts)
        with self.reading() as db:
            plan = plan_recrawl(db, text, is_folder=opts.folder)
        with editing(self.store_path) as db:
            RecrawlTable(db).add(plan.recrawl)
        self._see_through(plan)
        self._report(plan.recrawl, destination)

    def _see_through(self, plan: "RecrawlPlan") -> None:
        from intranet_crawler.store.database import is_being_crawled

        deadline = time.monotonic() + _PATIENCE
        while self._is_pending(plan.recrawl) and time.monotonic() < deadline:
            if not is_being_crawled(self.store_path):
                self._fetch(plan)
                return
            time.sleep(_POLL_SECONDS)

    def _is_pending(self, recrawl: "Recrawl") -> bool:
        from intranet_crawler.store.recrawls import RecrawlTable

        with self.reading() as db:
            return any(row.recrawl == recrawl for row in RecrawlTable(db).pending())

    def _fetch(self, plan: "RecrawlPlan") -> None:
        from intranet_crawler.components.recrawling import run_recrawl

        try:
            # The store names the files that hold passwords, and another user's index would shut the crawl out.
            if self.store_path.stat().st_uid != os.geteuid():
                raise FatalError("no crawl is running, and only the store's owner can fetch without one")
            run_recrawl(self.settings, plan)
        except FatalError as error:
            raise type(error)(f"{error}. The request is kept for the next crawl") from None

    def _report(self, recrawl: "Recrawl", destination: Destination) -> None:
        from intranet_crawler.output.why import why_lines
        from intranet_crawler.store.recrawl_plans import states_below
        from intranet_crawler.store.reports.why import why

        is_done = not self._is_pending(recrawl)
        with self.reading() as db:
            if recrawl.is_folder:
                states = states_below(db, recrawl)
                answer = {"url": recrawl.url, "states": states}
                tally = ", ".join(f"{count(number, 'URL')} {state}" for state, number in states.items())
                lines = [f"{recrawl}: {tally or 'no URL is known'}."]
            else:
                answer = why(db, recrawl.url)
                lines = list(why_lines(answer))
        if not is_done:
            lines.append("The request is not finished. A crawl goes on with it, and `status` lists it until then.")
        destination.write_answer(answer | {"done": is_done}, lines)
