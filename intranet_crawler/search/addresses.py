"""The page that an address names, as someone would paste it."""

import re
import sqlite3
from urllib.parse import quote, unquote

from intranet_crawler.scope import shares, urls
from intranet_crawler.store import searchable

_WITHOUT_SCHEME = re.compile(r"[\w.-]+(:\d+)?/\S*|[\w-]+(\.[\w-]+)+(:\d+)?")


def page_at(db: sqlite3.Connection, address: str) -> int | None:
    address = address.strip().strip('<>"')
    if _WITHOUT_SCHEME.fullmatch(address):
        spellings = [scheme + address for scheme in urls.WEB]
    else:
        spellings = [shares.url_of(address) or address]
    for spelling in spellings:
        url = urls.normalize(spelling) or ""
        if not url.startswith(urls.FETCHABLE):
            continue
        # What follows # is a member of an archive, or else a place on the page.
        member = quote(unquote(spelling.partition("#")[2]), errors="replace")
        page = searchable.page_at(db, f"{url}#{member}") if member else None
        if page := page or searchable.page_at(db, url):
            return page
    return None
