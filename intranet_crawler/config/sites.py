"""INTRANET_SITES: options for single sites, by target pattern."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import Target, TargetSet


class Site(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One site's options. It names where a secret is kept, and never holds one."""

    auth: Literal["basic", "digest", "ntlm", "negotiate", "form", "header", "cookies"] | None = None
    user: str | None = None
    password_env: str | None = None
    password_file: str | None = None
    login_url: str | None = None
    publish: bool = False
    render: bool = False
    delay: Annotated[float, Meta(ge=0)] | None = None
    concurrency: Annotated[int, Meta(ge=1)] | None = None
    owner: str | None = None
    kind: Literal["site", "device"] | None = None  # overrides the verdict on the front page

    @property
    def has_login(self) -> bool:
        return bool(self.auth or self.user)


class Sites:
    """Finds the options for a URL. Where patterns overlap, the most specific one wins each option."""

    def __init__(self, table: Mapping[str, Any]) -> None:
        self.table = {pattern.strip(): options for pattern, options in table.items()}
        try:
            self._patterns = TargetSet(self.table)
        except ConfigError as error:
            raise ConfigError(f"INTRANET_SITES: {error}") from None
        for target in self._patterns:
            _check(target, self.table[target.text])
        self._matching = lru_cache(maxsize=4096)(self._find_matching)
        self._merged = lru_cache(maxsize=4096)(self._merge)

    def options(self, url: str, address: str | None = None) -> Site:
        origin, path = urls.split(urls.identity(url))
        return self._merged(tuple(t.text for t in self._matching(origin, address) if t.names_path(path)))

    def _find_matching(self, origin: str, address: str | None) -> list[Target]:
        found = self._patterns.matching(urls.parse_origin(origin), address)
        return sorted(found, key=lambda target: target.specificity)

    def _merge(self, patterns: tuple[str, ...]) -> Site:
        merged = {name: value for pattern in patterns for name, value in self.table[pattern].items()}
        return msgspec.convert(merged, Site, strict=False)


def _check(target: Target, options: object) -> None:
    try:
        site = msgspec.convert(options, Site, strict=False)
    except msgspec.ValidationError as error:
        raise ConfigError(f"INTRANET_SITES: {target.text}: {error}") from None
    if site.has_login and (target.size > 1 or target.suffix):
        raise ConfigError(f"INTRANET_SITES: {target.text}: credentials go to one named host, never to a range")
