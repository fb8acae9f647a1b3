"""The search page and its JSON twin."""

import sqlite3
from collections.abc import Mapping

from intranet_crawler.documents.access import GUEST
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.search.results import Results, SearchRequest, search
from intranet_crawler.store.reports import published
from intranet_crawler.web.paging import Paging, whole_number
from intranet_crawler.web.rendering import Answer

_PAGE_SIZE = 10
_API_DEFAULT, _API_LIMIT = 20, 100


class SearchViews:
    def __init__(self, index: IndexReader) -> None:
        self._index = index

    def page(self, db: sqlite3.Connection, parameters: Mapping[str, str]) -> Answer:
        asked = {name: parameters.get(name, "").strip() for name in ("q", "site", "type")}
        if not any(asked.values()):
            pages, sites = published.size(db)
            return Answer("home.html", {"pages": pages, "sites": sites})
        wanted = max(whole_number(parameters, "page", 1), 1)
        results = self._search(db, parameters, _PAGE_SIZE, (wanted - 1) * _PAGE_SIZE)
        paging = Paging(wanted, _PAGE_SIZE, results.total)
        if paging.number != wanted:
            results = self._search(db, parameters, _PAGE_SIZE, paging.offset)
        return Answer("search.html", {"asked": asked, "results": results, "paging": paging})

    def api(self, db: sqlite3.Connection, parameters: Mapping[str, str]) -> Answer:
        limit = min(whole_number(parameters, "limit", _API_DEFAULT), _API_LIMIT)
        offset = whole_number(parameters, "offset", 0)
        results = self._search(db, parameters, limit, offset)
        counts = {"total": results.total, "more": results.more, "sites": results.sites, "types": results.types}
        return Answer(None, {"query": parameters.get("q", ""), "offset": offset, **counts, "results": results.hits})

    def _search(self, db: sqlite3.Connection, parameters: Mapping[str, str], limit: int, offset: int) -> Results:
        site, kind = (parameters.get(name, "").strip() for name in ("site", "type"))
        query = parameters.get("q", "")
        request = SearchRequest(query=query, viewer=GUEST, limit=limit, offset=offset, site=site, kind=kind)
        return search(db, self._index, request)
