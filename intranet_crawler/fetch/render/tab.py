"""One page in Chromium, from its first byte until its scripts have settled."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from playwright.async_api import Browser, BrowserContext, Error, Page, Request, Route

from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, FetchResponse
from intranet_crawler.fetch.render.subrequests import Subrequests
from intranet_crawler.scope import urls
from intranet_crawler.text.decode import decode

QUIET_SECONDS = 0.5  # with no request and no change, a page counts as built
SCRIPT_SECONDS = 5  # for clocks and tickers, which never fall quiet; time spent on requests is not counted
_TICK = 0.1
_GRACE_SECONDS = 10

_FETCHED = ("script", "stylesheet", "xhr", "fetch", "other")  # "other" includes a worker's script
_METHODS = ("GET", "HEAD", "POST")  # applications query with POST; the remaining methods only change things
_NOT_SENT = re.compile(r":|sec-|(?:host|connection|content-length|accept-encoding|cookie|purpose|upgrade.*)$")
_NOT_SHOWN = ("content-length", "transfer-encoding", "connection", "refresh", "link", "content-disposition", "alt-svc")
_PAGE_HEADERS = ("User-Agent", "Accept-Language", "From")

_WATCH = """
window.__crawlerChanges = 0;
new MutationObserver(() => window.__crawlerChanges++)
    .observe(document, {childList: true, characterData: true, subtree: true});
"""
_CHANGES = "document.readyState === 'complete' ? window.__crawlerChanges : null"
# Web components keep their content in shadow roots, which outerHTML leaves out.
_SNAPSHOT = """() => {
    const inert = document.implementation.createHTMLDocument("");
    const copy = node => {
        const clone = inert.importNode(node, false);
        const slotted = node.localName === "slot" && node.assignedNodes ? node.assignedNodes() : [];
        for (const child of slotted.length ? slotted : (node.shadowRoot || node).childNodes)
            if (child.localName !== "noscript") clone.appendChild(copy(child));
        return clone;
    };
    return "<!doctype html>" + (document.documentElement ? copy(document.documentElement).outerHTML : "");
}"""


class Tab:
    """Each page has a browser context of its own, so that nothing passes from one to the next."""

    def __init__(self, page_request: FetchRequest, shell: FetchResponse, requests: Subrequests) -> None:
        self.moved_to: str | None = None  # where a script sent the browser
        self._page_request = page_request
        self._shell = shell
        self._requests = requests
        self._page: Page | None = None
        self._loaded = False
        self._checks_sheets = b"integrity" in shell.body  # an empty sheet would fail the check
        self._pending: set[asyncio.Task[Any]] = set()
        self._started = 0
        self._server_cookies: set[str] = set()

    async def run(self, browser: Browser) -> str | None:
        """The page's HTML, or None if its scripts never let go."""
        context: BrowserContext | None = None
        try:
            context = await browser.new_context(
                user_agent=self._page_request.headers.get("User-Agent"), service_workers="block", accept_downloads=False
            )
            await context.add_init_script(_WATCH)
            await context.route("**/*", self._intercept)
            self._page = page = await context.new_page()
            await page.goto(self._page_request.url + self._page_request.route, wait_until="commit")
            await self._settle(page)
            if self.moved_to:
                return None
            html: str = await asyncio.wait_for(page.evaluate(_SNAPSHOT), self._grace)
        except TimeoutError:
            return None
        except Error as error:
            if self.moved_to:
                return None
            raise ExchangeError(f"Chromium failed on the page: {error.message.splitlines()[0]}") from None
        finally:
            self._page = None
            for task in self._pending:
                task.cancel()
            if context:
                with suppress(Error, TimeoutError):
                    await asyncio.wait_for(context.close(), _GRACE_SECONDS)
        return html

    @property
    def _grace(self) -> float:
        return min(_GRACE_SECONDS, self._page_request.timeout)

    async def _settle(self, page: Page) -> None:
        clock = asyncio.get_running_loop().time
        started = clock()
        quiet = idle = 0.0
        last: tuple[int | None, int] | None = None
        while quiet < QUIET_SECONDS and idle < SCRIPT_SECONDS and not self.moved_to:
            # Pauses are the site's wish, so they do not count against it.
            pauses = self._page_request.pause * (len(self._requests.made) + 1)
            if clock() - started > self._page_request.timeout + pauses:
                return
            await asyncio.sleep(_TICK)
            if self._pending:
                quiet = 0
                continue
            try:
                changes = await asyncio.wait_for(page.evaluate(_CHANGES), self._grace)
            except TimeoutError:
                if self._pending:  # a synchronous request holds the page up
                    continue
                raise
            state = changes, self._started
            quiet = quiet + _TICK if state == last and changes is not None else 0
            idle, last = idle + _TICK, state

    async def _intercept(self, route: Route, request: Request) -> None:
        with suppress(Error):  # the tab may close at any moment
            if request.is_navigation_request():
                await self._navigate(route, request)
            elif request.resource_type == "stylesheet" and not self._checks_sheets:
                await route.fulfill(content_type="text/css", body="")  # loaders give up on a page if this fails
            elif self._page and request.resource_type in _FETCHED and request.method in _METHODS:
                await self._relay(route, request)
            else:
                await route.abort()

    async def _navigate(self, route: Route, request: Request) -> None:
        if not self._loaded:
            self._loaded = True
            await self._show(route, _with_true_charset(self._shell))
            return
        is_ours = self._page is not None and request.method == "GET" and request.frame == self._page.main_frame
        if is_ours and (target := urls.resolve(request.url)) != self._page_request.url:
            self.moved_to = self.moved_to or target
        await route.fulfill(status=204)  # leaves the page as it is; frames are crawled as pages of their own

    async def _relay(self, route: Route, request: Request) -> None:
        task = asyncio.create_task(self._fetch(request))
        self._pending.add(task)
        self._started += 1
        try:
            await asyncio.wait([task])
            answer = None if task.cancelled() else task.result()
            await (self._show(route, answer) if answer else route.abort())
        finally:
            self._pending.discard(task)

    async def _fetch(self, request: Request) -> FetchResponse | None:
        given = await request.all_headers()
        if "prefetch" in given.get("sec-purpose", "") or not (url := urls.resolve(request.url)):
            return None
        headers = {name.title(): value for name, value in given.items() if not _NOT_SENT.match(name)}
        of_the_page = self._page_request.headers
        headers |= {name: of_the_page[name] for name in _PAGE_HEADERS if name in of_the_page}
        # Our jar has the newest word on the server's cookies. The browser adds those that scripts have made.
        pairs = [pair.strip() for pair in given.get("cookie", "").split(";")]
        if made := [pair for pair in pairs if pair and pair.partition("=")[0] not in self._server_cookies]:
            headers["Cookie"] = "; ".join(made)
        is_script = request.resource_type in ("script", "stylesheet")
        return await self._requests.get(url, request.method, headers, request.post_data_buffer or b"", script=is_script)

    async def _show(self, route: Route, answer: FetchResponse) -> None:
        headers: dict[str, str] = {}
        for name, value in answer.headers:
            if name not in _NOT_SHOWN and re.fullmatch(r"[a-z0-9-]+", name) and value.isprintable():
                separator = "\n" if name == "set-cookie" else ", "
                headers[name] = headers[name] + separator + value if name in headers else value
        # Where this header is missing, Playwright adds one that lets the page in.
        headers.setdefault("access-control-allow-origin", "null")
        self._server_cookies.update(value.partition("=")[0].strip() for value in answer.all_headers("set-cookie"))
        await route.fulfill(status=answer.status, headers=headers, body=answer.body)


def _with_true_charset(shell: FetchResponse) -> FetchResponse:
    """Chromium believes a declaration that the bytes belie. A header overrules it."""
    content_type = shell.header("content-type")
    charset = decode(shell.body, content_type, markup=True).charset
    headers = [header for header in shell.headers if header[0] != "content-type"]
    return replace(shell, headers=[*headers, ("content-type", f"{content_type.partition(';')[0]}; charset={charset}")])
