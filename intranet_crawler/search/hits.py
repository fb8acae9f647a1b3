"""A page as a result shows it."""

import re
from urllib.parse import quote

from intranet_crawler.documents.positions import Part
from intranet_crawler.search.folding import Folded
from intranet_crawler.search.highlights import Highlighter
from intranet_crawler.search.interpretation import Interpretation
from intranet_crawler.search.request import Hit
from intranet_crawler.search.snippets import NearestPassage, Snippet, snippet_of
from intranet_crawler.store.queries import iso_time
from intranet_crawler.store.searchable import Page

_ENOUGH_OF_THE_QUERY = 0.4  # a passage with less of it gives way to the nearest one in meaning
_FIRST_SCREEN = 1500  # characters
_OPENING_WORDS = re.compile(r"[^\t\n]{1,80}(?![^\W_])")


def highlighter_for(meant: Interpretation) -> Highlighter:
    forms = [form for term in meant.terms for form in (*term.pieces, *term.characters, *term.other_forms)]
    return Highlighter(forms, meant.variants)


def snippet_for(page: Page, meant: Interpretation, highlighter: Highlighter, *, is_long: bool = False) -> Snippet:
    """As much of the text as the page's site lets be shown."""
    if not page.is_quotable:
        return Snippet("", [])
    nearest = _nearest_passage(meant, page)
    return snippet_of(page.title, page.content, highlighter, nearest, is_long=is_long and page.is_archivable)


def _nearest_passage(meant: Interpretation, page: Page) -> NearestPassage | None:
    similarity = meant.similarities([page.id]).get(page.id) if meant.similarities else None
    if not (similarity and similarity.passage):
        return None
    start, end = similarity.passage
    phrases = sum(len(term.pieces) for term in meant.terms)
    return NearestPassage(start, end if page.is_archivable else start, _ENOUGH_OF_THE_QUERY * phrases)


def hit_of(
    page: Page,
    result: Folded,
    snippet: Snippet,
    highlighter: Highlighter,
    missing: list[str],
    *,
    is_related: bool,
    is_pinned: bool,
) -> Hit:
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
        title_highlights=highlighter.spans(page.title),
        modified_at=iso_time(page.modified_at),
        missing=[] if is_pinned else missing,
        related=is_related,
        pinned=is_pinned,
        link=link_to(page, snippet),
        page=snippet.page.number if snippet.page else None,
        section=snippet.section.name if snippet.section and snippet.section.name else None,
        reachable=page.is_reachable,
        page_kind=page.kind,
        container=page.container,
        has_stored_text=page.is_archivable and bool(page.content.text),
    )


def link_to(page: Page, snippet: Snippet) -> str:
    """As near to the passage as a browser can be sent."""
    if "#" in page.url:  # a member, or a route in a script-built page
        return page.url
    if snippet.page and snippet.page.kind is Part.PAGE and page.content_type == "application/pdf":
        return f"{page.url}#page={snippet.page.number}"
    if not (snippet.span and snippet.section and page.content_type == "text/html"):
        return page.url
    if snippet.section.anchor:
        return f"{page.url}#{quote(snippet.section.anchor, safe=':/@+,;=')}"
    # A text fragment: browsers scroll to these words.
    words = _OPENING_WORDS.match(page.content.text, snippet.span[0])
    if words and snippet.span[0] > _FIRST_SCREEN:
        return f"{page.url}#:~:text={quote(words[0].strip(), safe='').replace('-', '%2D')}"
    return page.url
