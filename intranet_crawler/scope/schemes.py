"""The table of schemes: all that the rest of the crawler knows of a kind of server."""

from typing import NamedTuple


class Scheme(NamedTuple):
    port: int
    transport: str  # the class that fetches its URLs; see fetch/fetcher.py
    is_web: bool  # it has sitemaps, scripts, login forms and links that act, where the others only serve files
    has_shares: bool = False  # its files are unpublished until the site says otherwise, and its paths ignore case


_HTTP = "intranet_crawler.fetch.http.transport:HttpTransport"
_FTP = "intranet_crawler.fetch.ftp.transport:FtpTransport"
_SMB = "intranet_crawler.fetch.smb.transport:SmbTransport"

SCHEMES = {
    "http": Scheme(80, _HTTP, is_web=True),
    "https": Scheme(443, _HTTP, is_web=True),
    "ftp": Scheme(21, _FTP, is_web=False),
    "ftps": Scheme(990, _FTP, is_web=False),
    "smb": Scheme(445, _SMB, is_web=False, has_shares=True),
}
SCHEMES_IN_WORDS = " or ".join(", ".join(SCHEMES).rsplit(", ", 1))
