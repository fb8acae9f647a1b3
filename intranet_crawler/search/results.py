"""Answers a query: the index finds and ranks, and the store has the last word on what is shown."""

import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tantivy import Query, Searcher

from intranet_crawler.documents.document import PageKind
from intranet_crawler.search import folding
from intranet_crawler.search.folding import Folded, Ranked
from intranet_crawler.search.highlights import Highlighter
from intranet_crawler.search.index.queries import Scores, entries, having, marked, narrowed, scores, without
from intranet_crawler.search.index.reader import IndexReader, View
from intranet_crawler.search.index.schema import Mark
from intranet_crawler.search.interpretation import Interpretation
from intranet_crawler.search.query import shortened
from intranet_crawler.search.ranking import TITLE, Ranking
from intranet_crawler.search.request import Hit, Results, SearchRequest
from intranet_crawler.search.snippets import merged, snippet_of
from intranet_crawler.store import searchable
from intranet_crawler.store.queries import iso_time

_ABOVE_ALL = 4 * TITLE
_WORDS_THAT_NAME_A_LIST = 3


def search(db: sqlite3.Connection, index: IndexReader, request: SearchRequest) -> Results:
    return index.ask(db, lambda view: _search(db, view, request))


def _search(db: sqlite3.Connection, view: View, request: SearchRequest) -> Results:
    meant = Interpretation(db, view, request)
    fold = not request.similar_to
    # tantivy lets other threads run, and counting takes about as long as all the rest.
    with ThreadPoolExecutor(1) as pool:
        counting = pool.submit(folding.count_results, view.searcher, meant.matches, fold=fold)
        hits = list(_hits(db, meant, _page_of_results(meant, request, fold=fold)))
        counts = counting.result()
    origins = searchable.origins(db, counts.servers)
    counted = shortened(request.query)
    return Results(
        hits=hits,
        total=counts.total,
        more=counts.is_partial,
        sites={origins[server]: number for server, number in counts.servers.most_common() if server in origins},
        types=dict(counts.kinds.most_common()),
        corrected=meant.corrected,
        shortened=counted if counted != request.query else None,
        has_words=meant.has_words,
    )


def _page_of_results(meant: Interpretation, request: SearchRequest, *, fold: bool) -> list[Folded]:
    searcher = meant.matcher.searcher
    leaders = folding.leaders(searcher, _tiers(meant, request), request.offset + request.limit, fold=fold)
    shown = dict(list(leaders.items())[request.offset :])
    if fold:
        return folding.folded(searcher, meant.matches, meant.bounds, shown)
    return [folding.alone(entry, score) for entry, score in shown.items()]


def _tiers(meant: Interpretation, request: SearchRequest) -> Iterator[Ranked]:
    """No page comes before one of an earlier tier: pinned pages, then content, then lists and histories."""
    searcher = meant.matcher.searcher
    order: Callable[[Query, int], Scores]
    if request.sort == "date":
        order = partial(_newest, searcher)
    else:
        order = Ranking(meant.matcher, meant.needs, meant.titles).best
        if chosen := meant.chosen:
            allowed = scores(searcher, narrowed(meant.matches, having("page", chosen)), len(chosen))
            yield lambda _: dict.fromkeys(sorted(allowed, key=lambda entry: chosen.index(entry.page)), _ABOVE_ALL)
        if named := _list_asked_for_by_title(meant):
            yield partial(order, named)
    yield partial(order, without(meant.matches, marked(Mark.LESSER)))
    yield partial(order, narrowed(meant.matches, marked(Mark.LESSER)))


def _list_asked_for_by_title(meant: Interpretation) -> Query | None:
    """A word or two name a subject, and want its content. A longer title, which no content has, names that page."""
    if not meant.titles or sum(len(need.words) for need in meant.needs) < _WORDS_THAT_NAME_A_LIST:
        return None
    named = narrowed(meant.matches, meant.titles)
    return None if meant.matcher.count(without(named, marked(Mark.LESSER))) else named


def _newest(searcher: Searcher, matches: Query, limit: int) -> Scores:
    hits = searcher.search(matches, limit, count=False, order_by_field="modified").hits
    return dict.fromkeys(entries(searcher, [address for _, address in hits]), 0.0)


def _hits(db: sqlite3.Connection, meant: Interpretation, results: list[Folded]) -> Iterator[Hit]:
    pages = [(result, _page_to_show(db, result, meant)) for result in results]
    shown = [(result, page) for result, page in pages if page and meant.sight.may_see(page.id, page.permission)]
    missing = meant.matcher.lacking(meant.needs, [page.id for _, page in shown])
    forms = [form for need in meant.needs for form in (*need.pieces, *need.characters, *need.other_forms)]
    highlighter = Highlighter(forms, meant.variants)
    for result, page in shown:
        snippet = snippet_of(page.title, page.content, highlighter)
        is_pinned = page.id in meant.pinned
        yield Hit(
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
            modified_at=iso_time(page.modified_at),
            missing=[] if is_pinned else missing[page.id],
            pinned=is_pinned,
        )


def _page_to_show(db: sqlite3.Connection, result: Folded, meant: Interpretation) -> searchable.Page | None:
    """The original speaks for its copies, unless a newer one differs or another is a better answer."""
    best = searchable.page(db, result.best)
    if best is None or result.best in meant.chosen:
        return best

    def as_good_as_best(page_id: int) -> searchable.Page | None:
        page = best if page_id == result.best else searchable.page(db, page_id)
        return page if page and page.kind in (PageKind.CONTENT, best.kind) else None

    original = as_good_as_best(result.original)
    if original is None or original.content.main_text != best.content.main_text:
        original = best
    newest = as_good_as_best(result.newest) or original
    is_newer = (newest.modified_at or 0) > (original.modified_at or 0)
    return newest if is_newer and newest.content.main_text != original.content.main_text else original
