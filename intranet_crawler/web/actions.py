"""The admins' buttons: fetch something again, or remove it."""

import sqlite3
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aiohttp import web

from intranet_crawler.errors import ConfigError
from intranet_crawler.processes import child_environment, command_for
from intranet_crawler.scope.urls import FETCHABLE
from intranet_crawler.sinks.files import PlainFiles
from intranet_crawler.states import Reason
from intranet_crawler.store import removal
from intranet_crawler.store.database import editing, is_being_crawled, reading
from intranet_crawler.store.recrawl_plans import plan_recrawl
from intranet_crawler.store.recrawls import Recrawl, RecrawlTable
from intranet_crawler.store.reports.scopes import rules_for

if TYPE_CHECKING:
    from intranet_crawler.web.sign_in.pages import Pages

Fields = Mapping[str, str]


@dataclass
class Actions:
    store: Path
    settings: Sequence[str] = ()  # the NAME=VALUE pairs that `serve` was started with
    copies_folder: Path | None = None
    pass_on_removals: Callable[[], None] = lambda: None

    def add_routes(self, router: web.UrlDispatcher, pages: "Pages") -> None:
        router.add_post("/recrawl", pages.for_admins(self._recrawl, "recrawl.html"))
        router.add_get("/remove", pages.for_admins(self._preview_removal, "remove.html"))
        router.add_post("/remove", pages.for_admins(self._remove, "remove.html"))

    def _recrawl(self, fields: Fields) -> dict[str, Any]:
        with editing(self.store) as db:
            recrawl = plan_recrawl(db, fields.get("url", ""), is_folder=fields.get("folder") == "1").recrawl
            RecrawlTable(db).add(recrawl)
        if not is_being_crawled(self.store):
            self._run_command(recrawl)
        return {"recrawl": recrawl}

    def _run_command(self, recrawl: Recrawl) -> None:
        """Its errors go to our log."""
        options = [f"--set={pair}" for pair in (*self.settings, f"INTRANET_STORE={self.store}")]
        folder = ["--folder"] if recrawl.is_folder else []
        command = command_for("__main__", "recrawl", recrawl.url, *folder, *options)
        child = subprocess.Popen(command, env=child_environment(), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        threading.Thread(target=child.wait, daemon=True).start()

    def _preview_removal(self, fields: Fields) -> dict[str, Any]:
        with reading(self.store) as db:
            return {"removal": removal.plan(db, _pattern(fields)), "is_done": False}

    def _remove(self, fields: Fields) -> dict[str, Any]:
        with editing(self.store) as db:
            removed = removal.remove(db, _pattern(fields))
        if self.copies_folder:
            with reading(self.store) as db:
                PlainFiles(self.copies_folder).prune(db)
        self.pass_on_removals()
        return {"removal": removed, "is_done": True}


def buttons_for(db: sqlite3.Connection, url: str, address: str | None) -> set[str]:
    """Those that would do something: of `page`, `folder` and `remove`."""
    if not url.startswith(FETCHABLE):
        return set()
    refusal = rules_for(db, url, address).gate.refuse_place(url, address)
    if refusal and refusal.reason == Reason.REMOVED:
        return set()
    buttons = {"remove"}
    for button in ("page", "folder"):
        with suppress(ConfigError):
            plan_recrawl(db, url, is_folder=button == "folder")
            buttons.add(button)
    return buttons


def _pattern(fields: Fields) -> str:
    url = fields.get("url", "").strip()
    if "://" not in url:
        raise ConfigError("give the URL of a site, a folder or a page")
    return url
