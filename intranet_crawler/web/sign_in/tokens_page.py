"""/tokens, where a person makes and revokes the tokens with which programs search as them."""

import asyncio
from http import HTTPStatus
from typing import Any

from aiohttp import hdrs, web

from intranet_crawler.web.sign_in.authentication import UNAVAILABLE, Caller, to_sign_in
from intranet_crawler.web.sign_in.pages import EXPIRED, Pages
from intranet_crawler.web.sign_in.people import Person
from intranet_crawler.web.sign_in.sessions import Sessions

_LIFETIMES = ("30", "90", "365")  # days
_LONGEST_LABEL = 60
_MOST_TOKENS = 20


class TokensPage:
    def __init__(self, pages: Pages, sessions: Sessions, *, needs_refresh_token: bool) -> None:
        self._pages = pages
        self._sessions = sessions
        self._needs_refresh_token = needs_refresh_token

    async def __call__(self, request: web.Request, caller: Caller) -> web.Response:
        person = caller.person
        if caller.is_unchecked:
            return self._pages.problem(request, caller, HTTPStatus.SERVICE_UNAVAILABLE, UNAVAILABLE)
        if person is None and request.method == hdrs.METH_POST:  # a browser lets no form lead on to the provider
            return self._pages.problem(request, caller, HTTPStatus.FORBIDDEN, EXPIRED)
        if person is None:
            return to_sign_in(caller.browser)
        if request.method != hdrs.METH_POST:
            return await self._show(request, caller, person)
        form = await caller.browser.form()
        if form is None:
            return await self._show(request, caller, person, HTTPStatus.FORBIDDEN, error=EXPIRED)
        if "revoke" in form:
            await asyncio.to_thread(self._sessions.revoke_token, person, form["revoke"])
            return caller.browser.redirect("tokens")
        label, days = " ".join(form.get("label", "").split()), form.get("days", _LIFETIMES[0])
        try:
            secret = await asyncio.to_thread(self._make, person, label, days)
        except ValueError as error:
            return await self._show(request, caller, person, HTTPStatus.BAD_REQUEST, error=str(error))
        return await self._show(request, caller, person, secret=secret)

    def _make(self, person: Person, label: str, days: str) -> str:
        if not (0 < len(label) <= _LONGEST_LABEL and label.isprintable()):
            raise ValueError("Give the token a name of up to 60 characters.")
        if days not in _LIFETIMES or not self._can_have_tokens(person):
            raise ValueError(EXPIRED)
        if len(self._sessions.tokens(person)) >= _MOST_TOKENS:
            raise ValueError("You have as many tokens as you can. Revoke one first.")
        secret = self._sessions.make_token(person, label, int(days))
        if secret is None:
            raise ValueError("You already have a token of that name.")
        return secret

    def _can_have_tokens(self, person: Person) -> bool:
        """Their groups must be looked up while they are away."""
        return bool(person.refresh_token) or not self._needs_refresh_token

    async def _show(
        self, request: web.Request, caller: Caller, person: Person, status: HTTPStatus = HTTPStatus.OK, **news: str
    ) -> web.Response:
        values: dict[str, Any] = {
            "tokens": await asyncio.to_thread(self._sessions.tokens, person),
            "groups": sorted(person.groups, key=str.casefold),
            "can_have_tokens": self._can_have_tokens(person),
            "lifetimes": _LIFETIMES,
            "longest_label": _LONGEST_LABEL,
            "home": caller.visitor.home,
        }
        return self._pages.render(request, caller, "tokens.html", status, **values, **news)
