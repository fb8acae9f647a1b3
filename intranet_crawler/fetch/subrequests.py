"""The requests of a page's scripts. They go through the guard and our own client, one at a time."""

import asyncio
import time
from dataclasses import replace

from intranet_crawler.fetch.guard import Guard
from intranet_crawler.fetch.location import redirect_target
from intranet_crawler.fetch.messages import Answer, Ask, ExchangeError, Fetch, LoginRefusedError, UnreachableError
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
        self._entries: dict[tuple[str, str], tuple[float, Answer]] = {}
        self._size = 0

    def get(self, site: str, url: str) -> Answer | None:
        stored_at, answer = self._entries.get((site, url), (0, None))
        return answer if time.monotonic() - stored_at < _CACHE_SECONDS else None

    def put(self, site: str, url: str, answer: Answer) -> None:
        if answer.status != 200 or "no-store" in answer.header("cache-control"):
            return
        self._drop((site, url))
        headers = [header for header in answer.headers if header[0] != "set-cookie"]
        self._entries[site, url] = time.monotonic(), replace(answer, headers=headers)
        self._size += len(answer.body)
        while self._size > _CACHE_BYTES or len(self._entries) > _CACHE_ENTRIES:
            self._drop(next(iter(self._entries)))

    def _drop(self, key: tuple[str, str]) -> None:
        if entry := self._entries.pop(key, None):
            self._size -= len(entry[1].body)


class Subrequests:
    def __init__(self, page: Ask, fetch: Fetch, guard: Guard, scripts: ScriptCache) -> None:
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

    async def get(self, url: str, method: str, headers: dict[str, str], body: bytes, *, script: bool) -> Answer | None:
        """None for a request that is not allowed or that fails. Redirects are followed here, each one checked."""
        ask = replace(self._page, url=url, method=method, headers=headers, body=body, truncate=False, skip_media=False)
        async with self._turn:
            for _ in range(_MAX_REDIRECTS + 1):
                answer = await self._get_one(ask, script)
                # The browser does not see these redirects, so it cannot keep another origin's answer from the page.
                if answer and not script and not self._may_be_read(ask.url, answer):
                    return None
                if answer is None or not (target := redirect_target(ask.url, answer)):
                    return answer
                if answer.status not in (307, 308):
                    ask = replace(ask, method="GET", body=b"")
                if not target.startswith(urls.split(ask.url)[0] + "/"):  # a script's tokens stay with their server
                    ask = replace(ask, headers={name: headers[name] for name in ("User-Agent",) if name in headers})
                ask = replace(ask, url=target)
        return None

    def _may_be_read(self, url: str, answer: Answer) -> bool:
        """The Fetch Standard's CORS check."""
        return url.startswith(self._site + "/") or answer.header("access-control-allow-origin") in ("*", self._site)

    async def _get_one(self, ask: Ask, script: bool) -> Answer | None:
        post = ask.body if ask.method == "POST" else None
        address = await self._guard.permit(ask.url, post) if ask.url.startswith(urls.WEB) else None
        if address is None:
            return None
        answer = self._scripts.get(self._site, ask.url) if script else None
        if answer is None and self._left:
            self._left -= 1
            await asyncio.sleep(ask.pause)
            answer = await self._send(replace(ask, address=address))
            if answer and script:
                self._scripts.put(self._site, ask.url, answer)
        self.logged_in |= bool(answer and answer.logged_in)
        return answer

    async def _send(self, ask: Ask) -> Answer | None:
        at_home = ask.url.startswith(self._site + "/")
        try:
            answer = await self._fetch(ask)
        except RefusedError as error:
            if at_home and isinstance(error, LoginRefusedError):
                self.failure = f"the page needs {ask.url.partition('?')[0]}, but {error}"
            return None
        except (UnreachableError, ExchangeError) as error:
            if at_home:
                self.failure = f"the page needs {ask.url.partition('?')[0]}, but {error}"
            return None
        self.made += [*answer.earlier, (ask.url, answer.status)]
        if at_home and answer.status in (429, 502, 503, 504):
            self.failure = f"the page needs {ask.url.partition('?')[0]}, which answers with status {answer.status}"
            self._left = 0
        return answer
