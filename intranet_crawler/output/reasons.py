"""Reasons in words: to follow a count of URLs, or to head a list of them."""

from collections.abc import Iterator
from http.client import responses

from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.scope.schemes import SCHEMES_IN_WORDS
from intranet_crawler.states import Problem, Reason
from intranet_crawler.text.wording import count

_IN_WORDS: dict[str, str] = {
    Reason.ACTION: "left alone, as they may act",
    Reason.ALIAS: "under a site's other name",
    Reason.APPLICATION: "in an application's history, tools or lists",
    Reason.DENIED: "refused by allow or deny",
    Reason.DEPTH: "beyond DEPTH_LIMIT",
    Reason.DEVICE: "on printers and other devices",
    Reason.DROPPED: "dropped by a pipeline",
    Reason.ERROR: "with an error",
    Reason.EXCLUDED: "excluded",
    Reason.EXPIRED: "unseen for too long",
    Reason.GIVEN_UP: "with nothing new to index",
    Reason.HIDDEN: "marked hidden or system on their share",
    Reason.LEFT_CONTAINER: "no longer in their archive or mail",
    Reason.LOGIN_REQUIRED: "behind a login",
    Reason.MAX_PAGES: "beyond their site's max_pages",
    Reason.MEDIA: "leading to images, archives or other media",
    Reason.NOFOLLOW: "marked nofollow",
    Reason.NOINDEX: "marked noindex",
    Reason.OUT_OF_SCOPE: f"outside the targets, or not {SCHEMES_IN_WORDS}",
    Reason.OUTAGE: "on a site that has an outage",
    Reason.REDIRECT_LOOP: "in a redirect loop",
    Reason.REMOVED: "taken out by `remove`",
    Reason.ROBOTS: "forbidden by robots.txt",
    Reason.SITEMAP: "read as sitemaps",
    Reason.SOFT_ERROR: "showing an error page",
    Reason.TOO_LARGE: "too large",
    Reason.TRAP: "in traps",
    Reason.UNCHECKED: "not checked, as URLs like them are dead",
    Reason.UNREACHABLE: "waiting for a server that does not answer",
    Reason.UNREADABLE: "with no readable text",
    Problem.BUSY: "waiting for a server that is busy",
    Problem.DELAY: "waiting as long as their server asks",
}


_HAZARDS: dict[str | None, str] = {
    Hazard.NAME_OR_VERB: "with a name that may be a command",
    Hazard.UNKNOWN_ACTION: "with an action that is not known to only read",
    Hazard.TOKEN: "with a token",
    Hazard.SECRET: "to a user's secret feed or share",
    Hazard.AREA: "into administration, preferences or helpers",
    Hazard.METHOD: "sent as a form",
    Hazard.CONFIRMATION: "with a confirmation",
    Hazard.BUTTON: "shown as a button or a command",
}


def kind_in_words(page_kind: str) -> str:
    return {"history": "earlier version", "tool": "tool page", "login-form": "login form"}.get(page_kind, page_kind)


def hazard_in_words(rule: str | None) -> str:
    application, is_application, _ = (rule or "").partition(":")
    return f"known to act in {application}" if is_application else _HAZARDS.get(rule, "named for a change")


def reason_in_words(reason: str) -> str:
    return f"answered {reason.removeprefix('http-')}" if reason.startswith("http-") else _IN_WORDS.get(reason, reason)


def unchecked_lines(links: int) -> Iterator[str]:
    if links:
        yield f"{count(links, 'link')} {'was' if links == 1 else 'were'} not checked; `report unchecked` says why."


def reason_as_heading(reason: str) -> str:
    """Such as "Not Found (404)", or "Forbidden by robots.txt"."""
    status = reason.removeprefix("http-")
    if status.isdigit():
        return f"{responses.get(int(status), 'Error')} ({status})"
    words = reason_in_words(reason)
    return words[0].upper() + words[1:]
