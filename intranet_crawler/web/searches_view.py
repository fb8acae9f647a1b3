"""The inventory's page of what people search for."""

import sqlite3
from collections.abc import Mapping

from intranet_crawler.output.layouts import REPORTS
from intranet_crawler.store.query_log import searches
from intranet_crawler.web.paging import Paging, whole_number
from intranet_crawler.web.query_log import QueryLog
from intranet_crawler.web.rendering import Answer, csv_file

_ROWS_A_PAGE = 100
_NO_RESULTS = "no-results"


def searches_page(_: sqlite3.Connection, parameters: Mapping[str, str], log: QueryLog | None) -> Answer:
    show = _NO_RESULTS if parameters.get("show") == _NO_RESULTS else ""
    every = searches(log.path) if log and not log.failure else []
    fruitless = [row for row in every if not row["results"]]
    rows = fruitless if show else every
    paging = Paging(whole_number(parameters, "page", 1), _ROWS_A_PAGE, len(rows))
    values = {
        "log": log,
        "show": show,
        "rows": paging.part_of(rows),
        "paging": paging,
        "total": len(every),
        "fruitless": len(fruitless),
    }
    return Answer("searches.html", values)


def searches_csv(_: sqlite3.Connection, parameters: Mapping[str, str], log: QueryLog | None) -> Answer:
    rows = searches(log.path, no_results=parameters.get("show") == _NO_RESULTS) if log else []
    return csv_file("searches", rows, REPORTS["searches"])
