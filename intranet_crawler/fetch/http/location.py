"""Where a redirect leads."""

from urllib.parse import quote

from intranet_crawler.fetch.messages import FetchResponse
from intranet_crawler.scope import urls

REDIRECTS = (301, 302, 303, 307, 308)
_ASCII = bytes(range(32, 127))


def resolve_location(location: str, url: str) -> str | None:
    """`location` is the header as Latin-1. Its bytes go back as they came, whatever their charset."""
    return urls.resolve(quote(location.encode("latin-1", "replace"), _ASCII), url)


def redirect_target(url: str, response: FetchResponse) -> str | None:
    location = response.header("location") if response.status in REDIRECTS else ""
    return resolve_location(location, url) if location else None
