"""The table of schemes: all that the rest of the crawler knows of a kind of server."""

from typing import NamedTuple


class Scheme(NamedTuple):
    port: int
    transport: str  # the class that fetches its URLs; see fetch/fetcher.py
    is_web: bool  # it has sitemaps, scripts, login forms and links that act, where the others only serve files


_HTTP = "intranet_crawler.fetch.http.transport:HttpTransport"

SCHEMES = {
    "http": Scheme(80, _HTTP, is_web=True),
    "https": Scheme(443, _HTTP, is_web=True),
    "ftp": Scheme(21, "intranet_crawler.fetch.ftp.transport:FtpTransport", is_web=False),
}
SCHEMES_IN_WORDS = " or ".join(", ".join(SCHEMES).rsplit(", ", 1))
