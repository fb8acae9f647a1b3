"""A page as a result shows it."""

from intranet_crawler.search.folding import Folded
from intranet_crawler.search.highlights import Highlighter
from intranet_crawler.search.interpretation import Interpretation
from intranet_crawler.search.request import Hit
from intranet_crawler.search.snippets import merged, snippet_of
from intranet_crawler.store.queries import iso_time
from intranet_crawler.store.searchable import Page


def highlighter_for(meant: Interpretation) -> Highlighter:
    forms = [form for term in meant.terms for form in (*term.pieces, *term.characters, *term.other_forms)]
    return Highlighter(forms, meant.variants)


def hit_of(page: Page, result: Folded, highlighter: Highlighter, missing: list[str], *, is_pinned: bool) -> Hit:
    snippet = snippet_of(page.title, page.content, highlighter)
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
        modified_at=iso_time(page.modified_at),
        missing=[] if is_pinned else missing,
        pinned=is_pinned,
    )
