"""An HTML page, parsed once by the browser's rules."""

from codecs import BOM_UTF8
from collections.abc import Callable

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from intranet_crawler.extract.elements import Elements
from intranet_crawler.extract.head import Head, read_head
from intranet_crawler.extract.layout import PageText, lay_out
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.nesting import flatten
from intranet_crawler.extract.page_dates import modified_at
from intranet_crawler.extract.page_links import collect_links
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.scripted import navigation_targets
from intranet_crawler.extract.text import one_line
from intranet_crawler.extract.titles import best_title
from intranet_crawler.text.decode import decode

_PROMPT_CHARS = 600  # a sign-in page says little besides its prompt
_SHELL_CHARS = 60  # room for "Loading..." and a product's name
_REDIRECT_SCRIPT_CHARS = 2000
_SCRIPT_TYPES = frozenset({"", "module", "text/javascript", "application/javascript"})
_MAX_HINTS = 200
_HINT_CHARS = 1000


def read_html(source: Source) -> Reading:
    return read_page(source)[0]


def read_page(source: Source) -> tuple[Reading, LinkList]:
    document, charset = _parse(source)
    root, body = document.root, document.body
    assert root is not None  # the parser supplies <html>
    elements = Elements(root)
    head = read_head(elements.head, source.agent.lower())
    links = LinkList(source.url, head.base, charset)
    collect_links(elements, links)
    for reference in head.references:
        links.add(reference)
    scripts = [node for node in elements.scripts if (node.attributes.get("type") or "").lower() in _SCRIPT_TYPES]
    passwords = sum((node.attributes.get("type") or "").lower() == "password" for node in elements.inputs)

    page = lay_out(body, elements) if body else PageText("", "", [], lambda node: False)
    is_bare = len(page.main_text) < _SHELL_CHARS
    if len(page.text) < _PROMPT_CHARS:
        # A page that only forwards the browser. In a full page, such code is for errors and special cases.
        on_load = body.attributes.get("onload") if body else None
        for script in (on_load or "", *(node.text() for node in scripts)):
            for target in navigation_targets(script) if len(script) < _REDIRECT_SCRIPT_CHARS else ():
                links.add(target)
    found, links.canonical_reference = links.links, head.canonical
    reading = Reading(
        content_type="text/html",
        charset=charset,
        title=best_title(head.title or "", *page.headings[:1]) or head.title or "",
        text=page.text,
        main_text=page.main_text,
        headings=page.headings,
        hints=_hints(head, elements, page.is_main),
        modified_at=modified_at(head.meta, elements, page.is_main),
        language=root.attributes.get("lang") or root.attributes.get("xml:lang") or head.meta.get("content-language"),
        links=found,
        canonical=links.canonical,
        noindex="noindex" in head.directives,
        nofollow="nofollow" in head.directives,
        login_form=passwords == 1 and len(page.main_text) < _PROMPT_CHARS and len(found) < 15,
        asks_password=passwords > 0,
        script_shell=is_bare and bool(scripts) and body is not None and len(found) < 3,
    )
    return reading, links


def _parse(source: Source) -> tuple[LexborHTMLParser, str]:
    markup, charset = decode(source.body, source.content_type, markup=True)
    flat = flatten(markup)
    # The parser reads UTF-8, so most pages can go in as they came and need not be encoded again.
    is_verbatim = flat is markup and charset == "utf-8" and "\ufffd" not in markup and source.body[:3] != BOM_UTF8
    try:
        return LexborHTMLParser(source.body if is_verbatim else flat, options=LexborDocumentOptions.WO_EVENTS), charset
    except SelectolaxError as error:  # any input is valid to an HTML parser, so it fails only to allocate
        raise MemoryError from error


def _hints(head: Head, elements: Elements, is_main: Callable[[LexborNode], bool]) -> str:
    """Pictures count only in the main text, since a logo or an arrow says nothing of its page."""
    hints = head.summaries[:_MAX_HINTS]
    for node in elements.images[:_MAX_HINTS]:
        alt = node.attributes.get("alt")
        if alt and alt not in hints and is_main(node):
            hints.append(alt)
    hints += (node.text() for node in elements.ruby_readings[:_MAX_HINTS])
    lines = (one_line(hint, _HINT_CHARS) for hint in hints)
    return "\n".join(dict.fromkeys(filter(None, lines)))
