"""The frontier of a `recrawl` that finds no crawl running.

It adds to the visits that the last crawl left, finished or not. It begins no pass and ends none, so the next crawl
goes on as it would have, and `status --check` still sees when that last ran.
"""

from typing import Any

from intranet_crawler.frontier.crawl_pass import CrawlPass
from intranet_crawler.frontier.local import LocalFrontier
from intranet_crawler.frontier.messages import Follow, Lease
from intranet_crawler.store.passes import Pass
from intranet_crawler.store.servers import ServerRow


class RecrawlPass(CrawlPass):
    def __init__(self, *parts: Any, refetch: bool) -> None:
        self._finished_at: dict[int, float] = {}  # by server, for the visits that were over
        super().__init__(*parts, refetch=refetch)

    def start(self) -> None:
        self._recrawls.tend()

    def offer(self, follow: Follow, parent: Lease | None) -> None:
        if parent:  # and not one of the spider's start URLs
            super().offer(follow, parent)

    def upkeep(self) -> None:
        self._take_back_overdue()
        self._recrawls.tend()

    def is_over(self) -> bool:
        return not self._is_busy()

    def keep_lessons(self) -> None:
        """What a few pages show of a site must not replace what a whole visit has."""
        for server in self.servers:
            server.row.visit_ended_at = self._finished_at.get(server.row.id)

    def _open_passes(self) -> list[Pass]:
        assert self._config.recrawl_job
        return [self._tables.passes.get(self._config.recrawl_job.pass_id)]

    def _plan(self, row: ServerRow) -> int:
        if row.pass_id and row.visit_ended_at:
            self._finished_at[row.id] = row.visit_ended_at
        return row.pass_id or self.servers.latest_pass.id


class RecrawlFrontier(LocalFrontier):
    pass_class = RecrawlPass

    def _adopt_settings(self) -> None:
        """The stored rules of who may find what stay as they are."""

    def _end_pass_if_over(self) -> None:
        if self._pass and (self._pass.is_over() or self._database.is_wanted):
            self._pass.tasks.cancel()
            self._sign_off()
            self._finished = True
            self._wake()

    def _report(self, *, running: bool) -> None:
        assert self._pass
        self._pass.report()
        self._pass.servers.save(*self._pass.servers)

    def _show_scope(self) -> None:
        """That of the crawl stays."""
