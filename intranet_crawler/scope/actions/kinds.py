"""Why a link is left alone."""

from enum import StrEnum

from intranet_crawler.states import Reason, Refusal


class Hazard(StrEnum):
    """These are stored, so their values never change."""

    VERB = "verb"
    NAME_OR_VERB = "name-or-verb"
    UNKNOWN_ACTION = "unknown-action"
    TOKEN = "token"
    SECRET = "secret"
    AREA = "area"
    METHOD = "method"
    CONFIRMATION = "confirmation"
    BUTTON = "button"
    POST = "post"

    def refusal(self, evidence: str = "") -> Refusal:
        detail = _DETAILS[self].format(evidence)
        return Refusal(Reason.ACTION, f"{detail}; INTRANET_ALWAYS_FOLLOW lets it in", self)


# These hold for one link, or for what was known when it was read. Another link may still lead to its URL.
PROVISIONAL = (Hazard.METHOD, Hazard.BUTTON, Hazard.NAME_OR_VERB, Hazard.VERB, Hazard.UNKNOWN_ACTION, Hazard.AREA)

_DETAILS = {
    Hazard.VERB: "{!r} would do something",
    Hazard.NAME_OR_VERB: "{!r} may be a command, and no page lists it among other names, on a site with a login",
    Hazard.UNKNOWN_ACTION: "{!r} names an action that is not known to only read, on a site with a login",
    Hazard.TOKEN: "it carries a token, as links do that change something",
    Hazard.SECRET: "it is a user's secret address of a feed or a share",
    Hazard.AREA: "{!r} is an area for administration, preferences or a page's helpers, on a site with a login",
    Hazard.METHOD: "its page has it sent as a form, and not opened",
    Hazard.CONFIRMATION: "its page asks for a confirmation first",
    Hazard.BUTTON: "its page shows it as a button or a command, on a site with a login",
    Hazard.POST: "a script would POST to it, and nothing shows that this only reads",
}
