"""The settings for OpenSearch or Elasticsearch."""

import ssl
from dataclasses import dataclass, field
from typing import Self

from w3lib.http import basic_auth_header

from intranet_crawler.config.declaration import Settings
from intranet_crawler.config.settings import OpenSearch
from intranet_crawler.errors import ConfigError


@dataclass(frozen=True)
class SearchSettings:
    url: str
    index: str
    authorization: str | None = field(default=None, repr=False)
    trust: ssl.SSLContext | None = None  # None trusts the system's authorities
    sends_readers: bool = False  # also the pages that only some groups may find, each with those groups

    @classmethod
    def read(cls, settings: Settings) -> Self | None:
        """None if no search server is named."""
        given = OpenSearch(settings)
        if given.url is None:
            return None
        if (given.user is None) != (given.password is None):
            raise ConfigError("give both INTRANET_OPENSEARCH_USER and INTRANET_OPENSEARCH_PASSWORD_ENV, or neither")
        authorization = basic_auth_header(given.user, given.password or "", "utf-8").decode() if given.user else None
        return cls(given.url, given.index, authorization, given.trust, given.sends_readers)
