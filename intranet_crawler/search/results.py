"""Answers a query: the index finds and ranks, and the store has the last word on what is shown."""

import sqlite3
from collections import Counter

from msgspec import Struct
from tantivy import Query

from intranet_crawler.documents.access import Viewer
from intranet_crawler.errors import StoreError
from intranet_crawler.search import folding, matching, variants
from intranet_crawler.search.fields import part_text
from intranet_crawler.search.filters import kind_of
from intranet_crawler.search.highlights import Highlighter
from intranet_crawler.search.index.folder import DamagedIndexError, watching_for_damage
from intranet_crawler.search.index.reader import IndexReader, View
from intranet_crawler.search.query import Filter, ParsedQuery, Phrase, may_come_apart, parse, pieces_of
from intranet_crawler.search.ranking import Ranking
from intranet_crawler.search.snippets import Span, merged, snippet_of
from intranet_crawler.search.terms import stem
from intranet_crawler.store import searchable
from intranet_crawler.store.queries import iso_time, snapshot

_SITES_LISTED = 10


class SearchRequest(Struct, kw_only=True):
    query: str
    viewer: Viewer
    limit: int
    offset: int = 0
    site: str | None = None  # these two narrow the query as `site:` and `type:` do
    kind: str | None = None


class Hit(Struct):
    url: str
    title: str
    snippet: str
    score: float
    content_type: str
    language: str | None
    fetched_at: str | None
    copies: int  # further matching pages with the same content
    highlights: list[Span]  # the start and end of each match in `snippet`, in code points
    title_highlights: list[Span]


class Results(Struct):
    hits: list[Hit]
    total: int
    more: bool  # there may be more results than were counted
    sites: dict[str, int]  # the origins with the most results
    types: dict[str, int]


def search(db: sqlite3.Connection, index: IndexReader, request: SearchRequest) -> Results:
    """`db` must not be in a transaction, or the index could be ahead of what it sees."""
    for afresh in (False, True):
        view = index.view(db, afresh=afresh)
        try:
            with snapshot(db), watching_for_damage():
                return _search(db, view, request)
        except DamagedIndexError as error:
            damage = error
    raise StoreError(f"the search index cannot be read: {damage}")


def _search(db: sqlite3.Connection, view: View, request: SearchRequest) -> Results:
    table = variants.from_pairs(view.state.variants)
    parsed = parse(request.query, table)
    query, matched = _ranked(db, view, parsed, request)
    counts = folding.count_results(view.searcher, query)
    highlighter = Highlighter(matched, table, stem)

    hits = []
    for result in folding.best_results(view.searcher, query, request.offset + request.limit)[request.offset :]:
        page = searchable.page(db, result.page)
        if page and request.viewer.may_see(page.access):
            hits.append(_hit(page, result, highlighter))
    kinds: Counter[str] = Counter()
    for content_type, count in counts.content_types.items():
        kinds[kind_of(content_type)] += count
    return Results(
        hits=hits,
        total=counts.servers.total(),
        more=counts.is_partial,
        sites={searchable.origin_of(db, server): n for server, n in counts.servers.most_common(_SITES_LISTED)},
        types=dict(kinds.most_common()),
    )


def _ranked(
    db: sqlite3.Connection, view: View, parsed: ParsedQuery, request: SearchRequest
) -> tuple[Query, list[Phrase]]:
    """The query of the index, and the phrases to highlight."""
    narrowing = [Filter(name, value) for name, value in (("site", request.site), ("type", request.kind)) if value]
    conditions = [matching.passing(filters, db) for filters in (parsed.filters, narrowing) if filters]
    allowed = matching.all_of([matching.visible_to(request.viewer, db, view.state), *conditions])
    ranking = Ranking(view.searcher, parsed, allowed, matching.with_withdrawn_link_text(db, view.state))

    matched = parsed.wanted
    if parsed.wanted:
        evidence = ranking.by_words(loosely=False)
        if not evidence and any(map(may_come_apart, parsed.wanted)):
            evidence = ranking.by_words(loosely=True)
            matched = pieces_of(parsed.wanted)
    else:
        lists_pages = any(not each.negated for each in parsed.filters + narrowing)
        evidence = ranking.by_filters() if lists_pages else []
    return ranking.combined(evidence + ranking.by_title(variants.from_pairs(view.state.variants))), matched


def _hit(page: searchable.Page, result: folding.Folded, highlighter: Highlighter) -> Hit:
    main, rest = part_text(page.content.text, page.content.main_text)
    # The title is shown anyway, so the snippet need not open with it.
    snippet = snippet_of(main.removeprefix(f"{page.title}\n"), rest, highlighter)
    return Hit(
        url=page.url,
        title=page.title,
        snippet=snippet.text,
        score=round(result.score, 3),
        content_type=page.content_type,
        language=page.language,
        fetched_at=iso_time(page.fetched_at),
        copies=result.copies,
        highlights=snippet.highlights,
        title_highlights=merged((match.start, match.end) for match in highlighter.matches(page.title)),
    )
