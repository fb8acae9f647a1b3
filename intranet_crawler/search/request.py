"""What a search is asked, and what it answers."""

from typing import Literal

from msgspec import Struct

from intranet_crawler.access.permission import Viewer
from intranet_crawler.config.curation import Curation
from intranet_crawler.documents.document import PageKind
from intranet_crawler.search.highlights import Span
from intranet_crawler.search.query import Filter


class SearchRequest(Struct, kw_only=True):
    query: str
    viewer: Viewer
    limit: int
    offset: int = 0
    match: Literal["all", "best"] = "all"
    sort: Literal["relevance", "date"] = "relevance"
    corrects: bool = True  # typos, where `match` is best
    curation: Curation = Curation()
    similar_to: str | None = None  # the URL of a result; all that it stands for is then listed
    long_snippets: bool = False
    # These narrow the query as its own filters do.
    site: str | None = None
    kind: str | None = None
    after: str | None = None
    before: str | None = None

    @property
    def narrowing(self) -> list[Filter]:
        values = {"site": self.site, "type": self.kind, "after": self.after, "before": self.before}
        return [Filter(name, value) for name, value in values.items() if value]


class Hit(Struct):
    url: str
    title: str
    snippet: str
    score: float
    content_type: str
    language: str | None
    fetched_at: str | None
    copies: int  # further matching pages with the same title, and the same or nearly the same text
    highlights: list[Span]  # the start and end of each match in `snippet`, in code points
    title_highlights: list[Span]
    modified_at: str | None
    missing: list[str]  # the query's words that the page lacks
    related: bool  # it has none of them, and was found by its meaning
    pinned: bool
    link: str  # `url`, with the page or the section of the snippet where a browser can open that
    page: int | None  # of the snippet, from 1; or its slide
    section: str | None  # the heading over the snippet, or its sheet's name
    reachable: bool  # its server answered at the last try
    page_kind: PageKind
    container: str | None  # the URL of the archive or mail that it is in
    has_stored_text: bool  # that may be shown


class Results(Struct):
    hits: list[Hit]
    total: int
    more: bool  # there may be more results than were counted
    sites: dict[str, int]  # by origin, the one with the most first
    types: dict[str, int]
    corrected: str | None  # the query as it was searched, if its spelling was changed
    suggested: str | None  # the query with other words for real ones that no page has
    needs_every_word: bool  # sorted by date, pages with only some of the words were left out
    leaves_out_related: bool  # sorted by date, pages that are only near in meaning were left out
    shortened: str | None  # the part of the query that counted, if it was too long
    has_words: bool  # False for a query that asks for nothing, such as "???" or "-travel"
    only_related: bool  # no page has any of the words, and the hits were found by their meaning
