"""The settings for OpenSearch or Elasticsearch."""

import os
import re
import ssl
from dataclasses import dataclass, field
from typing import Any, Self

from w3lib.http import basic_auth_header

from intranet_crawler.config import values
from intranet_crawler.config.values import Settings, Values
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import urls

_INDEX_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,199}")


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
        given = Values(settings, {})
        url = given.read("INTRANET_OPENSEARCH_URL", _server_url)
        if url is None:
            return None
        user = given.read("INTRANET_OPENSEARCH_USER", values.text)
        password = given.read("INTRANET_OPENSEARCH_PASSWORD_ENV", _password)
        if (user is None) != (password is None):
            raise ConfigError("give both INTRANET_OPENSEARCH_USER and INTRANET_OPENSEARCH_PASSWORD_ENV, or neither")
        return cls(
            url,
            given.read("INTRANET_OPENSEARCH_INDEX", _index_name),
            basic_auth_header(user, password or "", "utf-8").decode() if user else None,
            given.read("INTRANET_OPENSEARCH_CA_FILE", _trust),
            given.read("INTRANET_OPENSEARCH_READERS", values.flag),
        )


def _server_url(value: Any) -> str | None:
    text = values.url_with_secret(value)
    if text is None:
        return None
    if "@" in text:  # not shown, since it holds a password
        raise ConfigError("put the login in INTRANET_OPENSEARCH_USER and INTRANET_OPENSEARCH_PASSWORD_ENV")
    url = urls.resolve(text)
    if not url or not url.startswith(urls.WEB) or "?" in url:
        raise ValueError("is not a URL such as https://search.corp.example:9200")
    return url.rstrip("/")


def _index_name(value: Any) -> str:
    name = values.text(value) or ""
    if not _INDEX_NAME.fullmatch(name):
        raise ValueError("is not an index name: use lower-case letters, digits, dots, hyphens and underscores")
    return name


def _password(value: Any) -> str | None:
    variable = values.text(value)
    if variable and variable not in os.environ:
        # Not shown, since a likely mistake is to give the password itself.
        raise ConfigError("the environment has no variable of that name")
    return os.environ[variable] if variable else None


def _trust(value: Any) -> ssl.SSLContext | None:
    path = values.text(value)
    if path is None:
        return None
    try:
        context = ssl.create_default_context(cafile=values.path(path))
    except OSError as error:
        raise ValueError(f"is not a readable PEM file ({error.strerror})") from None
    # The authority that Elasticsearch makes for itself has no key usage, which Python demands from 3.13 on.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
