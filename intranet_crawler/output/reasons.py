"""Reasons in words that follow a count of URLs."""

from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.scope.schemes import SCHEMES_IN_WORDS
from intranet_crawler.states import Reason

_IN_WORDS: dict[str, str] = {
    Reason.ACTION: "that would do something, such as log out",
    Reason.ALIAS: "under a site's other name",
    Reason.DENIED: "refused by allow or deny",
    Reason.DEPTH: "beyond DEPTH_LIMIT",
    Reason.DEVICE: "on printers and other devices",
    Reason.DROPPED: "dropped by a pipeline",
    Reason.ERROR: "with an error",
    Reason.EXCLUDED: "excluded",
    Reason.EXPIRED: "unseen for too long",
    Reason.LOGIN_REQUIRED: "behind a login",
    Reason.MEDIA: "of images, archives or other media",
    Reason.NOFOLLOW: "marked nofollow",
    Reason.NOINDEX: "marked noindex",
    Reason.OUT_OF_SCOPE: f"outside the targets, or not {SCHEMES_IN_WORDS}",
    Reason.REDIRECT_LOOP: "in a redirect loop",
    Reason.REMOVED: "taken out by `remove`",
    Reason.ROBOTS: "forbidden by robots.txt",
    Reason.TOO_LARGE: "too large",
    Reason.TRAP: "in traps",
}


_HAZARDS: dict[str | None, str] = {
    Hazard.UNKNOWN_ACTION: "with an action that is not known to only read",
    Hazard.TOKEN: "with a token",
    Hazard.SECRET: "to a user's secret feed or share",
    Hazard.AREA: "into administration, preferences or helpers",
    Hazard.METHOD: "sent as a form",
    Hazard.CONFIRMATION: "with a confirmation",
    Hazard.BUTTON: "shown as a button or a command",
}


def hazard_in_words(rule: str | None) -> str:
    return _HAZARDS.get(rule, "named for a change")


def reason_in_words(reason: str) -> str:
    return f"answered {reason.removeprefix('http-')}" if reason.startswith("http-") else _IN_WORDS.get(reason, reason)
