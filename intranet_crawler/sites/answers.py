"""A page that has just been read, with the records that it is compared with."""

from dataclasses import dataclass

from intranet_crawler.sites.evidence import Page, Record, Url
from intranet_crawler.sites.url_forms import UrlForm


@dataclass(slots=True)
class Answer:
    url: Url
    form: UrlForm
    page: Page
    old: Record | None  # its own, from an earlier visit
    referrer: Record | None
    base: Record | None  # the page of which it may be a view
    needs_login: bool
    leads_on: bool  # to a URL that this visit has not seen
