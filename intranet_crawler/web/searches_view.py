"""The inventory's page of what people search for."""

import sqlite3
from collections.abc import Mapping
from http import HTTPStatus

from intranet_crawler.errors import StoreError
from intranet_crawler.store.query_log import searches
from intranet_crawler.web.paging import Paging, whole_number
from intranet_crawler.web.query_log import QueryLog
from intranet_crawler.web.rendering import Answer, problem

_ROWS_A_PAGE = 100


def searches_page(_: sqlite3.Connection, parameters: Mapping[str, str], log: QueryLog | None) -> Answer:
    show = "no-results" if parameters.get("show") == "no-results" else ""
    try:
        every = searches(log.path) if log else []
    except StoreError as error:
        return problem(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
    fruitless = [row for row in every if not row["results"]]
    rows = fruitless if show else every
    paging = Paging(whole_number(parameters, "page", 1), _ROWS_A_PAGE, len(rows))
    values = {
        "log": log,
        "show": show,
        "rows": rows[paging.offset : paging.offset + paging.size],
        "paging": paging,
        "total": len(every),
        "fruitless": len(fruitless),
    }
    return Answer("searches.html", values)
