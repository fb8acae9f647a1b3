"""The one scope check. Each refusal has a name, and says what to change."""

import re
import shlex
from dataclasses import dataclass
from functools import lru_cache

from msgspec import Struct

from intranet_crawler.scope import paths, urls
from intranet_crawler.scope.actions import rules as actions
from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.scope.actions.tokens import HIDDEN
from intranet_crawler.scope.archives import NOT_OPENED, ArchiveScope, names_archive
from intranet_crawler.scope.media import media_by_name
from intranet_crawler.scope.places import Places
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.scope.schemes import SCHEMES_IN_WORDS
from intranet_crawler.scope.targets import Target, TargetSet
from intranet_crawler.states import Reason, Refusal, Role

MAX_URL_LENGTH = 8000  # what RFC 9110 asks servers to accept
_REMEMBERED_URLS = 8192


class Scope(Struct, frozen=True, kw_only=True):
    """The user's rules as plain data. Each pass stores them for `why`, and workers get them from Redis."""

    targets: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    always_follow: tuple[str, ...] = ()
    archives: ArchiveScope = ArchiveScope()
    depth_limit: int = 0
    agent: str = "intranet-crawler"
    logins: tuple[str, ...] = ()  # the patterns of the sites that have one
    read_only: tuple[str, ...] = ()  # those of them whose account can change nothing
    removed: tuple[str, ...] = ()  # the patterns given to `remove`
    removed_matches: tuple[str, ...] = ()  # the regular expressions given to `remove --match`


@dataclass(frozen=True, slots=True)
class ServerScope:
    """The rules that bear on one server."""

    targets: tuple[Target, ...]
    folders: tuple[str, ...]
    bans: tuple[tuple[Target, Refusal], ...]

    @property
    def is_whole(self) -> bool:
        """A range or a name covers the server, not just a start page on it."""
        return any(not target.url for target in self.targets)

    def ban_on(self, path: str) -> Refusal | None:
        return next((refusal for target, refusal in self.bans if paths.is_within(path, target.path)), None)


class Gate:
    def __init__(self, scope: Scope, places: Places | None = None) -> None:
        self.places = places or Places()
        self.set_scope(scope)

    def set_scope(self, scope: Scope) -> None:
        self.scope = scope
        self.edition = object()  # replaced whenever workers need the rules anew
        self._logins = TargetSet(scope.logins)
        self.targets = TargetSet(scope.targets)
        self._exclude = TargetSet(scope.exclude)
        self._removed = TargetSet(scope.removed)
        self._removed_matches = [re.compile(pattern) for pattern in scope.removed_matches]
        self._allow, self._deny, self._always_follow = (
            [re.compile(pattern) for pattern in patterns] for patterns in (scope.allow, scope.deny, scope.always_follow)
        )
        self.server_scope = lru_cache(maxsize=20_000)(self._server_scope)
        self.refuse_server = lru_cache(maxsize=4096)(self._refuse_server)
        # A URL is judged when it is queued, when it is lent, and when its answer is in.
        self._place_verdict = lru_cache(maxsize=_REMEMBERED_URLS)(self._refuse_place)
        self._link_verdict = lru_cache(maxsize=_REMEMBERED_URLS)(self._refuse_link)

    def review(self, origins: set[str]) -> None:
        """For when `places` has learnt something that bears on these servers."""
        if origins and (self._exclude or self._removed):
            for cached in (self.server_scope, self.refuse_server, self._place_verdict):
                cached.cache_clear()
        if any(map(self._is_special, origins)):
            self.edition = object()

    def _is_special(self, origin: str) -> bool:
        """Whether a verdict on this server hangs on what `places` knows."""
        address = self.places.servers[origin].address
        return self.places.ignores_case(origin) or bool(self.server_scope(origin, address).bans)

    def _server_scope(self, origin_text: str, address: str | None) -> ServerScope:
        origin = urls.parse_origin(origin_text)
        is_named = urls.parse_address(origin.host) is None
        targets = [t for t in self.targets.matching(origin, address) if not (t.is_url_by_number and is_named)]
        bans = [
            (target, Refusal(Reason.EXCLUDED, f"exclude has {target.text}"))
            for target in self.places.banning(self._exclude, origin_text, address)
        ]
        bans += [
            (target, Refusal(Reason.REMOVED, f"taken out by `remove {target.text}`; --undo lets it back in"))
            for target in self.places.banning(self._removed, origin_text, address)
        ]
        return ServerScope(tuple(targets), tuple(sorted({target.folder for target in targets})), tuple(bans))

    def needs_address(self, origin: str) -> bool:
        """Whether a name that no target spells could still resolve into the scope."""
        return self.targets.has_addresses and urls.parse_address(urls.parse_origin(origin).host) is None

    def _refuse_server(self, origin: str, address: str | None) -> Refusal | None:
        """Whether a connection may be opened. With no address yet, a name gets the benefit of the doubt."""
        rules = self.server_scope(origin, address)
        for target, refusal in rules.bans:
            if target.is_whole_server:
                return refusal
        if rules.folders or (address is None and self.needs_address(origin)):
            return None
        where = f" ({address})" if address and address not in origin else ""
        return Refusal(Reason.OUT_OF_SCOPE, f"no target covers {origin}{where}; add it to targets to crawl it")

    def refuse_by_name(self, origin: str, name: str) -> Refusal | None:
        """For a server found by its address. The addresses of `*.corp.example` cannot be looked up beforehand."""
        named = urls.parse_origin(origin)._replace(host=name.lower().rstrip("."))
        return next((refusal for target, refusal in self.server_scope(str(named), None).bans if target.suffix), None)

    def refuse_place(self, url: str, address: str | None, role: str = Role.PAGE) -> Refusal | None:
        """Whether `targets`, `exclude`, `remove` and `deny` let a URL be asked for at all."""
        return self._place_verdict(url, address, role)

    def _refuse_place(self, url: str, address: str | None, role: str) -> Refusal | None:
        if not url.startswith(urls.FETCHABLE):
            return Refusal(Reason.OUT_OF_SCOPE, f"only {SCHEMES_IN_WORDS} links are followed")
        origin, path = urls.split(urls.identity(url))
        if refusal := self.refuse_server(origin, address):
            return refusal
        rules = self.server_scope(origin, address)
        if role == Role.ROBOTS:
            return None
        if refusal := self.refuse_excluded(url, address):
            return refusal
        served = urls.as_served(path)
        is_unprompted = role == Role.SITEMAP and path == "/sitemap.xml"
        is_undecided = address is None and self.needs_address(origin)
        is_inside = path.startswith(rules.folders) and (
            served == path or served.startswith(tuple(map(urls.as_served, rules.folders)))
        )
        if not (is_inside or is_unprompted or is_undecided):
            return Refusal(Reason.OUT_OF_SCOPE, f"the targets cover only {', '.join(rules.folders[:5])} on {origin}")
        for pattern in self._removed_matches:
            if pattern.search(url):
                detail = f"taken out by `remove --match={shlex.quote(pattern.pattern)}`; --undo lets it back in"
                return Refusal(Reason.REMOVED, detail)
        for pattern in self._deny:
            if pattern.search(url):
                return Refusal(Reason.DENIED, f"deny matches it: {pattern.pattern}")
        return None

    def refuse_excluded(self, url: str, address: str | None) -> Refusal | None:
        origin, path = urls.split(url)
        return self.server_scope(origin, address).ban_on(path)

    def refuse_by_robots(self, url: str, policy: RobotsPolicy) -> Refusal | None:
        if policy.allows_all:
            return None
        origin, path = urls.split(url)
        return policy.refuse(path.partition("#")[0], ignore_case=self.places.ignores_case(origin))

    def refuse(
        self, url: str, address: str | None, depth: int, role: str = Role.PAGE, unvouched: str | None = None
    ) -> Refusal | None:
        """Whether a URL is to be crawled. Start pages, at depth 0, are the user's own choice."""
        if refusal := self.refuse_place(url, address, role):
            return refusal
        if len(url) > MAX_URL_LENGTH:
            return Refusal(Reason.TOO_LARGE, f"the URL is longer than {MAX_URL_LENGTH} characters")
        if role == Role.SITEMAP or depth == 0:
            return None
        if self._allow and not any(pattern.search(url) for pattern in self._allow):
            return Refusal(Reason.DENIED, f"allow does not match it: {', '.join(self.scope.allow)}")
        if role == Role.PAGE and (refusal := self._link_verdict(url, address, unvouched)):
            return refusal
        if 0 < self.scope.depth_limit < depth:
            return Refusal(Reason.DEPTH, f"it is {depth} links deep, and DEPTH_LIMIT is {self.scope.depth_limit}")
        return None

    def is_always_followed(self, url: str) -> bool:
        return any(pattern.search(url) for pattern in self._always_follow)

    def has_login(self, url: str) -> bool:
        return bool(self._logins) and url.startswith(urls.WEB) and self._logins.naming(url) is not None

    def is_read_only(self, url: str) -> bool:
        login = self._logins.naming(url) if self.scope.read_only else None
        if login is None or login.text not in self.scope.read_only:
            return False
        return bool(login.url) or url.startswith("https:")  # a bare name's login is not the one that goes over http

    def refuse_action(self, url: str, *, under_login: bool = False, unvouched: str | None = None) -> Refusal | None:
        """Whether a GET may do more than read. `under_login` is for a login that the settings do not show."""
        if not url.startswith(urls.WEB) or (HIDDEN not in url and self.is_always_followed(url)):
            return None
        origin, path = urls.split(url)
        if not (under_login or self.has_login(url)):
            return actions.refuse_as_guest(path, unvouched)
        if self.is_read_only(url):
            return actions.refuse_secret(path, read_only=True) or actions.refuse_as_guest(path, unvouched)
        starts = [folder for folder in self.server_scope(origin, None).folders if path.startswith(folder)]
        return actions.refuse_under_login(path, max(starts, key=len, default="/"), unvouched)

    def refuse_post(self, url: str, body: bytes) -> Refusal | None:
        is_allowed = actions.post_only_reads(urls.split(url)[1], body) or self.is_always_followed(url)
        return None if is_allowed else Hazard.POST.refusal()

    def as_kept(self, url: str) -> str:
        """A URL that is left alone for its token is stored without it."""
        if self.has_login(url) and not self.is_always_followed(url):
            return actions.without_secrets(url, read_only=self.is_read_only(url))
        return url

    def _refuse_link(self, url: str, address: str | None, unvouched: str | None) -> Refusal | None:
        refusal = self._refuse_media(url, address) or self.refuse_action(url, unvouched=unvouched)
        # The page that has the link has settled whether it is a name.
        return None if refusal and refusal.rule == Hazard.NAME_OR_VERB else refusal

    def _refuse_media(self, url: str, address: str | None) -> Refusal | None:
        path = urls.split(url)[1]
        kind = media_by_name(path)
        if not kind or self.is_always_followed(url):
            return None
        if names_archive(path):
            return None if self.scope.archives.opens(url, address) else NOT_OPENED
        return Refusal(Reason.MEDIA, f"by its name it is {kind}")
