"""`scrapy search`: the pages that match a query, best first."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING
from urllib.parse import unquote

from msgspec.structs import asdict

from intranet_crawler.access.permission import GUEST, OPERATOR, Viewer
from intranet_crawler.commands._user import viewer_named
from intranet_crawler.components.reading_command import ReadingCommand
from intranet_crawler.documents.document import PageKind
from intranet_crawler.errors import ConfigError
from intranet_crawler.output.destination import Layout
from intranet_crawler.output.reasons import kind_in_words
from intranet_crawler.scope.shares import windows_path
from intranet_crawler.text.wording import count, harmless

if TYPE_CHECKING:
    from intranet_crawler.search.request import Hit, Results, SearchRequest

_LAYOUT = Layout([], fields=["url", "title", "snippet", "score"])
_NOT_FOR_SPREADSHEETS = ("highlights", "title_highlights", "missing", "related", "pinned", "has_stored_text")


class Command(ReadingCommand):
    usage = "QUERY [options]"
    summary = "Search the crawled pages"
    description = (
        'Search the crawled pages, those behind a login too. A query takes words, "phrases", -word, site:HOST,'
        " type:pdf, after:2020 and before:2024-06."
    )
    takes_dashed_words = True

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--limit", type=int, default=20, metavar="N", help="how many results (default: 20)")
        parser.add_argument(
            "--match",
            choices=("all", "best"),
            help="all needs every word; best forgives extra words and typos (default: best, but all for JSON and CSV)",
        )
        parser.add_argument("--sort", choices=("relevance", "date"), default="relevance", help="date is newest first")
        parser.add_argument(
            "--opensearch", action="store_true", help="search the index at INTRANET_OPENSEARCH_URL, with no store"
        )
        viewers = parser.add_mutually_exclusive_group()
        viewers.add_argument("--guest", action="store_true", help="find only what a guest finds in the web pages")
        viewers.add_argument("--groups", metavar="A,B", help="find only what a member of these groups finds there")
        viewers.add_argument("--user", metavar="NAME", help="find only what this person in the directory finds there")

    def remark_on_site(self, pattern: str) -> None:
        """Here `--site` is `site:`, which takes more forms and is never a mistake."""

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from intranet_crawler.config.curation import Curation
        from intranet_crawler.scope.targets import parse_target
        from intranet_crawler.search.request import SearchRequest

        if not args:
            raise ConfigError("give the words to search for")
        if opts.limit < 1:
            raise ConfigError(f"--limit {opts.limit}: it takes a number from 1 up")
        if opts.site is not None:
            parse_target(opts.site)  # unlike a query, an option can be a mistake
        destination = self.destination(opts)
        request = SearchRequest(
            query=" ".join(args),
            viewer=_viewer(opts) if opts.user is None else viewer_named(self.settings, opts.user),
            limit=opts.limit,
            site=opts.site,
            match=opts.match or ("best" if destination.format == "table" else "all"),
            sort=opts.sort,
            curation=Curation.read(self.settings),
        )
        results = self._from_opensearch(request) if opts.opensearch else self._from_the_store(request)
        if destination.format == "table":
            destination.write_answer({}, _lines(results))
        else:
            for remark in _remarks(results):
                print(harmless(remark), file=sys.stderr)
            left_out = _NOT_FOR_SPREADSHEETS if destination.format == "csv" else ()
            rows = [
                {name: value for name, value in asdict(hit).items() if name not in left_out} for hit in results.hits
            ]
            destination.write_rows(rows, _LAYOUT)

    def _from_the_store(self, request: "SearchRequest") -> "Results":
        from intranet_crawler.search.index.reader import IndexReader
        from intranet_crawler.search.vectors import vector_reader

        meaning = vector_reader(self.store_path, self.settings)
        with self.reading() as db, closing(IndexReader(self.store_path, meaning=meaning)) as index:
            if meaning and request.match == "best":
                meaning.start(db)
            return index.search(db, request, self.given_rules(db))

    def _from_opensearch(self, request: "SearchRequest") -> "Results":
        from intranet_crawler.config.access import read_rules
        from intranet_crawler.search.opensearch.backend import OpenSearchBackend, SharedIndex
        from intranet_crawler.search.results import search

        with closing(SharedIndex(self.search_server())) as index:
            backend = OpenSearchBackend(index, self.look_up, read_rules(self.settings))
            return backend.ask(request.viewer, lambda corpus: search(corpus, request))


def _viewer(opts: argparse.Namespace) -> Viewer:
    if opts.groups is not None:
        return Viewer(frozenset(group.strip() for group in opts.groups.split(",")))
    return GUEST if opts.guest else OPERATOR


def _remarks(results: "Results") -> Iterator[str]:
    if results.shortened:
        yield f"The query was too long. Only its start was searched, up to: …{results.shortened[-20:]}"
    if results.corrected:
        yield f"Showing results for: {results.corrected} (--match all searches it as typed)"
    if results.suggested:
        yield f"Did you mean: {results.suggested}"
    if results.needs_every_word:
        yield "Only pages with every word are sorted by date."
    elif results.leaves_out_related:
        yield "Pages that are only related in meaning are not sorted by date."
    if results.only_related:
        yield "No page has these words. These pages are related in meaning."


def _lines(results: "Results") -> Iterator[str]:
    for remark in _remarks(results):
        yield from (remark, "")
    for number, hit in enumerate(results.hits, 1):
        yield f"{number:>2}. {hit.title or '(no title)'}"
        yield f"    {hit.link}"
        if notes := "; ".join(_notes(hit)):
            yield f"    ({notes})"
        if hit.snippet:
            yield f"    {hit.snippet}"
        yield ""
    if not results.hits:
        yield "No page matches." if results.has_words else "The query has no word to search for."
    elif results.more or results.total > len(results.hits):
        at_least = "at least " if results.more else ""
        yield f"The first {len(results.hits):,} of {at_least}{count(results.total, 'result')}; --limit N shows more."
    else:
        yield f"{count(results.total, 'result')}."


def _notes(hit: "Hit") -> Iterator[str]:
    if hit.pinned:
        yield "pinned"
    if hit.page_kind != PageKind.CONTENT:
        yield kind_in_words(hit.page_kind)
    if hit.container:
        yield f"in {unquote(hit.container.rpartition('/')[2])}"
    if hit.page:
        yield f"page {hit.page}"
    if hit.section:
        yield f"under “{hit.section}”"
    if not hit.reachable:
        yield "its server is not answering"
    if path := windows_path(hit.url):
        yield path
    if hit.modified_at:
        yield f"modified {hit.modified_at[:10]}"
    if hit.copies:
        yield f"and {hit.copies:,} similar"
    if hit.related:
        yield "related in meaning"
    elif hit.missing:
        yield f"missing: {', '.join(hit.missing)}"
