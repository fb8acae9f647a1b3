"""Which of a page's links are left alone, decided before the spider's rules, the record or the store see any."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, partial
from string import punctuation
from urllib.parse import quote, unquote

from intranet_crawler.config.sites import Site
from intranet_crawler.documents.positions import after_edit
from intranet_crawler.extract.reading import Link, Reading
from intranet_crawler.scope import urls
from intranet_crawler.scope.actions import names, rules, words
from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.scope.actions.tokens import HIDDEN
from intranet_crawler.scope.gate import Gate
from intranet_crawler.sites.installed import Installed
from intranet_crawler.sites.known import Applications

_SHORTEST_BLANKED = 8  # characters; a shorter token could be any word of the text


def screen(reading: Reading, url: str, gate: Gate, applications: Applications, *, logged_in: bool, site: Site) -> None:
    """Leaves a hazard on just the links that are not to be followed for it, and takes a user's tokens out."""
    page = _Page(reading, url.partition("#")[0], applications, site)
    _shorten_links(reading, page, applications)
    if site.page_directives == "ignore":
        _set_directives_aside(reading)
    if site.render:
        reading.links += _routes(reading, url, gate, logged_in=logged_in)
    secrets: set[str] = set()
    for link in reading.links:
        under_login = (logged_in and link.url.startswith(page.home)) or gate.has_login(link.url)
        if not (link.hazard or logged_in or under_login):
            continue
        if not link.url.startswith(urls.WEB) or gate.is_always_followed(link.url):
            link.hazard = None
            continue
        link.hazard = _hazard(link, page, gate, under_login=under_login)
        if under_login:
            read_only = gate.is_read_only(link.url)
            secrets.update(rules.secrets_in(urls.split(link.url)[1], read_only=read_only))
            link.url = rules.without_secrets(link.url, read_only=read_only)
        if link.hazard:
            link.follow = False
    if secrets:
        _blank(secrets, reading)


class _Page:
    """What a page shows about its links. Most pages are asked for none of it."""

    def __init__(self, reading: Reading, url: str, applications: Applications, site: Site) -> None:
        self.home = urls.split(url)[0] + "/"
        self._reading = reading
        self._url = url
        self._installed = Installed(applications, [], lambda _: site.application)

    @cached_property
    def installed(self) -> Installed:
        self._installed.observe(self._url, self._reading.generator, self._reading.assets)
        return self._installed

    @cached_property
    def labels(self) -> Counter[str]:
        return Counter(link.text for link in self._reading.links)

    @cached_property
    def _folders_of_names(self) -> set[str]:
        return names.folders_of_names(link.url for link in self._reading.links)

    def shows_a_name(self, url: str) -> bool:
        """Whether the page lists a URL among other names, or is itself below the name that the URL has."""
        folder, _, name = url.rstrip("/").rpartition("/")
        if words.command_verb(unquote(name)):
            return folder in self._folders_of_names
        return (self._url + "/").startswith(folder + "/")


def _shorten_links(reading: Reading, page: _Page, applications: Applications) -> None:
    """Where the page's application has a rule with `drop`, a link to a form can stand for the page behind it."""
    every_url = "\n".join([link.url for link in reading.links])
    if not any(drop.search(every_url) for drop in applications.drops):
        return
    links: dict[str, Link] = {}
    for link in reading.links:
        rule = page.installed.rule_for(link.url) if link.url.startswith(page.home) else None
        if rule and rule.drop:
            link.url = rule.drop.sub("", link.url)
        links.setdefault(link.url, link)
    reading.links = list(links.values())


def _set_directives_aside(reading: Reading) -> None:
    reading.noindex = reading.nofollow = False
    for link in reading.links:
        link.follow = True


def _routes(reading: Reading, page_url: str, gate: Gate, *, logged_in: bool) -> Iterable[Link]:
    """The hash routes that a page links to on its own server. A route may act just as a path may."""
    origin = urls.split(page_url)[0]
    links: dict[str, Link] = {}
    anchors = {position.anchor for position in reading.positions if position.anchor}
    for reference, text in reading.routes:
        if _is_an_anchor(urls.route_of(reference), urls.route_of(page_url), anchors):
            continue
        page = urls.normalize(reference, page_url)
        path = urls.normalize("/" + urls.route_of(reference).lstrip("#!/"), origin)
        if not (page and path and page.startswith(origin + "/")) or path == origin + "/":
            continue
        link = Link(page + quote(urls.route_of(reference), punctuation), text, not reading.nofollow)
        if not gate.refuse_action(path, under_login=logged_in) or gate.is_always_followed(link.url):
            links.setdefault(link.url, link)
    return links.values()


def _is_an_anchor(route: str, own_route: str, anchors: set[str]) -> bool:
    """Routes take up the fragment, so a script names a section in the route's query: `#/leave?id=contacts`."""
    path, _, query = route.partition("?")
    is_same_page = path.strip("#!/") == own_route.partition("?")[0].strip("#!/")
    return is_same_page and unquote(query.partition("=")[2]) in anchors


def _hazard(link: Link, page: _Page, gate: Gate, *, under_login: bool) -> Hazard | None:
    unvouched = page.installed.unvouched(link.url) if link.url.startswith(page.home) else None
    refusal = gate.refuse_action(link.url, under_login=under_login, unvouched=unvouched)
    if refusal and refusal.rule != Hazard.NAME_OR_VERB:
        return Hazard(refusal.rule or Hazard.VERB)
    if link.hazard in (Hazard.METHOD, Hazard.CONFIRMATION):
        return link.hazard
    if refusal and not page.shows_a_name(link.url):
        return Hazard.NAME_OR_VERB
    path = urls.split(link.url)[1]
    if not under_login or rules.is_static(path) or gate.is_read_only(link.url):
        return None
    if link.hazard:
        return Hazard.BUTTON
    if unvouched or not words.is_command_label(link.text):
        return None
    # An article may be called "Delete". A command has parameters, or stands beside each row of a list.
    return Hazard.BUTTON if page.labels[link.text] > 1 or not rules.is_plain_page(path) else None


def _blank(secrets: set[str], reading: Reading) -> None:
    """A page may also print a link's address, as one that offers a private feed does."""
    words = "\n".join([reading.title, reading.text, reading.hints, *(link.text for link in reading.links)])
    shown = [secret for secret in secrets if len(secret) >= _SHORTEST_BLANKED and secret in words]
    if not shown:
        return
    blanked = partial(re.compile("|".join(map(re.escape, sorted(shown, key=len, reverse=True)))).sub, HIDDEN)
    text = blanked(reading.text)
    reading.positions = after_edit(reading.positions, reading.text, text)
    reading.text = text
    reading.main_text = blanked(reading.main_text)
    reading.title = blanked(reading.title)
    reading.hints = blanked(reading.hints)
    reading.headings = list(map(blanked, reading.headings))
    for link in reading.links:
        link.text = blanked(link.text)
    reading.packed = None
