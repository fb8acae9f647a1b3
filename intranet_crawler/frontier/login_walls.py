"""Pages that have gone behind a login. Their records stay, and leave public view at once.

A record stays public behind a redirect only if the redirect is seen to end at a notice or an error. Where the end
cannot be read, because it is out of scope or forbidden, its URL has to say that it is a notice.
"""

import re

from intranet_crawler.access.decision import Cause
from intranet_crawler.extract.reading import Reading
from intranet_crawler.frontier.context import Context
from intranet_crawler.scope.login_urls import is_login_url
from intranet_crawler.sites.soft_errors import says_access_denied
from intranet_crawler.states import Reason, State
from intranet_crawler.store.urls import UrlRow

ADD_A_LOGIN = 'give the site a login in INTRANET_SITES, with auth = "form"'

_INVITATION = re.compile(r"\b(?:log|sign)[ -]?[io]n\b|authenticat|登[录陆錄入]|身份[认認][证證]", re.I)
_NOTICE = re.compile(r"maint|outage|unavailable|offline|\bdown|sorry|status|error|upgrad|notice|\b50\d\b|weihu", re.I)
_SHORT_PAGE = 600  # characters


def may_sign_in(reading: Reading) -> bool:
    """Besides password forms: pages that ask for the name first, offer a button, refuse, or are built by scripts."""
    if reading.asks_password or reading.script_shell or is_denial(reading):
        return True
    is_short = len(reading.main_text) < _SHORT_PAGE
    if not is_short or _NOTICE.search(reading.text):
        return False
    return is_login_url(reading.refresh) or bool(_INVITATION.search(f"{reading.title}\n{reading.main_text}"))


def may_lead_to_a_login(reading: Reading) -> bool:
    """For a page that stands in the place of a whole site's. One that forwards the browser is taken as a redirect."""
    forwards = bool(reading.refresh) and not _NOTICE.search(reading.text) and not _names_a_notice(reading.refresh)
    return forwards or may_sign_in(reading)


def is_denial(reading: Reading) -> bool:
    """A page that answers 200, and says nothing but that its visitor may not see it."""
    is_page = reading.content_type == "text/html"
    return is_page and says_access_denied(reading.title, reading.headings, reading.main_text)


def may_be_a_wall(end: UrlRow) -> bool:
    """Whether a redirect that ends at this URL may be a demand to log in."""
    if end.reason in (Reason.LOGIN_REQUIRED, "http-401", "http-403"):
        return True
    if end.state == State.FETCHED:
        return bool(end.signs_in) and end.reason != Reason.REDIRECT
    if end.state in (State.SKIPPED, State.QUEUED):
        return not _names_a_notice(end.url)
    return False


def _names_a_notice(url: str) -> bool:
    return bool(_NOTICE.search(url.partition("?")[0]))


class LoginWalls:
    def __init__(self, context: Context) -> None:
        self._context = context

    def hide(self, row: UrlRow) -> None:
        self._context.ledger.withhold(row.id, Cause.REFUSED)

    def notice_departure(self, server_id: int, location: str) -> None:
        """For a site whose robots.txt redirects out of scope, so that none of its pages can be asked for."""
        if not _names_a_notice(location):
            for url_id in self._context.urls.on_server(server_id):
                self._context.ledger.withhold(url_id, Cause.REFUSED)

    def notice_redirect(self, chain: list[UrlRow]) -> None:
        """For a new redirect, with all that is known to follow it."""
        if chain[-1].state != State.QUEUED and may_be_a_wall(chain[-1]):
            self.hide(chain[0])
            self._hide_way_to(chain[0])

    def notice(self, end: UrlRow) -> None:
        """Hides whatever redirects to a URL, if its verdict is that of a wall. A queued one has none yet."""
        if end.state != State.QUEUED and may_be_a_wall(end):
            self._hide_way_to(end)

    def _hide_way_to(self, end: UrlRow) -> None:
        seen = {end.id}
        waiting = [end]
        while waiting:
            for row in self._context.urls.redirecting_to(waiting.pop().id):
                if row.id not in seen and self._context.is_reached(row):
                    seen.add(row.id)
                    waiting.append(row)
                    self.hide(row)
