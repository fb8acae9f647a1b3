"""Pages that scripts build. Playwright is imported, and Chromium started, when the first such page comes."""

import asyncio
import logging
import os
import re
import shutil
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from intranet_crawler.config.sites import Sites
from intranet_crawler.errors import ConfigError, needs_extra
from intranet_crawler.fetch.guard import Guard
from intranet_crawler.fetch.messages import ExchangeError, Fetch, FetchRequest, FetchResponse
from intranet_crawler.fetch.render.subrequests import ScriptCache, Subrequests
from intranet_crawler.states import Reason, RefusedError

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright

logger = logging.getLogger(__name__)

MAX_TABS = 4
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_SCRIPTED = re.compile(rb"<script|\bonload\s*=", re.I)
_OF_THE_SHELL = ("content-type", "content-length", "etag", "last-modified")
_FLAGS = [
    # No name and no address resolves, so what slips past interception (prefetch, sockets) connects to nothing.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    # WebRTC sends UDP without asking the resolver. Builds differ in which spelling they read.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


def check_renderer(sites: Sites, chromium: str | None) -> None:
    """Raises ConfigError if a site is to be rendered and something that it takes is missing."""
    pattern = next((pattern for pattern, site in sites.as_written.items() if site.render), None)
    if pattern is None:
        return
    if not find_spec("playwright"):
        raise ConfigError(needs_extra(f"INTRANET_SITES: {pattern}: rendering", "render"))
    if not find_chromium(chromium):
        problem = f"{chromium} is not a program" if chromium else "none is on PATH"
        advice = "apt-get install chromium, or set INTRANET_CHROMIUM"
        raise ConfigError(f"INTRANET_SITES: {pattern}: render needs Chromium, and {problem}: {advice}")


def find_chromium(chromium: str | None) -> str | None:
    return next(filter(None, map(shutil.which, [chromium] if chromium else _PROGRAMS)), None)


class Renderer:
    def __init__(self, guard: Guard, chromium: str | None) -> None:
        self._guard = guard
        self._chromium = chromium
        self._scripts = ScriptCache()
        self._tabs = asyncio.Semaphore(MAX_TABS)
        self._starting = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None

    async def render(self, request: FetchRequest, shell: FetchResponse, fetch: Fetch) -> FetchResponse:
        """The page as its scripts leave it. Anything but HTML with a script in it is returned as it came."""
        is_page = shell.status == 200 and request.method == "GET" and "html" in shell.header("content-type").lower()
        if not is_page or not _SCRIPTED.search(shell.body):
            return shell
        from intranet_crawler.fetch.render.tab import Tab

        requests = Subrequests(request, fetch, self._guard, self._scripts)
        async with self._tabs:
            tab = Tab(request, shell, requests)
            html = await tab.run(await self._start())
        if requests.failure:  # half a page must not replace the whole one in the store
            raise ExchangeError(requests.failure)
        response = replace(
            shell, logged_in=shell.logged_in or requests.logged_in, earlier=shell.earlier + requests.made
        )
        headers = [header for header in shell.headers if header[0] not in _OF_THE_SHELL]
        if tab.moved_to:
            return replace(response, status=302, headers=[*headers, ("location", tab.moved_to)], body=b"")
        if html is None:
            logger.warning("The scripts of %s do not end; the page is read as it was sent", request.url)
            return response
        body = html.encode(errors="replace")
        if request.max_size and len(body) > request.max_size and not request.truncate:
            detail = f"rendered, it is larger than {request.max_size:,} bytes; raise DOWNLOAD_MAXSIZE"
            raise RefusedError(Reason.TOO_LARGE, detail)
        headers.append(("content-type", "text/html; charset=utf-8"))
        return replace(response, headers=headers, body=body[: request.max_size or None])

    async def close(self) -> None:
        if self._browser:
            with suppress(Exception):  # Ctrl-C reaches Playwright's driver too, and may have ended it already
                await asyncio.wait_for(self._browser.close(), 10)
        if self._playwright:
            await self._playwright.stop()
        self._browser = self._playwright = None

    async def _start(self) -> "Browser":
        from playwright.async_api import Error, async_playwright

        async with self._starting:
            if self._browser is None or not self._browser.is_connected():
                self._playwright = self._playwright or await async_playwright().start()
                try:
                    self._browser = await self._playwright.chromium.launch(
                        executable_path=find_chromium(self._chromium),
                        args=_FLAGS,
                        chromium_sandbox=os.geteuid() != 0,  # as root, Chromium does not start with it
                        handle_sigint=False,  # the crawl stops in its own time
                        handle_sigterm=False,
                    )
                except Error as error:
                    problem = error.message.splitlines()[0]
                    if "sandbox" in error.message.lower():
                        problem = "it has no sandbox; install chromium-sandbox, or allow user namespaces"
                    raise ExchangeError(f"Chromium does not start: {problem}") from None
            return self._browser
