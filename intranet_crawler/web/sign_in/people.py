"""A person, and what vouches for them: a directory or an OpenID Connect provider."""

import ssl
from typing import Protocol

from msgspec import Struct

from intranet_crawler.access.permission import Viewer
from intranet_crawler.errors import FatalError


class Person(Struct, frozen=True, kw_only=True):
    id: str  # never given to another, as a name may be
    name: str  # of the account
    display_name: str
    groups: frozenset[str]
    sids: frozenset[str] = frozenset()
    domains: frozenset[str] | None = None
    # With which a provider can be asked about them again.
    refresh_token: str | None = None
    access_token: str | None = None

    @property
    def viewer(self) -> Viewer:
        return Viewer(groups=self.groups, name=self.name, sids=self.sids, domains=self.domains)


class UnavailableError(FatalError):
    """The directory or the provider gave no usable answer. The message is for the operator."""


class MustSignInError(Exception):
    """The provider says no more about a person until their browser has been there again."""


class IdentitySource(Protocol):
    def check(self) -> None:
        """Raises ConfigError for a setting that the server shows to be wrong, or UnavailableError."""

    def refresh(self, person: Person) -> Person | None:
        """The person with their groups of now. None if the account is gone or disabled."""


def cause_of(error: BaseException) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); check ca_file and the server's name"
    return getattr(error, "strerror", None) or str(error)
