"""Which of a page's links are left alone, decided before the spider's rules, the record or the store see any."""

from collections import Counter
from collections.abc import Iterable
from string import punctuation
from urllib.parse import quote

from intranet_crawler.config.sites import Site
from intranet_crawler.extract.reading import Link, Reading
from intranet_crawler.scope import urls
from intranet_crawler.scope.actions import rules, words
from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.scope.actions.tokens import HIDDEN
from intranet_crawler.scope.gate import Gate
from intranet_crawler.sites.installed import Installed
from intranet_crawler.sites.known import Applications

_SHORTEST_BLANKED = 8  # characters; a shorter token could be any word of the text
_NO_OPTIONS = Site()


def screen(reading: Reading, page_url: str, gate: Gate, *, logged_in: bool, site: Site = _NO_OPTIONS) -> None:
    """Leaves a hazard on just the links that are not to be followed for it, and takes a user's tokens out."""
    if site.page_directives == "ignore":
        _set_directives_aside(reading)
    if site.render:
        reading.links += _routes(reading, page_url, gate, logged_in=logged_in)
    home = urls.split(page_url)[0] + "/"
    labels = Counter(link.text for link in reading.links) if logged_in else Counter()
    for link in reading.links:
        if not (link.hazard or logged_in):
            continue
        if not link.url.startswith(urls.WEB) or gate.is_always_followed(link.url):
            link.hazard = None
            continue
        under_login = gate.has_login(link.url) or (logged_in and link.url.startswith(home))
        link.hazard = _hazard(link, gate, under_login=under_login, is_repeated=labels[link.text] > 1)
        if under_login:
            _hide_tokens(link, reading)
        if link.hazard:
            link.follow = False


def shorten_links(reading: Reading, page_url: str, applications: Applications, site: Site) -> None:
    """Where the page's application has a rule with `drop`, a link to a form can stand for the page behind it."""
    every_url = "\n".join([link.url for link in reading.links])
    if not any(drop.search(every_url) for drop in applications.drops):
        return
    installed = Installed(applications, [], lambda _: site.application)
    installed.observe(page_url, reading.generator, reading.assets)
    home = urls.split(page_url)[0] + "/"
    links: dict[str, Link] = {}
    for link in reading.links:
        rule = installed.rule_for(link.url) if link.url.startswith(home) else None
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
    for reference, text in reading.routes:
        page = urls.normalize(reference, page_url)
        path = urls.normalize("/" + urls.route_of(reference).lstrip("#!/"), origin)
        if not (page and path and page.startswith(origin + "/")) or path == origin + "/":
            continue
        link = Link(page + quote(urls.route_of(reference), punctuation), text, not reading.nofollow)
        if not gate.refuse_action(path, under_login=logged_in) or gate.is_always_followed(link.url):
            links.setdefault(link.url, link)
    return links.values()


def _hazard(link: Link, gate: Gate, *, under_login: bool, is_repeated: bool) -> Hazard | None:
    path = urls.split(link.url)[1]
    if refusal := gate.refuse_action(link.url, under_login=under_login):
        return Hazard(refusal.rule or Hazard.VERB)
    if link.hazard in (Hazard.METHOD, Hazard.CONFIRMATION):
        return link.hazard
    if not under_login or rules.is_static(path):
        return None
    # An article may be called "Delete". A command has parameters, or stands beside each row of a list.
    is_command = words.is_command_label(link.text) and (is_repeated or not rules.is_plain_page(path))
    return Hazard.BUTTON if link.hazard or is_command else None


def _hide_tokens(link: Link, reading: Reading) -> None:
    secrets = rules.secrets_in(urls.split(link.url)[1])
    link.url = rules.without_secrets(link.url)
    for secret in secrets:
        if len(secret) >= _SHORTEST_BLANKED and secret in reading.text:
            link.text = link.text.replace(secret, HIDDEN)
            reading.text = reading.text.replace(secret, HIDDEN)
            reading.main_text = reading.main_text.replace(secret, HIDDEN)
            reading.packed = None
