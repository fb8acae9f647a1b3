"""Answers a request: the engine finds and ranks, and the records have the last word on what is shown."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from msgspec.structs import replace

from intranet_crawler.search import folding
from intranet_crawler.search.clauses import Clause, any_of, having, marked, narrowed, without
from intranet_crawler.search.engine import Corpus, Engine, Scores
from intranet_crawler.search.fields import Mark
from intranet_crawler.search.folding import Folded, Tier
from intranet_crawler.search.hits import highlighter_for, hit_of, snippet_for
from intranet_crawler.search.interpretation import Interpretation, as_far_as_it_fits
from intranet_crawler.search.matching import missing_words, with_words
from intranet_crawler.search.ranking import TITLE, Ranking
from intranet_crawler.search.request import Hit, Results, SearchRequest

_ABOVE_ALL = 4 * TITLE
_WORDS_THAT_NAME_A_LIST = 3


def search(corpus: Corpus, request: SearchRequest) -> Results:
    results, counted = as_far_as_it_fits(partial(_search, corpus), request)
    return replace(results, shortened=counted if counted != request.query else None)


def _search(corpus: Corpus, request: SearchRequest) -> Results:
    meant = Interpretation(corpus, request)
    fold = not request.similar_to
    # An engine lets other threads run, and counting takes about as long as all the rest.
    with ThreadPoolExecutor(1) as pool:
        counting = pool.submit(corpus.engine.tally, meant.matches, fold=fold)
        hits = list(_hits(corpus, meant, request, _page_of_results(corpus, meant, request, fold=fold)))
        counts = counting.result()
    origins = corpus.pages.origins(counts.servers)
    return Results(
        hits=hits,
        total=counts.total,
        more=counts.is_partial,
        sites={origins[server]: number for server, number in counts.servers.most_common() if server in origins},
        types=dict(counts.kinds.most_common()),
        corrected=meant.corrected,
        suggested=meant.suggested,
        needs_every_word=meant.needs_every_word,
        leaves_out_related=meant.leaves_out_related,
        shortened=None,
        has_words=meant.has_words,
        only_related=bool(hits and meant.related) and not meant.finds_a_word(),
    )


def _page_of_results(corpus: Corpus, meant: Interpretation, request: SearchRequest, *, fold: bool) -> list[Folded]:
    leaders = folding.leaders(_tiers(corpus, meant, request), request.offset + request.limit, fold=fold)
    shown = dict(list(leaders.items())[request.offset :])
    if fold:
        return folding.folded(corpus.engine, meant.matches, shown)
    return [folding.alone(entry, score) for entry, score in shown.items()]


def _tiers(corpus: Corpus, meant: Interpretation, request: SearchRequest) -> Iterator[Tier]:
    """No page comes before one of an earlier tier: pinned pages, then content, then all other kinds."""
    engine = corpus.engine
    if request.sort == "date":
        yield partial(_newest, engine, meant.matches)
        return
    if chosen := meant.chosen:
        allowed = engine.best(narrowed(meant.matches, having("page", chosen)), len(chosen))
        yield lambda _: dict.fromkeys(sorted(allowed, key=lambda entry: chosen.index(entry.page)), _ABOVE_ALL)
    ranking = Ranking(engine, meant.terms, meant.titles, meant.related, meant.similarities)
    if named := _list_asked_for_by_title(engine, meant):
        yield partial(ranking.best, named)
    yield partial(ranking.best, without(meant.matches, marked(Mark.DEMOTED)))
    yield partial(ranking.best, narrowed(meant.matches, marked(Mark.DEMOTED)))


def _list_asked_for_by_title(engine: Engine, meant: Interpretation) -> Clause | None:
    """A word or two name a subject, and want its content. A longer title names its page, unless content has it too."""
    if not meant.titles or sum(len(term.words) for term in meant.terms) < _WORDS_THAT_NAME_A_LIST:
        return None
    named = narrowed(meant.matches, meant.titles)
    with_its_words = narrowed(meant.matches, *(with_words(term.words, {"title": 1}) for term in meant.terms))
    return None if engine.count(without(any_of([named, with_its_words]), marked(Mark.DEMOTED))) else named


def _newest(engine: Engine, matches: Clause, limit: int) -> Scores:
    return dict.fromkeys(engine.first(matches, limit, "newest"), 0.0)


def _hits(corpus: Corpus, meant: Interpretation, request: SearchRequest, results: list[Folded]) -> Iterator[Hit]:
    corpus.pages.read_ahead([page for result in results for page in (result.best, result.original, result.newest)])
    shown = []
    for result in results:
        # An older original, shown for its newest copy, would put the dates out of order.
        speaks_for_itself = result.best in meant.chosen or request.sort == "date"
        page = corpus.pages.page(result.best) if speaks_for_itself else folding.page_to_show(corpus.pages, result)
        if page:
            shown.append((result, page))
    pages = [page.id for _, page in shown]
    missing = missing_words(corpus.engine, meant.terms, pages)
    related = _found_by_meaning_alone(corpus.engine, meant, pages)
    highlighter = highlighter_for(meant)
    for result, page in shown:
        snippet = snippet_for(page, meant, highlighter, is_long=request.long_snippets)
        is_related, is_pinned = page.id in related, page.id in meant.pinned
        yield hit_of(page, result, snippet, highlighter, missing[page.id], is_related=is_related, is_pinned=is_pinned)


def _found_by_meaning_alone(engine: Engine, meant: Interpretation, pages: list[int]) -> set[int]:
    if not meant.related:
        return set()
    (with_words,) = engine.scores([meant.word_matches], pages)
    return set(pages).difference(with_words)
