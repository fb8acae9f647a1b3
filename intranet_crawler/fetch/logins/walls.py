"""Tells a page from the login that a site shows in its place."""

import re

from intranet_crawler.config.sites import Site, allows_login
from intranet_crawler.fetch.http.location import redirect_target
from intranet_crawler.fetch.logins.forms import Form, Page
from intranet_crawler.fetch.messages import FetchResponse
from intranet_crawler.scope import urls
from intranet_crawler.scope.login_urls import is_login_parameter, is_login_url
from intranet_crawler.scope.targets import Target, TargetSet

_MAY_BE_LOGIN = re.compile(rb"<form|http-equiv", re.I)


class Walls:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.login_url = urls.resolve(site.login_url) if site.login_url else None
        login_host = [urls.split(self.login_url)[0]] if self.login_url else []
        self._sign_on_hosts = TargetSet([*site.sign_on_hosts, *login_host])
        self._login_pages: set[str] = set()
        self._boxes: set[str] = set()  # the names of the login form's password box
        if self.login_url and urls.split(self.login_url)[1] != "/":
            self._login_pages.add(_page(self.login_url))

    def learn(self, url: str, form: Form, *, was_led_there: bool) -> None:
        self._boxes.update(form.passwords)
        # A form that stands in for another page does not make that page's address the login's.
        if was_led_there and urls.split(url)[1] != "/":
            self._login_pages.add(_page(url))

    def may_sign_on_at(self, url: str) -> bool:
        """Whether the user named the URL's server for sign-on, in a way that lets the login go there."""
        return any(allows_login(host, url) for host in self._hosts_covering(url))

    def is_login_page(self, url: str) -> bool:
        return self._leads_to_login(url, url)

    def is_login_response(self, url: str, response: FetchResponse) -> bool:
        """Whether the answer to a URL is certainly a demand to log in."""
        if response.status == 401:
            return True
        if target := redirect_target(url, response):
            return self._leads_to_login(target, url)
        if response.status not in (200, 403) or not _MAY_BE_LOGIN.search(response.body):
            return False
        page = Page(url, response)
        if form := page.login_form(self._site):
            return not self._boxes or not form.passwords or form.passwords[0] in self._boxes
        relay = page.relay_form()
        target = relay.action if relay else page.refresh()
        return bool(target and self._leads_to_login(target, url))

    def may_be_login_response(self, url: str, response: FetchResponse) -> bool:
        """This counts a redirect to any address that sounds like a login's, too."""
        if self.is_login_response(url, response):
            return True
        target = redirect_target(url, response)
        return bool(target and is_login_url(target) and not is_login_url(url))

    def _hosts_covering(self, url: str) -> list[Target]:
        return self._sign_on_hosts.matching(urls.origin_of(url)) if url.startswith(urls.WEB) else []

    def _leads_to_login(self, target: str, url: str) -> bool:
        if not target.startswith(urls.WEB):
            return False
        if not same_site(url, target):
            # A bare name marks a sign-on host over http too, though the login does not go there.
            return any(host.url is None or allows_login(host, target) for host in self._hosts_covering(target))
        if _page(target) not in self._login_pages:
            return False
        # Where one script serves every page, the login's query tells it from the others.
        if self.login_url and "?" in self.login_url and _page(target) == _page(self.login_url):
            parameters = self.login_url.partition("?")[2].split("&")
            wanted = next(filter(is_login_parameter, parameters), parameters[0])  # the others may say where to return
            return urls.identity(wanted) in urls.identity(target) or is_login_url(target)
        return True


def same_site(home: str, url: str) -> bool:
    """The same server, or the https twin of an http one; never the other way."""
    if not url.startswith(urls.WEB):
        return False
    ours, theirs = urls.origin_of(home), urls.origin_of(url)
    return ours == theirs or (ours == ("http", theirs.host, 80) and theirs == ("https", ours.host, 443))


def _page(url: str) -> str:
    """A URL without its scheme, its query and a session id in its path."""
    return re.split(r"[?;]", url.partition("://")[2], maxsplit=1)[0]
