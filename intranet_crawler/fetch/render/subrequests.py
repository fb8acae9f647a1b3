"""The requests of a page's scripts. They go through the guard and our own client, one at a time."""

import asyncio
import time
from dataclasses import replace

from intranet_crawler.fetch.guard import Guard
from intranet_crawler.fetch.http.location import redirect_target
from intranet_crawler.fetch.messages import (
    ExchangeError,
    Fetch,
    FetchRequest,
    FetchResponse,
    LoginRefusedError,
    UnreachableError,
)
from intranet_crawler.scope import urls
from intranet_crawler.states import RefusedError

MAX_REQUESTS = 300
_MAX_REDIRECTS = 5
_CACHE_BYTES = 64 * 1024 * 1024
_CACHE_ENTRIES = 2000
_CACHE_SECONDS = 3600


class ScriptCache:
    """A site's pages share their scripts. They are kept for each site apart, since a login may have opened them."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, str], tuple[float, FetchResponse]] = {}
        self._size = 0

    def get(self, site: str, url: str) -> FetchResponse | None:
        stored_at, response = self._entries.get((site, url), (0, None))
        return response if time.monotonic() - stored_at < _CACHE_SECONDS else None

    def put(self, site: str, url: str, response: FetchResponse) -> None:
        if response.status != 200 or "no-store" in response.header("cache-control"):
            return
        self._drop((site, url))
        headers = [header for header in response.headers if header[0] != "set-cookie"]
        self._entries[site, url] = time.monotonic(), replace(response, headers=headers)
        self._size += len(response.body)
        while self._size > _CACHE_BYTES or len(self._entries) > _CACHE_ENTRIES:
            self._drop(next(iter(self._entries)))

    def _drop(self, key: tuple[str, str]) -> None:
        if entry := self._entries.pop(key, None):
            self._size -= len(entry[1].body)


class Subrequests:
    def __init__(self, page: FetchRequest, fetch: Fetch, guard: Guard, scripts: ScriptCache) -> None:
        self.made: list[tuple[str, int]] = []
        self.logged_in = False
        self.failure: str | None = None  # the page's own server failed a request, so the page may be incomplete
        self._page = page
        self._site = urls.split(page.url)[0]
        self._fetch = fetch
        self._guard = guard
        self._scripts = scripts
        self._turn = asyncio.Lock()
        self._left = MAX_REQUESTS

    async def get(
        self, url: str, method: str, headers: dict[str, str], body: bytes, *, script: bool
    ) -> FetchResponse | None:
        """None for a request that is not allowed or that fails. Redirects are followed here, each one checked."""
        request = replace(
            self._page, url=url, method=method, headers=headers, body=body, truncate=False, skip_media=False
        )
        async with self._turn:
            for _ in range(_MAX_REDIRECTS + 1):
                response = await self._get_one(request, script)
                # The browser does not see these redirects, so it cannot keep another origin's answer from the page.
                if response and not script and not self._may_be_read(request.url, response):
                    return None
                if response is None or not (target := redirect_target(request.url, response)):
                    return response
                if response.status not in (307, 308):
                    request = replace(request, method="GET", body=b"")
                if not target.startswith(urls.split(request.url)[0] + "/"):  # a script's tokens stay with their server
                    request = replace(
                        request, headers={name: headers[name] for name in ("User-Agent",) if name in headers}
                    )
                request = replace(request, url=target)
        return None

    def _may_be_read(self, url: str, response: FetchResponse) -> bool:
        """The Fetch Standard's CORS check."""
        return url.startswith(self._site + "/") or response.header("access-control-allow-origin") in ("*", self._site)

    async def _get_one(self, request: FetchRequest, script: bool) -> FetchResponse | None:
        post = request.body if request.method == "POST" else None
        address = await self._guard.permit(request.url, post) if request.url.startswith(urls.WEB) else None
        if address is None:
            return None
        response = self._scripts.get(self._site, request.url) if script else None
        if response is None and self._left:
            self._left -= 1
            await asyncio.sleep(request.pause)
            response = await self._send(replace(request, address=address))
            if response and script:
                self._scripts.put(self._site, request.url, response)
        self.logged_in |= bool(response and response.logged_in)
        return response

    async def _send(self, request: FetchRequest) -> FetchResponse | None:
        at_home = request.url.startswith(self._site + "/")
        needs = f"the page needs {request.url.partition('?')[0]}"
        try:
            response = await self._fetch(request)
        except RefusedError as error:
            if at_home and isinstance(error, LoginRefusedError):
                self.failure = f"{needs}, but {error}"
            return None
        except (UnreachableError, ExchangeError) as error:
            if at_home:
                self.failure = f"{needs}, but {error}"
            return None
        self.made += [*response.earlier, (request.url, response.status)]
        if at_home and response.status in (429, 502, 503, 504):
            self.failure = f"{needs}, which answers with status {response.status}"
            self._left = 0
        return response
