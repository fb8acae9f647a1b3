"""Signing in to the web pages. This module alone can be imported without the sign-in extra."""

import logging
from collections.abc import Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from intranet_crawler.access.permission import Viewer
from intranet_crawler.config.declaration import Settings
from intranet_crawler.config.settings import Searching
from intranet_crawler.config.sign_in import LdapOptions
from intranet_crawler.errors import ConfigError, needs_extra

if TYPE_CHECKING:
    from intranet_crawler.web.sign_in.ldap.directory import Directory

logger = logging.getLogger(__name__)


def require_extra() -> None:
    if not (find_spec("sansldap") and find_spec("joserfc")):
        raise ConfigError(needs_extra("INTRANET_SIGN_IN", "sign-in"))


def look_up(settings: Settings, name: str) -> Viewer | None:
    """A person as they would be if they signed in now. None if there is no such account, or it is disabled."""
    person = _directory(settings).look_up(name)
    return person.viewer if person else None


def names_of(settings: Settings, sids: Iterable[str]) -> dict[str, str]:
    return _directory(settings).names_of(sids)


def _directory(settings: Settings) -> "Directory":
    options = Searching(settings).sign_in
    if not isinstance(options, LdapOptions):
        raise ConfigError("looking a person up needs a directory: give ldap in INTRANET_SIGN_IN")
    require_extra()
    from intranet_crawler.web.sign_in.ldap.directory import Directory

    return Directory(options)
