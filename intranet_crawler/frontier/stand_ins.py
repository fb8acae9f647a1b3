"""A web page that a server sends in the place of a file: a captcha, a notice, or "your download will start"."""

import re
from urllib.parse import unquote

from intranet_crawler.extract.formats import BY_TYPE, HTML
from intranet_crawler.extract.reading import Reading
from intranet_crawler.states import Reason, Refusal
from intranet_crawler.store.catalogue import StoredPage
from intranet_crawler.store.urls import UrlRow, UrlTable

CAPTCHA = Refusal(Reason.UNREADABLE, "the server sends a captcha in its place")
_OTHER_PAGE = Refusal(Reason.UNREADABLE, "the server sends a short web page in the place of the file")

_SHORT_PAGE = 600  # characters of main text
_FILE_NAME = re.compile(r"([^/=:]+)\.(?:pdf|rtf|(?:doc|xls|ppt)[xm]?|od[tsp]|ofd|wps|zip|rar)(?:\s*[(（].*)?$", re.I)


def stand_in_refusal(row: UrlRow, old: StoredPage | None, reading: Reading, urls: UrlTable) -> Refusal | None:
    """A wiki's page about a file is linked by the file's name too, but it repeats that name."""
    if reading.is_captcha and row.depth:
        return CAPTCHA
    if not reading.is_sent_as_page or len(reading.main_text) > _SHORT_PAGE or reading.asks_password:
        return None
    if old:
        was_a_file = old.content_type in BY_TYPE and BY_TYPE[old.content_type].reader is not HTML
        return _OTHER_PAGE if was_a_file and not old.content_type.startswith("text/") else None
    link_text = urls.link_text(row.referrer, row.id) if row.referrer else ""
    names = [_words(found[1]) for found in map(_FILE_NAME.search, (unquote(row.url), link_text)) if found]
    shown = _words(f"{reading.title} {reading.text}") if names else ""
    return _OTHER_PAGE if names and not any(name in shown for name in names) else None


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
