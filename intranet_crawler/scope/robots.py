"""robots.txt as RFC 9309 defines it.

Protego cannot name the rule that matched, mangles paths that are not UTF-8, and reads `Allow: /index.html` as
allowing `/`, so the rules are matched here.
"""

import math
import re
from dataclasses import dataclass, field
from urllib.parse import quote_from_bytes

from intranet_crawler.scope.urls import FETCHABLE, respell_escapes
from intranet_crawler.states import Reason, Refusal

MAX_BYTES = 2 * 1024 * 1024  # section 2.5 asks for at least 500 KiB
MAX_REDIRECTS = 5  # section 2.3.1.2
LIFETIME = 24 * 3600  # section 2.4

# A missing colon or a misspelt "disallow" still shows what the owner wants.
_LINE = re.compile(
    rb"[ \t]*(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>di(?:ss?a|as)ll?[oa]w)"
    rb"|(?P<delay>crawl[- ]?delay)|(?P<sitemap>site-?map))(?:[ \t]*(?::|\xef\xbc\x9a)|[ \t]+)[ \t]*",
    re.I,
)
_PRODUCT_TOKEN = re.compile(r"[a-z0-9_-]+|\*(?!\S)")
_LITERAL_IN_URLS = "!$%&()*+,/:;=?@[]"


@dataclass(frozen=True, slots=True)
class _Rule:
    allow: bool
    text: str
    pieces: list[str]  # the pattern, cut at each *
    anchored: bool

    @property
    def weight(self) -> tuple[int, bool]:
        """The longest pattern wins, and Allow wins a tie (section 2.2.2)."""
        return len("*".join(self.pieces)) + self.anchored, self.allow

    def matches(self, path: str) -> bool:
        first, *rest = self.pieces
        if not path.startswith(first):
            return False
        at = len(first)
        if self.anchored:
            if not rest:
                return at == len(path)
            *rest, last = rest
            if not path.endswith(last) or len(path) - len(last) < at:
                return False
            path = path[: len(path) - len(last)]
        for piece in rest:
            found = path.find(piece, at)
            if found < 0:
                return False
            at = found + len(piece)
        return True


@dataclass(slots=True)
class _Group:
    agents: set[str] = field(default_factory=set)
    rules: list[_Rule] = field(default_factory=list)
    delays: dict[str, float] = field(default_factory=dict)
    closed: bool = False  # a rule has been seen, so the next User-agent line starts a new group


class RobotsPolicy:
    """What one robots.txt lets one agent do. An empty file allows everything."""

    def __init__(self, content: bytes, agent: str) -> None:
        groups, self.sitemaps = _parse(content)
        token = _product_token(agent)
        if not any(token in group.agents for group in groups):
            token = "*"
        ours = [group for group in groups if token in group.agents]
        self.delay = max((group.delays.get(token, 0) for group in ours), default=0)
        self._rules = sorted((rule for g in ours for rule in g.rules), key=lambda rule: rule.weight, reverse=True)
        self.allows_all = not self._rules

    def refuse(self, path: str, *, ignore_case: bool = False) -> Refusal | None:
        """`path` includes the query. With `ignore_case`, no other spelling of a forbidden path gets through."""
        if self.allows_all or path == "/robots.txt":
            return None
        folders, mark, query = path.partition("?")
        # Most servers take a doubled slash for one, and links have them by mistake.
        single = re.sub("//+", "/", folders) + mark + query
        if single != path and (refusal := self.refuse(single, ignore_case=ignore_case)):
            return refusal
        path = _escape(path.encode()).replace("*", "%2A").replace("$", "%24")
        rule = next((rule for rule in self._rules if rule.matches(path)), None)
        if ignore_case and (rule is None or rule.allow):
            rule = next((rule for rule in self._rules if _in_lower_case(rule).matches(path.lower())), None)
        if rule is None or rule.allow:
            return None
        return Refusal(Reason.ROBOTS, f"robots.txt says Disallow: {rule.text}")


def _parse(content: bytes) -> tuple[list[_Group], list[str]]:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):  # Notepad's "Unicode"
        content = content.decode("utf-16", "replace").encode()
    groups: list[_Group] = []
    sitemaps: list[str] = []
    named: set[str] = set()
    for line in content.lstrip(b"\xef\xbb\xbf").splitlines():
        match = _LINE.match(line)
        if not match:
            continue
        value = line[match.end() :].partition(b"#")[0].strip()
        if match["sitemap"]:
            sitemaps.append(value.decode(errors="replace"))
        elif match["agent"]:
            if not groups or groups[-1].closed:
                groups.append(_Group())
            if groups[-1].delays.keys() & named or not groups[-1].agents:
                named = set()
            named.add(token := _product_token(value.decode("latin-1")))
            groups[-1].agents.add(token)
        elif groups and match["delay"]:
            # This line does not end a group (section 2.2.4), yet it is meant only for the agents just above it.
            for agent in named:
                groups[-1].delays[agent] = max(groups[-1].delays.get(agent, 0), _seconds(value))
        elif groups:
            groups[-1].closed = True
            groups[-1].rules += _rules(value, allow=bool(match["allow"]))
    return groups, sitemaps


def _rules(pattern: bytes, *, allow: bool) -> list[_Rule]:
    if not pattern:
        return []
    try:
        text = pattern.decode()
    except UnicodeDecodeError:
        text = pattern.decode("gb18030", "replace")
    rules = []
    # A file saved in GBK means the folder by that name, whichever way links spell it.
    for spelling in dict.fromkeys([pattern, text.encode()]):
        pieces = _escape(spelling.removesuffix(b"$")).replace("$", "%24").split("*")
        rules.append(_Rule(allow, text, pieces, anchored=spelling.endswith(b"$")))
    return rules


def _in_lower_case(rule: _Rule) -> _Rule:
    return _Rule(rule.allow, rule.text, [piece.lower() for piece in rule.pieces], rule.anchored)


def _escape(path: bytes) -> str:
    return respell_escapes(quote_from_bytes(path, _LITERAL_IN_URLS))


def _product_token(agent: str) -> str:
    match = _PRODUCT_TOKEN.match(agent.strip().lower())
    return match[0] if match else ""


def _seconds(value: bytes) -> float:
    match = re.match(rb"\d*[.,]?\d+", value)
    seconds = float(match[0].replace(b",", b".")) if match else 0
    return seconds if math.isfinite(seconds) else 0


def is_outage(status: int) -> bool:
    """A robots.txt that answers so forbids everything for now; any other error means that there is none (2.3.1)."""
    return status >= 500 or status in (408, 429)


def is_robots_file(url: str) -> bool:
    return url.startswith(FETCHABLE) and url.partition("?")[0].endswith("/robots.txt")
