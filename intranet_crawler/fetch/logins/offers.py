"""The schemes that a 401 offers in WWW-Authenticate (RFC 9110, 11.6.1), and what to tell the user about them."""

import re
from dataclasses import dataclass, field

from intranet_crawler.fetch.messages import FetchResponse
from intranet_crawler.states import Reason, RefusedError

_MAX_HEADER = 64 * 1024
_ITEM = re.compile(r'(?:[^,"]|"(?:[^"\\]|\\.)*+"?)++')
_SCHEME = re.compile(r"([\w-]++)(?:\s++(?!=)(.*))?")
_PARAMETER = re.compile(r'([\w*-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^\s=]\S*+))')
_NAMES = {"basic": "Basic", "digest": "Digest", "ntlm": "NTLM", "negotiate": "Negotiate", "bearer": "Bearer"}
_AUTH_OPTION = {"ntlm": "ntlm", "negotiate": "negotiate", "digest": "digest", "basic": "basic", "bearer": "header"}


class LoginNeededError(RefusedError):
    """The server asks for a login, and none was sent."""

    def __init__(self, demand: str, advice: str) -> None:
        super().__init__(Reason.LOGIN_REQUIRED, f"{demand}; {advice}")
        self.demand = demand


class HandshakeError(Exception):
    """A scheme's steps could not be carried through, for a reason that another try will not mend."""

    def __init__(self, problem: str, *, bad_password: bool = False) -> None:
        super().__init__(problem)
        self.bad_password = bad_password


@dataclass(slots=True)
class Offer:
    scheme: str  # in lower case
    token: str = ""
    parameters: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return _NAMES.get(self.scheme, self.scheme[:30])


def parse_offers(response: FetchResponse) -> list[Offer]:
    offers: list[Offer] = []
    for header in response.all_headers("www-authenticate"):
        for item in _ITEM.findall(header[:_MAX_HEADER]):
            rest = item.strip()
            if scheme := _SCHEME.fullmatch(rest):
                offers.append(Offer(scheme[1].lower()))
                rest = scheme[2] or ""
            if not offers:
                continue
            if parameter := _PARAMETER.match(rest):
                value = parameter[3] or re.sub(r"\\(.)", r"\1", parameter[2])
                offers[-1].parameters[parameter[1].lower()] = value
            elif scheme:
                offers[-1].token = rest
    return offers


def describe(offers: list[Offer]) -> str:
    names = " or ".join(dict.fromkeys(offer.name for offer in offers[:8]))
    return f"the server asks for a {names} login" if names else "the server asks for a login, and names no scheme"


def unanswered(offers: list[Offer], auth: str | None = None, *, site: str = "the site") -> LoginNeededError:
    """The refusal for a 401 that the site's options have no answer to."""
    schemes = {offer.scheme for offer in offers}
    fitting = next((option for scheme, option in _AUTH_OPTION.items() if scheme in schemes), None)
    wanted = f'auth = "{fitting}"' if fitting else 'auth = "form", "header" or "cookies"'
    if auth:
        advice = f'the site has auth = "{auth}" in INTRANET_SITES: set {wanted}'
    else:
        needs = {None: "", "header": " and password_env"}.get(fitting, ", user and password_env")
        advice = f"set {wanted}{needs} for {site} in INTRANET_SITES"
    return LoginNeededError(describe(offers), advice)
