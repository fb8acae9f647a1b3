"""The admins' buttons: fetch something again, or remove it."""

import logging
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aiohttp import hdrs, web

from intranet_crawler.errors import ConfigError, FatalError
from intranet_crawler.processes import child_environment, command_for
from intranet_crawler.sinks.files import PlainFiles
from intranet_crawler.store import removal
from intranet_crawler.store.database import editing, is_being_crawled, open_to_read, reporting_errors
from intranet_crawler.store.recrawl_plans import plan_recrawl
from intranet_crawler.store.recrawls import Recrawl, RecrawlTable
from intranet_crawler.text.wording import harmless

if TYPE_CHECKING:
    from intranet_crawler.web.sign_in.authentication import Caller
    from intranet_crawler.web.sign_in.pages import Page, Pages

logger = logging.getLogger(__name__)

Fields = Mapping[str, str]
Action = Callable[[Fields], dict[str, Any]]  # gives the values for its template

_NO_ADMIN = "Only an administrator who has signed in can do that."
_FORGED = "That page had expired. Please try again."


@dataclass
class Actions:
    store: Path
    settings: Sequence[str] = ()  # the NAME=VALUE pairs that `serve` was started with
    copies_folder: Path | None = None
    pass_on_removals: Callable[[], None] = lambda: None

    def add_routes(self, router: web.UrlDispatcher, pages: "Pages") -> None:
        router.add_post("/recrawl", pages.handler(_for_admins(pages, self._recrawl, "recrawl.html")))
        router.add_get("/remove", pages.handler(_for_admins(pages, self._preview_removal, "remove.html")))
        router.add_post("/remove", pages.handler(_for_admins(pages, self._remove, "remove.html")))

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
        with closing(open_to_read(self.store)) as db, reporting_errors(self.store):
            return {"removal": removal.plan(db, _pattern(fields)), "is_done": False}

    def _remove(self, fields: Fields) -> dict[str, Any]:
        with editing(self.store) as db:
            removed = removal.remove(db, _pattern(fields))
        if self.copies_folder:
            with closing(open_to_read(self.store)) as db, reporting_errors(self.store):
                PlainFiles(self.copies_folder).prune(db)
        self.pass_on_removals()
        return {"removal": removed, "is_done": True}


def _pattern(fields: Fields) -> str:
    url = fields.get("url", "").strip()
    if "://" not in url:
        raise ConfigError("give the URL of a site, a folder or a page")
    return url


def _for_admins(pages: "Pages", action: Action, template: str) -> "Page":
    async def page(request: web.Request, caller: "Caller") -> web.Response:
        if not (caller.person and caller.visitor.is_admin):
            return pages.problem(request, caller, HTTPStatus.FORBIDDEN, _NO_ADMIN)
        is_post = request.method == hdrs.METH_POST
        fields = await caller.browser.form() if is_post else dict(request.query)
        if fields is None:
            return pages.problem(request, caller, HTTPStatus.FORBIDDEN, _FORGED)
        try:
            values = await pages.in_thread(lambda: action(fields))
        except FatalError as error:
            status = HTTPStatus.BAD_REQUEST if isinstance(error, ConfigError) else HTTPStatus.SERVICE_UNAVAILABLE
            return pages.render(request, caller, "not_done.html", status, error=str(error))
        if is_post:
            logger.info("%s", harmless(f"{caller.person.name} asked to {request.path[1:]} {fields['url']}"))
        return pages.render(request, caller, template, **values)

    return page
