"""What the model of a site may look at. It changes none of it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from intranet_crawler.documents.content import Content


class Url(Protocol):
    """A URL in this visit."""

    id: int
    url: str
    pass_id: int
    role: str
    depth: int
    referrer: int | None
    hops: int  # redirects in a row that led here
    barren: int  # pages in a row with nothing new that led here
    attempts: int
    status: int | None  # of its last answer in any visit
    reason: str | None
    earlier_reason: str | None  # how it ended in the visit before


class Link(Protocol):
    url: str
    text: str


class Page(Protocol):
    """An answer that has just been read."""

    content_type: str
    content_hash: str
    reader: str
    title: str
    text: str
    main_text: str
    headings: list[str]
    canonical: str | None
    generator: str
    assets: list[str]
    refresh: str
    noindex: bool
    nofollow: bool
    login_form: bool
    asks_password: bool
    script_shell: bool
    is_captcha: bool
    is_sent_as_page: bool

    @property
    def links(self) -> Sequence[Link]: ...


class Record(NamedTuple):
    """What the store has of a page, less its text."""

    id: int
    url: str
    title: str
    kind: str
    content_type: str
    content_hash: str
    reader: str
    needs_login: bool
    is_novel: bool
    changed_pass: int
    may_sign_in: bool


class OpenLink(NamedTuple):
    """A link to a URL that was passed over."""

    source: int
    target: int
    label: str
    is_stock_label: bool  # page after page has it, each time for another URL
    is_on_news: bool  # its page had something new
    reason: str  # why the URL was passed over


class SiteStore(Protocol):
    def id_of(self, url: str) -> int | None: ...

    def url_of(self, url_id: int) -> str: ...

    def record(self, url_id: int) -> Record | None: ...

    def content(self, url_id: int) -> Content: ...

    def links_of(self, url_id: int) -> list[tuple[str, str]]:
        """The URL and the text of each."""

    def label_of(self, source: int, target: int) -> str: ...

    def has_copy(self, url_id: int, content_hash: str, *, needs_login: bool) -> bool:
        """Whether another URL of its server has a record of the very same page, and has not failed in this visit."""

    def has_earlier_url(self, url: Url, content_hash: str) -> bool:
        """Whether the same path has such a record under another query, which this visit has not reached."""

    def is_confirmed_for(self, url_id: int, other: int) -> bool:
        """Whether the `other` URL has given its page in the visit that this one is in."""

    def open_links(self, server: int, visit: int) -> Iterable[OpenLink]:
        """In the order of their sources."""

    def passed_over(self, server: int, visit: int, families: list[str]) -> Iterable[Url]:
        """Those to which a page with something new has led."""

    def totals(self, server: int, visit: int) -> tuple[int, int]:
        """Pages of content, and URLs asked for."""
