"""Sitemaps (sitemaps.org). They are scanned and not parsed: many are not valid XML, and no entity is ever expanded."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from intranet_crawler.extract.limits import MAX_SITEMAP_BYTES, MAX_SITEMAP_URLS, MB
from intranet_crawler.extract.markup import unescape, without_comments
from intranet_crawler.extract.reading import Link, Reading, Source
from intranet_crawler.extract.signatures import GZIP_SIGNATURE
from intranet_crawler.extract.written_dates import parse_date
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError
from intranet_crawler.text.decode import decode

_ROOT = re.compile(r"<([\w-]{1,30}:|)(urlset|sitemapindex|rss|feed)[\s>]", re.I)
_ROOT_REACH = 16_384
_VALUE = r"\s*+(?:<!\[CDATA\[([^<]*?)\]\]>|([^<]*+)(?=<))"
_FEED_LINK = re.compile(r"<link>" + _VALUE + r"""|<link\s[^<>]{0,500}?\bhref\s*=\s*["']([^"'<>]*)""", re.I)
_LISTED_URL = re.compile(r"^[ \t]*+((?:https?|ftps?|smb)://[^\r\n]+)", re.I | re.M)


def read_sitemap(source: Source) -> Reading:
    """What a sitemap lists. Anything else, such as a home page served for every path, lists nothing."""
    data = gunzip(source.body, MAX_SITEMAP_BYTES + 1)
    if len(data) > MAX_SITEMAP_BYTES:
        detail = f"A sitemap may hold {MAX_SITEMAP_BYTES // MB} MB at most. Split it, and list the parts in an index."
        raise RefusedError(Reason.TOO_LARGE, detail)
    text, charset = decode(data, source.content_type, markup=True)
    root = _ROOT.search(text, 0, _ROOT_REACH)
    if root:
        text = without_comments(text)
    references = _in_xml(text, root[1], root[2].lower()) if root else _in_text(text)
    found = (urls.normalize(reference, source.url) for reference in islice(filter(None, references), MAX_SITEMAP_URLS))
    listed = list(dict.fromkeys(url for url in found if url and url.startswith(urls.FETCHABLE)))
    reading = Reading(content_type="application/xml" if root else "text/plain", charset=charset, is_sitemap=True)
    if root and root[2].lower() == "sitemapindex":
        reading.sitemaps = listed
    else:
        reading.links = [Link(url) for url in listed]
        reading.lastmods = _lastmods(text, root[1], source.url) if root and "lastmod" in text else {}
    return reading


def is_packed_sitemap(body: bytes) -> bool:
    root = _ROOT.search(decode(gunzip(body, _ROOT_REACH)).text)
    return root is not None and root[2].lower() in ("urlset", "sitemapindex")


def gunzip(data: bytes, limit: int) -> bytes:
    """At most `limit` bytes of the content. A file that is cut short gives what it has."""
    for _ in range(2):  # some servers compress a .gz file once more
        if data.startswith(GZIP_SIGNATURE):
            data = _inflate(data, limit)
    return data


def _inflate(data: bytes, limit: int) -> bytes:
    content = bytearray()
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file, suppress(EOFError, gzip.BadGzipFile, zlib.error):
        while piece := file.read1(min(limit - len(content), MB)):
            content += piece
    return bytes(content)


def _in_xml(text: str, prefix: str, root: str) -> Iterator[str]:
    for match in (_FEED_LINK if root in ("rss", "feed") else _element("loc", prefix)).finditer(text):
        yield _value_of(match)


def _lastmods(text: str, prefix: str, base: str) -> dict[str, float]:
    location = _element("loc", prefix)
    lastmod = _element("lastmod", prefix)
    found = {}
    for entry in islice(re.split(f"<(?:{re.escape(prefix)})?url[\\s>]", text, flags=re.I), MAX_SITEMAP_URLS):
        where = location.search(entry)
        when = lastmod.search(entry)
        if not (where and when):
            continue
        url = urls.normalize(_value_of(where), base)
        moment = parse_date(_value_of(when))
        if url and moment:
            found[url] = moment
    return found


def _element(name: str, prefix: str) -> re.Pattern[str]:
    # Only the root's own prefix counts, which leaves out <image:loc> and the like.
    return re.compile(f"<(?:{re.escape(prefix)})?{name}(?:\\s[^<>]*+)?>{_VALUE}", re.I)


def _value_of(match: re.Match[str]) -> str:
    return (match[1] or unescape(match[match.lastindex or 0])).strip()


def _in_text(text: str) -> Iterator[str]:
    if not text[:_ROOT_REACH].lstrip().startswith("<"):
        yield from (match[1].strip() for match in _LISTED_URL.finditer(text.replace("\r", "\n")))
