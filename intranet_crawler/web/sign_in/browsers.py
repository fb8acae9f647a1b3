"""What ties requests to one browser: its cookies, the token in its forms, and where it may be sent back to."""

import hmac
import re

from aiohttp import web

from intranet_crawler.web.rendering import href, root_of
from intranet_crawler.web.sign_in.sessions import digest_of, new_secret
from intranet_crawler.web.visitors import came_through_a_proxy, is_from_this_machine

SESSION = "intranet_session"
BROWSER = "intranet_browser"  # a secret that the browser has before anyone signs in
_OWN_PAGE = re.compile(r"/?((?!sign-)(?:[a-z]+(?:[/.-][a-z]+)*)?(?:\?[!-~]{0,1000})?)")


class Browser:
    def __init__(self, request: web.Request) -> None:
        self._request = request
        # Not every browser keeps a secure cookie from http://localhost, where someone may be trying us out.
        self._is_secure = request.secure or came_through_a_proxy(request) or not is_from_this_machine(request)
        # No other host of the domain can set a cookie with this prefix.
        self._prefix = "__Host-" if self._is_secure else ""
        self.session = request.cookies.get(self._prefix + SESSION)
        self.secret = request.cookies.get(self._prefix + BROWSER) or new_secret()

    @property
    def form_token(self) -> str:
        """SameSite is not enough: every other host of an intranet's domain counts as the same site."""
        return derive(self.session or self.secret, "form").hex()

    async def form(self) -> dict[str, str] | None:
        """The posted fields, or None unless they come from a page that we gave to this browser."""
        if self._request.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none"):
            return None
        if self._request.content_type != "application/x-www-form-urlencoded":
            return None
        try:
            fields = {name: str(value) for name, value in (await self._request.post()).items()}
        except (ValueError, LookupError):  # not in its charset, or in an unknown one
            return None
        given = fields.get("form_token", "")
        return fields if hmac.compare_digest(digest_of(given), digest_of(self.form_token)) else None

    def set_cookie(self, response: web.StreamResponse, name: str, value: str | None) -> None:
        """None deletes it. Under Strict, someone who follows a link to us would arrive signed out."""
        max_age = None if value else 0
        response.set_cookie(
            self._prefix + name, value or "", max_age=max_age, secure=self._is_secure, httponly=True, samesite="Lax"
        )

    def redirect(self, page: str) -> web.Response:
        """To one of our own pages. The address is relative, as links are."""
        return web.Response(status=303, headers={"Location": root_of(self._request.path) + page})

    @property
    def sign_in_page(self) -> str:
        """From which they come back to the page that they are on."""
        return href("sign-in", next=own_page(self._request.rel_url.raw_path_qs))


def own_page(wanted: str) -> str:
    """A page of ours, relative to the front page. Anything else gives the front page itself."""
    found = _OWN_PAGE.fullmatch(wanted)
    return found[1] if found else ""


def derive(secret: str, purpose: str) -> bytes:
    return hmac.digest(digest_of(secret), digest_of(purpose), "sha256")
