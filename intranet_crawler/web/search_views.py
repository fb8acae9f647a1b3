"""The search page, its JSON twin, and what browsers ask for while someone types."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Literal

from intranet_crawler.config.curation import Curation
from intranet_crawler.scope.gate import MAX_URL_LENGTH
from intranet_crawler.search.completion import complete
from intranet_crawler.search.engine import Backend
from intranet_crawler.search.filters import start_of
from intranet_crawler.search.query import shortened
from intranet_crawler.search.request import Results, SearchRequest
from intranet_crawler.search.results import search
from intranet_crawler.web.paging import Paging, mistake_in_numbers, whole_number
from intranet_crawler.web.query_log import QueryLog
from intranet_crawler.web.rendering import Answer
from intranet_crawler.web.visitors import Visitor

Parameters = Mapping[str, str]

_PAGE_SIZE = 10
_COMPLETIONS = 8
_API_DEFAULT = 20
_API_LIMIT = 100
_MAX_OFFSET = 10_000  # every result before it has to be ranked
_FILTERS = ("site", "type", "after", "before")
_CHOICES = {"match": ("all", "best"), "sort": ("relevance", "date"), "correct": ("1", "0")}
_PERIODS = {"Past week": 7, "Past month": 31, "Past year": 365}  # days


def mistake_in(parameters: Parameters) -> str | None:
    """Of a search that a program asks for."""
    for name, choices in _CHOICES.items():
        if parameters.get(name, "") not in ("", *choices):
            return f"{name} takes {' or '.join(choices)}"
    for name in ("after", "before"):
        if (date := parameters.get(name, "").strip()) and start_of(date) is None:
            return f"{name} takes a date such as 2024-06-30"
    return mistake_in_numbers(parameters, "limit", "offset")


class SearchViews:
    def __init__(self, backend: Backend, curation: Curation, log: QueryLog | None) -> None:
        self._log = log
        self._backend = backend
        self._curation = curation

    def page(self, parameters: Parameters, visitor: Visitor) -> Answer:
        asked = {"q": parameters.get("q", "").strip()}
        # Every link on the page repeats these, so a long one would make a reply of many megabytes.
        asked |= {name: shortened(parameters.get(name, "").strip()) for name in (*_FILTERS, *_CHOICES)}
        asked["similar"] = parameters.get("similar", "").strip()[:MAX_URL_LENGTH]
        if not any(asked[name] for name in ("q", *_FILTERS)):
            pages, sites = self._backend.size(visitor.viewer)
            return Answer("home.html", {"pages": pages, "sites": sites}, language=visitor.language)
        wanted = Paging(whole_number(parameters, "page", 1), _PAGE_SIZE, _MAX_OFFSET).number
        results = self._search(asked, visitor, "best", _PAGE_SIZE, (wanted - 1) * _PAGE_SIZE)
        paging = Paging(wanted, _PAGE_SIZE, min(results.total, _MAX_OFFSET))
        if paging.number != wanted:
            results = self._search(asked, visitor, "best", _PAGE_SIZE, paging.offset)
        today = datetime.now(UTC).date()
        values = {
            "asked": asked | {"q": shortened(asked["q"])},
            "results": results,
            "paging": paging,
            "periods": {str(today - timedelta(days)): name for name, days in _PERIODS.items()},
        }
        return Answer("search.html", values, language=visitor.language)

    def api(self, parameters: Parameters, visitor: Visitor) -> Answer:
        if mistake := mistake_in(parameters):
            return Answer(None, {"error": mistake}, HTTPStatus.BAD_REQUEST)
        limit = min(whole_number(parameters, "limit", _API_DEFAULT), _API_LIMIT)
        offset = whole_number(parameters, "offset", 0)
        if offset > _MAX_OFFSET:
            return Answer(None, {"error": f"offset is at most {_MAX_OFFSET}; narrow the query"}, HTTPStatus.BAD_REQUEST)
        results = self._search(parameters, visitor, "all", limit, offset)
        answer = {
            "query": parameters.get("q", ""),
            "corrected": results.corrected,
            "suggested": results.suggested,
            "needs_every_word": results.needs_every_word,
            "leaves_out_related": results.leaves_out_related,
            "shortened": results.shortened,
            "only_related": results.only_related,
            "offset": offset,
            "total": results.total,
            "more": results.more,
            "sites": results.sites,
            "types": results.types,
            "results": results.hits,
        }
        return Answer(None, answer)

    def completions(self, parameters: Parameters, visitor: Visitor) -> Answer:
        """In the form that OpenSearch suggestions have, which browsers' address bars read too."""
        typed = shortened(parameters.get("q", ""))
        request = self.request(parameters, visitor, "best", _COMPLETIONS, 0)
        return Answer(None, [typed, self._backend.ask(request.viewer, lambda corpus: complete(corpus, request))])

    def description(self, parameters: Parameters, visitor: Visitor) -> Answer:
        """It lets a browser add us to its search engines."""
        content_type = "application/opensearchdescription+xml"
        return Answer("opensearch.html", {"home": visitor.home}, language=visitor.language, content_type=content_type)

    def _search(
        self,
        parameters: Parameters,
        visitor: Visitor,
        usual_match: Literal["all", "best"],
        limit: int,
        offset: int,
    ) -> Results:
        return self.search(self.request(parameters, visitor, usual_match, limit, offset))

    def search(self, request: SearchRequest) -> Results:
        results = self._backend.ask(request.viewer, lambda corpus: search(corpus, request))
        if self._log:
            self._log.note(request, results)
        return results

    def request(
        self, parameters: Parameters, visitor: Visitor, usual_match: Literal["all", "best"], limit: int, offset: int
    ) -> SearchRequest:
        def given(name: str) -> str:
            return parameters.get(name, "").strip()

        return SearchRequest(
            query=given("q"),
            viewer=visitor.viewer,
            limit=limit,
            offset=offset,
            match="all" if (given("match") or usual_match) == "all" else "best",
            sort="date" if given("sort") == "date" else "relevance",
            corrects=given("correct") != "0",
            curation=self._curation,
            similar_to=given("similar"),
            site=given("site"),
            kind=given("type"),
            after=given("after"),
            before=given("before"),
        )
