"""The pages that match a query, as evidence for the ranking.

Scoring a page costs far more than finding it. So each kind of evidence scores at most MAX_SCORED pages, the first
that were crawled, and a word that is on more pages than that is judged by where it stands out.
"""

import sqlite3
import unicodedata

from intranet_crawler.search import ranking
from intranet_crawler.search.query import Query, any_of
from intranet_crawler.search.ranking import Candidate
from intranet_crawler.search.terms import title_key
from intranet_crawler.search.variants import Variants
from intranet_crawler.store.search_filters import PageSet

MAX_SCORED = 2000

_CANDIDATE = "pages.id, coalesce(duplicate_of, pages.id), server, content_type"
_PAGES = "CROSS JOIN pages INDEXED BY pages_for_search ON pages.id"
# The weights go with the columns: title, headings, main and rest; title and link text.
_IN_TEXT = f"""
SELECT {_CANDIDATE}, -bm25(search_text, 8, 4, 1, 0.05) FROM search_text
CROSS JOIN search_entries ON entry = search_text.rowid {_PAGES} = page WHERE search_text MATCH ?
"""
_IN_NAMES = f"""
SELECT {_CANDIDATE}, -bm25(search_names, 3, 1) FROM search_names {_PAGES} = search_names.rowid
WHERE search_names MATCH ?
"""
_BY_TITLE = f"SELECT {_CANDIDATE}, title FROM search_entries CROSS JOIN pages ON pages.id = page WHERE title_key = ?"
_BY_SHORT_TITLE = f"SELECT {_CANDIDATE}, 1 FROM search_entries {_PAGES} = page WHERE short_title_key = ?"
_EVERY_PAGE = f"SELECT {_CANDIDATE}, 1 FROM pages INDEXED BY pages_for_search WHERE true"
_LACKING = """
AND (SELECT entry FROM search_entries WHERE page = pages.id)
NOT IN (SELECT rowid FROM search_text WHERE search_text MATCH ?)
"""

Evidence = list[tuple[float, list[Candidate]]]


class Matches:
    def __init__(self, db: sqlite3.Connection, query: Query, sets: list[PageSet], published_only: bool) -> None:
        self._db = db
        self._query = query
        self._sets = sets
        self._published_only = published_only
        self.cut_short = False  # further pages match than were scored

    def of_filters(self) -> Evidence:
        """For a query without words: all that its filters let through."""
        if all(pages.negated for pages in self._sets):
            return []
        return [(ranking.TEXT, self._without_unwanted(_EVERY_PAGE, "pages.id"))]

    def of_words(self, expression: str) -> Evidence:
        names = self._without_unwanted(_IN_NAMES, "+search_names.rowid", expression)
        # A site seldom has too many pages of even the commonest word.
        if any(pages.is_of_sites for pages in self._sets) or not self._is_common(expression):
            anywhere = self._in_text(expression)
            if len(anywhere) < MAX_SCORED:
                return [(ranking.TEXT, anywhere), (ranking.NAMES, names)]
        outside_menus = self._in_text(f"{{title headings main}}: ({expression})")
        evidence = [(ranking.TEXT, outside_menus), (ranking.NAMES, names)]
        if len(outside_menus) < MAX_SCORED:
            evidence.append((ranking.MENUS, self._in_text(expression)))
        return evidence

    def of_title(self, variants: Variants) -> Evidence:
        key = title_key(self._query.text, variants)
        if not key:
            return []
        titled, to_the_letter = [], []
        for *columns, title in self._rows(_BY_TITLE, "+page", key):
            titled.append(Candidate._make((*columns, 1)))
            if unicodedata.normalize("NFKC", title).casefold().split() == self._query.text.casefold().split():
                to_the_letter.append(titled[-1])
        if self._query.unwanted:
            # "tar -x explained" finds the page of that title, yet "club -parking" must not find "Club parking".
            return [(ranking.TITLE, to_the_letter)]
        by_short_title = self._candidates(_BY_SHORT_TITLE, "+page", key)
        return [(ranking.SHORT_TITLE, by_short_title), (ranking.TITLE, titled), (ranking.TITLE, to_the_letter)]

    def _is_common(self, expression: str) -> bool:
        sql = "SELECT 1 FROM search_text WHERE search_text MATCH ? LIMIT 1 OFFSET ?"
        return bool(self._db.execute(sql, (expression, MAX_SCORED - 1)).fetchall())

    def _in_text(self, expression: str) -> list[Candidate]:
        if self._query.unwanted:
            expression = f"({expression}) NOT ({any_of(self._query.unwanted)})"
        return self._candidates(_IN_TEXT, "+page", expression)

    def _without_unwanted(self, select: str, page: str, *values: str) -> list[Candidate]:
        if self._query.unwanted:
            return self._candidates(select + _LACKING, page, *values, any_of(self._query.unwanted))
        return self._candidates(select, page, *values)

    def _candidates(self, select: str, page: str, *values: str) -> list[Candidate]:
        return list(map(Candidate._make, self._rows(select, page, *values)))

    def _rows(self, select: str, page: str, *values: str) -> list[sqlite3.Row]:
        """`page` names the page's id in `select`. A plus before it keeps SQLite from searching once for each page."""
        for pages in self._sets:
            select += f" AND {page} {'NOT IN' if pages.negated else 'IN'} ({pages.select})"
            values += tuple(pages.values)
        if self._published_only:
            select += " AND published"
        rows = self._db.execute(f"{select} LIMIT {MAX_SCORED}", values).fetchall()
        self.cut_short |= len(rows) == MAX_SCORED
        return rows
