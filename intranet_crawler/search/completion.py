"""Titles that complete what someone is typing."""

import sqlite3

from tantivy import Order, Query

from intranet_crawler.access.permission import Viewer
from intranet_crawler.search import variants
from intranet_crawler.search.index.queries import all_of, column, in_field, marked, without
from intranet_crawler.search.index.reader import IndexReader, View
from intranet_crawler.search.index.schema import Mark, schema
from intranet_crawler.search.query import parse
from intranet_crawler.search.sight import Sight
from intranet_crawler.search.terms import CJK_RUN, analyzer, has_cjk
from intranet_crawler.store import searchable
from intranet_crawler.store.visibility import GivenRules

_OFFERED = 8
_LOOKED_AT = 50  # pages; many share a title
_LONGEST_TITLE = 100


def complete(
    db: sqlite3.Connection, index: IndexReader, typed: str, viewer: Viewer, rules: GivenRules | None = None
) -> list[str]:
    """The shortest titles that have the words. The last word may be unfinished."""
    return index.ask(db, lambda view: _complete(db, view, typed, Sight(db, viewer, rules)))


def _complete(db: sqlite3.Connection, view: View, typed: str, sight: Sight) -> list[str]:
    query = parse(typed, variants.from_pairs(view.state.variants))
    words = [word for phrase in query.wanted for word in phrase.words]
    is_too_short = len(query.text) < 2 and not has_cjk(query.text)
    if not words or is_too_short or query.filters or query.unwanted:
        return []
    titles = all_of([*(in_field("title", [word]) for word in words[:-1]), _beginning(words[-1])])
    allowed = sight.bounds(view.state).around(without(titles, marked(Mark.LESSER)))
    hits = view.searcher.search(allowed, _LOOKED_AT, count=False, order_by_field="title_length", order=Order.Asc).hits
    offered: dict[str, str] = {}
    for page in column(view.searcher, "page", [address for _, address in hits]):
        title, permission = searchable.title_and_permission(db, page) or ("", None)
        if permission and sight.may_see(page, permission) and 0 < len(title) <= _LONGEST_TITLE:
            offered.setdefault(title.casefold(), title)
    return list(offered.values())[:_OFFERED]


def _beginning(word: str) -> Query:
    terms = analyzer(stems=False).analyze(word)
    if CJK_RUN.match(word) or len(terms) != 1 or not terms[0].isalnum():
        return in_field("title", [word])
    return Query.regex_query(schema(), "title_as_spelt", f"{terms[0]}.*")
