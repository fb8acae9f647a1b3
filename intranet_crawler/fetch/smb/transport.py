"""Shares, with the site's login and each share's own rules."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial

from intranet_crawler.fetch.files.folders import segments_of
from intranet_crawler.fetch.files.transport import FileTransport, TurnedAwayError
from intranet_crawler.fetch.http.client import Client
from intranet_crawler.fetch.http.cookies import CookieJar
from intranet_crawler.fetch.logins.login import Login
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, FetchResponse, UnreachableError
from intranet_crawler.fetch.smb import names
from intranet_crawler.fetch.smb.client import SmbClient
from intranet_crawler.fetch.smb.rules import ShareRules
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError


class SmbTransport(FileTransport):
    def __init__(self, client: Client, jar: CookieJar | None) -> None:
        super().__init__(client, jar)
        self._smb = SmbClient(client.bind_address)
        self._rules = ShareRules()

    async def close(self) -> None:
        self._smb.close()

    async def fetch(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        response = await super().fetch(request, login)
        if response.logged_in and response.status == 200 and len(_path_of(request)) == 1:
            # So that the inventory can tell which shares are open to guests.
            await asyncio.sleep(request.pause)
            with suppress(TurnedAwayError, RefusedError, ExchangeError, UnreachableError):
                as_guest = await self._get(None, replace(request))  # on a copy, to keep the account's ACLs
                response.logged_in = as_guest.body != response.body
        return response

    async def ask(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        origin, path = urls.split(request.url)
        if path == "/robots.txt":  # a server has none, but the question begins a visit
            self._rules.expire(origin)
            await self._smb.greet(request)
            return FetchResponse(status=404)
        segments = _path_of(request)
        if not all(map(names.is_valid, segments)):
            return FetchResponse(status=404)
        if not segments:
            return await self._get(login, request)
        if names.is_administrative(segments[0]):
            raise RefusedError(Reason.DENIED, "administrative shares are not crawled")
        if any(map(names.is_scaffolding, segments[1:])):
            raise RefusedError(Reason.DENIED, "lock files, recycle bins and snapshots are not crawled")
        read_rules = partial(self._get, login, is_rules=True)
        async with self._rules.turn(request, read_rules, as_guest=login is None):
            return await self._get(login, request)

    async def _get(self, login: Login | None, request: FetchRequest, *, is_rules: bool = False) -> FetchResponse:
        credentials = (login.site.user or "", login.secrets.password) if login else None
        return await self._smb.fetch(request, _path_of(request), credentials, is_rules=is_rules)


def _path_of(request: FetchRequest) -> list[str]:
    """The share comes first."""
    return [name.decode(errors="replace") for name in segments_of(urls.split(request.url)[1].partition("?")[0])]
