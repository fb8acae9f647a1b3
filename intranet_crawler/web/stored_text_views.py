"""The stored text of a page, to read while its server is off or where a browser cannot open it."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple

from intranet_crawler.config.curation import Curation
from intranet_crawler.documents.positions import Part, Position, as_records
from intranet_crawler.search.engine import Backend
from intranet_crawler.search.highlights import Span
from intranet_crawler.search.query import shortened
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.search.stored_text import NotArchivedError, StoredText, stored_text
from intranet_crawler.store.queries import iso_time
from intranet_crawler.web.paging import mistake_in_numbers, whole_number
from intranet_crawler.web.rendering import Answer
from intranet_crawler.web.visitors import Visitor

Parameters = Mapping[str, str]

NOT_FOUND = "No page that you can find has this address."
NOT_ARCHIVED = "A copy of this page cannot be shown. Open it on its own site."
_NO_ADDRESS = "Give the address of a page as url."
_PAGE_LENGTH = 200_000  # characters, which a browser lays out at once
_LONGEST_NUMBER = 20  # before a heading, which an outline may leave out
_API_LENGTH = 10_000_000


class Piece(NamedTuple):
    text: str
    highlights: list[Span]
    is_passage: bool


class Line(NamedTuple):
    opens: Position | None  # a page, a slide or a sheet
    is_heading: bool
    pieces: list[Piece]


class StoredTextViews:
    def __init__(self, backend: Backend, curation: Curation) -> None:
        self._backend = backend
        self._curation = curation

    def page(self, parameters: Parameters, visitor: Visitor) -> Answer:
        def refusal(status: HTTPStatus, message: str, **values: str) -> Answer:
            return Answer("problem.html", {"error": message, **values}, status, visitor.language)

        try:
            stored = self.read(parameters, visitor, _PAGE_LENGTH)
        except NotArchivedError as error:
            return refusal(HTTPStatus.FORBIDDEN, NOT_ARCHIVED, original=error.url)
        if stored is None:
            return refusal(HTTPStatus.NOT_FOUND, NOT_FOUND)
        values = {
            "stored": stored,
            "lines": lines_of(stored),
            "query": shortened(parameters.get("q", "")),
            "earlier_offset": _earlier_offset(stored),
            "facts": facts_of(stored),
        }
        return Answer("page.html", values, language=visitor.language)

    def api(self, parameters: Parameters, visitor: Visitor) -> Answer:
        if not parameters.get("url", "").strip():
            return Answer(None, {"error": _NO_ADDRESS}, HTTPStatus.BAD_REQUEST)
        if mistake := mistake_in_numbers(parameters, "offset", "length"):
            return Answer(None, {"error": mistake}, HTTPStatus.BAD_REQUEST)
        try:
            stored = self.read(parameters, visitor, max(whole_number(parameters, "length", _API_LENGTH), 1))
        except NotArchivedError:
            return Answer(None, {"error": NOT_ARCHIVED}, HTTPStatus.FORBIDDEN)
        if stored is None:
            return Answer(None, {"error": NOT_FOUND}, HTTPStatus.NOT_FOUND)
        answer = facts_of(stored) | {
            "text": stored.text,
            "positions": as_records(stored.positions),
            "passage": stored.passage,
            "highlights": stored.highlights,
        }
        return Answer(None, answer)

    def read(self, parameters: Parameters, visitor: Visitor, length: int) -> StoredText | None:
        request = SearchRequest(
            query=parameters.get("q", "").strip(),
            viewer=visitor.viewer,
            limit=1,
            match="best",
            corrects=parameters.get("correct") != "0",
            curation=self._curation,
        )
        offset = whole_number(parameters, "offset", 0) if parameters.get("offset") else None
        address = parameters.get("url", "")
        question = partial(stored_text, request=request, address=address, offset=offset, length=length)
        return self._backend.ask(request.viewer, question)


def _earlier_offset(stored: StoredText) -> int:
    earliest = stored.start - _PAGE_LENGTH
    if earliest <= 0:
        return 0
    return stored.page.content.text.find("\n", earliest, earliest + _PAGE_LENGTH // 2) + 1 or earliest


def facts_of(stored: StoredText) -> dict[str, Any]:
    page = stored.page
    return {
        "url": page.url,
        "link": stored.link,
        "title": page.title,
        "content_type": page.content_type,
        "language": page.language,
        "fetched_at": iso_time(page.fetched_at),
        "modified_at": iso_time(page.modified_at),
        "reachable": page.is_reachable,
        "page_kind": page.kind,
        "container": page.container,
        "offset": stored.start,
        "next_offset": stored.next_offset,
        "total_length": len(page.content.text),
    }


def lines_of(stored: StoredText) -> Iterator[Line]:
    positions = stored.positions
    parts = {max(each.start, stored.start): each for each in positions if each.kind is not Part.SECTION}
    headings = {each.start: each.name for each in positions if each.kind is Part.SECTION}
    start = stored.start
    for line in stored.text.split("\n"):
        if line:
            is_heading = start in headings and len(line) <= len(headings[start]) + _LONGEST_NUMBER
            yield Line(parts.get(start), is_heading, list(_pieces(stored, start, start + len(line))))
        start += len(line) + 1


def _pieces(stored: StoredText, start: int, end: int) -> Iterator[Piece]:
    """What a line has before the passage, in it and after it."""
    opening, closing = (min(max(bound, start), end) for bound in stored.passage or (0, 0))
    for first, last, is_passage in ((start, opening, False), (opening, closing, True), (closing, end, False)):
        if first < last:
            yield Piece(stored.page.content.text[first:last], _within(stored.highlights, first, last), is_passage)


def _within(spans: list[Span], start: int, end: int) -> list[Span]:
    """Cut to this stretch, and counted from its start."""
    nearby = spans[max(bisect_left(spans, (start,)) - 1, 0) : bisect_left(spans, (end,))]
    return [(max(first, start) - start, min(last, end) - start) for first, last in nearby if last > start]
