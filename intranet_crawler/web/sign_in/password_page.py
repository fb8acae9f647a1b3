"""/sign-in with a directory: a form for a name and a password."""

import asyncio
import time
from functools import partial
from http import HTTPStatus

from aiohttp import hdrs, web

from intranet_crawler.web.sign_in.authentication import Caller
from intranet_crawler.web.sign_in.browsers import own_page
from intranet_crawler.web.sign_in.ldap.connection import OutdatedPasswordError
from intranet_crawler.web.sign_in.pages import EXPIRED, Pages
from intranet_crawler.web.sign_in.passwords import Passwords, TooManyTriesError

FAILURE_SECONDS = 1.0  # every failure takes this long, so that its time does not tell whether the account exists


class PasswordPage:
    def __init__(self, pages: Pages, passwords: Passwords) -> None:
        self._pages = pages
        self._passwords = passwords

    async def __call__(self, request: web.Request, caller: Caller) -> web.Response:
        show_form = partial(self._pages.render, request, caller, "sign_in.html")
        if request.method != hdrs.METH_POST:
            return show_form(error=None, user="", next=own_page(request.query.get("next", "")))
        form = await caller.browser.form()
        if form is None:
            return show_form(HTTPStatus.FORBIDDEN, error=EXPIRED, user="", next="")
        user, next_page = form.get("user", ""), own_page(form.get("next", ""))
        check = partial(self._passwords.check, user, form.get("password", ""), self._pages.address_of(request))
        began = time.monotonic()
        try:
            person = await self._pages.in_thread(check)
        except TooManyTriesError:
            status, error = HTTPStatus.TOO_MANY_REQUESTS, "There have been too many failed tries. Try again later."
        except OutdatedPasswordError:
            status, error = HTTPStatus.FORBIDDEN, "Your password has to be changed. Do that at your computer first."
        else:
            if person:
                return await self._pages.welcome(request, caller, person, next_page)
            status, error = HTTPStatus.FORBIDDEN, "The name or the password is wrong."
        await asyncio.sleep(began + FAILURE_SECONDS - time.monotonic())
        return show_form(status, error=error, user=user, next=next_page)
