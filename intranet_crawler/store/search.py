"""Answers a query from the store."""

import sqlite3
from collections import Counter

from msgspec import Struct

from intranet_crawler.documents.content import unpack
from intranet_crawler.search.fields import part_text
from intranet_crawler.search.filters import kind_of
from intranet_crawler.search.highlights import Highlighter
from intranet_crawler.search.query import Phrase, Query, all_of, loosely, parse, pieces_of
from intranet_crawler.search.ranking import Ranked, rank
from intranet_crawler.search.snippets import Span, merged, snippet_of
from intranet_crawler.search.variants import Variants
from intranet_crawler.store.index import stored_variants
from intranet_crawler.store.queries import iso_time, snapshot
from intranet_crawler.store.search_filters import page_sets
from intranet_crawler.store.search_matches import Evidence, Matches
from intranet_crawler.store.stems import stem

_SITES_LISTED = 10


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
    more: bool  # further pages match than were ranked and counted
    sites: dict[str, int]  # the origins with the most results
    types: dict[str, int]


def search(
    db: sqlite3.Connection,
    query: str,
    *,
    limit: int,
    offset: int = 0,
    published_only: bool,
    site: str | None = None,
    kind: str | None = None,
) -> Results:
    """`site` and `kind` narrow the query as `site:` and `type:` do."""
    with snapshot(db):
        variants = stored_variants(db)
        parsed = parse(query, variants)
        matches = Matches(db, parsed, page_sets(db, parsed.filters, site, kind), published_only)
        evidence, matched = _gather(matches, parsed, variants)
        ranked = rank(evidence)
        highlighter = Highlighter(matched, variants, stem)
        servers = Counter(result.shown.server for result in ranked)
        return Results(
            hits=[_hit(db, result, highlighter) for result in ranked[offset : offset + limit]],
            total=len(ranked),
            more=matches.cut_short,
            sites={_origin(db, server): count for server, count in servers.most_common(_SITES_LISTED)},
            types=dict(Counter(kind_of(result.shown.content_type) for result in ranked).most_common()),
        )


def _gather(matches: Matches, query: Query, variants: Variants) -> tuple[Evidence, list[Phrase]]:
    """The evidence, and the phrases to highlight."""
    if not query.wanted:
        return matches.of_filters() + matches.of_title(variants), []
    evidence, matched = matches.of_words(all_of(query.wanted)), query.wanted
    if not any(candidates for _, candidates in evidence) and loosely(query.wanted) != all_of(query.wanted):
        evidence, matched = matches.of_words(loosely(query.wanted)), pieces_of(query.wanted)
    return evidence + matches.of_title(variants), matched


def _hit(db: sqlite3.Connection, result: Ranked, highlighter: Highlighter) -> Hit:
    url, title, language, fetched_at, packed = db.execute(
        "SELECT url, title, language, fetched_at, packed FROM pages JOIN urls USING (id) JOIN contents USING (id)"
        " WHERE pages.id = ?",
        (result.shown.page,),
    ).fetchone()
    content = unpack(packed)
    main, rest = part_text(content.text, content.main_text)
    # The title is shown anyway, so the snippet need not open with it.
    snippet = snippet_of(main.removeprefix(f"{title}\n"), rest, highlighter)
    return Hit(
        url=url,
        title=title,
        snippet=snippet.text,
        score=round(result.score, 3),
        content_type=result.shown.content_type,
        language=language,
        fetched_at=iso_time(fetched_at),
        copies=result.copies,
        highlights=snippet.highlights,
        title_highlights=merged((match.start, match.end) for match in highlighter.matches(title)),
    )


def _origin(db: sqlite3.Connection, server: int) -> str:
    return str(db.execute("SELECT origin FROM servers WHERE id = ?", (server,)).fetchone()[0])
