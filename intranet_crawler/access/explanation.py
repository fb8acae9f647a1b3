"""Why one person finds a record or does not, step by step."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from intranet_crawler.access import sids
from intranet_crawler.access.acl import UNDISCLOSED, Aces, Level, deciding_ace, hurdles
from intranet_crawler.access.decision import Cause, Verdict
from intranet_crawler.access.permission import Viewer
from intranet_crawler.access.wording import in_words
from intranet_crawler.scope.shares import windows_path
from intranet_crawler.text.wording import shorten

_LONGEST_LIST = 300

NamesOf = Callable[[Iterable[str]], Mapping[str, str]]  # by SID, of those that the directory knows


class Step(NamedTuple):
    passes: bool
    detail: str


def steps(viewer: Viewer, url: str, verdict: Verdict, names_of: NamesOf | None = None) -> Iterator[Step]:
    """The viewer finds the record if they pass them all."""
    by_rules = verdict.by_rules or verdict
    yield Step(viewer.is_among(by_rules.permission.audience), f"it is shown to {in_words(by_rules)}")
    if verdict.by_rules is None:
        return
    if viewer.sids:
        named = {ace.sid for _, aces in hurdles(verdict.acls) for ace in aces or ()}
        names = {**(names_of(named) if names_of else {}), **sids.NAMES}
        yield from _acl_steps(sids.token_of(viewer.sids), url, verdict, names)
    elif verdict.cause == Cause.ACL:
        yield Step(False, "the directory gives no SIDs to check, and it is locked tighter than the folder of its rule")


def _acl_steps(token: sids.Token, url: str, verdict: Verdict, names: Mapping[str, str]) -> Iterator[Step]:
    path = windows_path(url) or url
    for position, (level, aces) in enumerate(hurdles(verdict.acls)):
        place = path if level == Level.ITEM else _place_above(path, max(position, 1))
        if level != Level.SHARE:
            yield _step(f"the ACL of {place}", level, aces, token, names)
        elif verdict.acls[0] == UNDISCLOSED:
            yield Step(True, f"the share {place} does not tell the crawler its own ACL, so that is not checked")
        else:
            yield _step(f"the ACL of the share {place}", level, aces, token, names)


def _place_above(path: str, depth: int) -> str:
    """A share's root is at depth 1."""
    host_and_names = path.lstrip("\\").split("\\")
    return "\\\\" + "\\".join(host_and_names[: depth + 1])


def _step(subject: str, level: Level, aces: Aces | None, token: sids.Token, names: Mapping[str, str]) -> Step:
    if aces is None:
        return Step(False, f"{subject} could not be read or understood at the last crawl")
    ace = deciding_ace(aces, token)
    if ace is None:
        right = "pass through it" if level == Level.FOLDER_ABOVE else "read"
        allowed = [names.get(each.sid, each.sid) for each in aces if each.allows]
        others = shorten(", ".join(allowed), _LONGEST_LIST) or "nobody"
        return Step(False, f"{subject} has no entry that lets them or one of their groups {right}; it allows {others}")
    name = names.get(ace.sid, ace.sid)
    if ace.allows:
        return Step(True, f"{subject} allows {name}")
    if ace.sid in token.held:
        return Step(False, f"{subject} denies {name}")
    return Step(False, f"{subject} denies {name}, and the directory cannot tell whether that includes them")
