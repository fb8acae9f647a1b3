"""Which servers the text in the list's filter box means."""

import re
from collections.abc import Iterator

from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import Target, TargetSet, parse_target
from intranet_crawler.store.reports.published import Row

_LONGEST_FILTER = 300  # characters
_VERSION = re.compile(r"v?(\d[\d.]*)")
_SLASH_BEFORE_A_VERSION = re.compile(r"(?<=[a-z])/(?=\d)")
_ENDS_IN_A_NUMBER = re.compile(r"\b\d+$")


def matching(hosts: list[Row], text: str) -> list[Row]:
    """Every term must hold. An address, a range or a URL is matched as such, and anything else as a piece of text."""
    words = []
    for term in text[:_LONGEST_FILTER].casefold().split():
        at_place = _at_place(hosts, term)
        if at_place is None:
            words += _SLASH_BEFORE_A_VERSION.sub(" ", term).split()
        else:
            hosts = at_place
    for pattern in _patterns(words):
        hosts = [host for host in hosts if any(map(pattern.search, _facts(host)))]
    return hosts


def _at_place(hosts: list[Row], term: str) -> list[Row] | None:
    """None for a term that is no place, or may be only the start of one."""
    target = _target(term)
    if target is None:
        return None
    places = TargetSet([term])
    on_host = [host for host in hosts if any(places.on_host(each.host, host["address"]) for each in _origins(host))]
    if not target.url:
        return [host for host in on_host if any(map(target.covers_port, _origins(host)))]
    exact = [host for host in hosts if urls.origin_of(target.url) in _origins(host)]
    is_complete = target.first or on_host
    return (exact or on_host) if is_complete else None


def _target(term: str) -> Target | None:
    """A bare name is left to match as text, and so is a version."""
    if _VERSION.fullmatch(term) and term.count(".") < 3:
        return None
    try:
        target = parse_target(term)
    except ConfigError:
        return None
    return None if target.name and not target.url else target


def _origins(host: Row) -> list[urls.Origin]:
    return [urls.parse_origin(origin) for origin in (host["url"], *host["aliases"])]


def _patterns(words: list[str]) -> Iterator[re.Pattern[str]]:
    """A number belongs to the word before it: `apache 2.2` is neither Apache/2.4 at 192.0.2.2, nor Apache/2.24."""
    name = None
    for word in words:
        version = _VERSION.fullmatch(word)
        pattern = re.escape(version[1] if version else word)
        if version:
            pattern = (rf"{re.escape(name)}\D*" if name else r"(?<!\d)") + pattern
        if version or _ENDS_IN_A_NUMBER.search(word):
            pattern += "" if word.endswith(".") else r"(?!\d)"
        name = None if version else word
        yield re.compile(pattern)


def _facts(host: Row) -> Iterator[str]:
    certificate = host["certificate"] or {}
    facts = [
        *(origin + "/" for origin in (host["url"], *host["aliases"])),
        *(host[name] for name in ("address", "title", "server", "owner")),
        *(fact for name in ("applications", "open_shares", "tls") for fact in host[name]),
        certificate.get("subject"),
        certificate.get("issuer"),
        *certificate.get("names", []),
    ]
    return (fact.casefold() for fact in facts if fact)
