"""The text that the crawl kept of a page, for a viewer who may find that page."""

from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from intranet_crawler.documents.positions import Part, Position
from intranet_crawler.search.engine import Corpus
from intranet_crawler.search.highlights import Span
from intranet_crawler.search.hits import highlighter_for, link_to, snippet_for
from intranet_crawler.search.interpretation import Interpretation, as_far_as_it_fits, page_at
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.store.searchable import Page

_LEAD_IN = 10  # a stretch that opens at a passage has a tenth of its length before it


class StoredText(NamedTuple):
    """A stretch of a page's text. All offsets are in the whole text."""

    page: Page
    link: str
    start: int
    end: int
    passage: Span | None  # the one that a result for the query shows
    highlights: list[Span]

    @property
    def text(self) -> str:
        return self.page.content.text[self.start : self.end]

    @property
    def positions(self) -> list[Position]:
        return [each for each in self.page.content.positions if each.start < self.end and each.end > self.start]

    @property
    def next_offset(self) -> int | None:
        return self.end if self.end < len(self.page.content.text) else None


class NotArchivedError(Exception):
    """The viewer may find the page, but its site does not let a copy be shown."""

    def __init__(self, url: str) -> None:
        self.url = url


def stored_text(
    corpus: Corpus, request: SearchRequest, address: str, offset: int | None, length: int
) -> StoredText | None:
    """None both for a page that does not exist and for one that the viewer may not find.

    Without an offset, the stretch has the passage for the request's query, or the place that the address names.
    """
    page_id = page_at(corpus.pages, address)
    page = corpus.pages.page(page_id) if page_id else None
    if page is None:
        return None
    if not page.is_archivable:
        raise NotArchivedError(page.url)
    text = page.content.text
    meant, _ = as_far_as_it_fits(partial(Interpretation, corpus), request)
    highlighter = highlighter_for(meant)
    snippet = snippet_for(page, meant, highlighter)
    if offset is None:
        wanted = snippet.span[0] if snippet.span else _place_named_by(address, page.content.positions)
        offset = _offset_to_show(text, wanted, length)
    start = min(offset, len(text))
    end = _line_start(text, start + length, length)
    highlights = [(start + first, start + last) for first, last in highlighter.spans(text[start:end])]
    return StoredText(page, link_to(page, snippet), start, end, snippet.span, highlights)


def _place_named_by(address: str, positions: list[Position]) -> int:
    fragment = unquote(address.partition("#")[2])
    for position in positions:
        name = f"page={position.number}" if position.kind is Part.PAGE else position.anchor
        if name and name == fragment:
            return position.start
    return 0


def _offset_to_show(text: str, position: int, length: int) -> int:
    is_near_the_start = position < length // 2
    if is_near_the_start or len(text) <= length:
        return 0
    return _line_start(text, position - length // _LEAD_IN, length)


def _line_start(text: str, position: int, length: int) -> int:
    """Of the line that this position is in, or of its word if the line is long for a stretch of this length."""
    if position >= len(text):
        return len(text)
    for separator in "\n ":
        found = text.rfind(separator, position - length // _LEAD_IN, position)
        if found >= 0:
            return found + 1
    return position
