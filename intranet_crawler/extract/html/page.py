"""An HTML page, parsed once by the browser's rules."""

from codecs import BOM_UTF8
from collections.abc import Callable

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from intranet_crawler.extract.directives import forbids_copies
from intranet_crawler.extract.html.captchas import is_captcha
from intranet_crawler.extract.html.elements import Elements
from intranet_crawler.extract.html.head import Head, read_head
from intranet_crawler.extract.html.layout import PageText, lay_out
from intranet_crawler.extract.html.nesting import flatten
from intranet_crawler.extract.html.page_dates import modified_at
from intranet_crawler.extract.html.page_links import collect_links, collect_unmarked_links, hash_routes
from intranet_crawler.extract.html.paging import pages_by_post
from intranet_crawler.extract.html.rewrites import from_xhtml, with_shadow_roots_opened
from intranet_crawler.extract.html.scripted import navigation_targets
from intranet_crawler.extract.html.unmarked_links import candidates
from intranet_crawler.extract.html.word_html import erase_unseen
from intranet_crawler.extract.labels import declared_type
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.text import one_line
from intranet_crawler.extract.titles import best_title
from intranet_crawler.text.decode import decode

_PROMPT_CHARS = 600  # a sign-in page says little besides its prompt
_SHELL_CHARS = 60  # room for "Loading..." and a product's name
_REDIRECT_SCRIPT_CHARS = 2000
_MENU_LINKS = 300  # the first so many may be a menu above the title
_GENERATOR_CHARS = 300
_MAX_ASSETS = 10  # of each kind
_ASSET_CHARS = 200
_MAX_HINTS = 200
_HINT_CHARS = 1000


def read_html(source: Source) -> Reading:
    return read_page(source)[0]


def read_page(source: Source) -> tuple[Reading, LinkList]:
    markup, charset = _markup_of(source)
    elements = _parse(markup)
    if any(name.startswith("shadowroot") for node in elements.templates for name in node.attributes):
        elements = _parse(flatten(with_shadow_roots_opened(markup.decode())).encode())
    root = elements.root
    body = elements.body
    head = read_head(elements.head, source.agent.lower())
    links = LinkList(source.url, head.base, charset)
    links.canonical_reference = head.canonical
    collect_links(elements, links)
    for reference in head.references:
        links.add(reference)
    unmarked = list(candidates(elements))
    routes = hash_routes(elements)
    has_post_paging = pages_by_post(elements)

    labels = (link.text for link in links.links[:_MENU_LINKS])
    page = lay_out(body, elements, labels) if body else PageText()
    if len(page.text) < _PROMPT_CHARS:
        _collect_forwarding(body, elements, links)
    collect_unmarked_links(unmarked, elements, links)
    found = links.links
    passwords = sum((node.attributes.get("type") or "").lower() == "password" for node in elements.inputs)
    is_bare = body is not None and len(page.main_text) < _SHELL_CHARS and len(found) < 3
    reading = Reading(
        content_type="text/html",
        charset=charset,
        title=best_title(head.title or "", *page.headings[:1], text=page.text) or head.title or "",
        text=page.text,
        main_text=page.main_text,
        headings=page.headings,
        positions=page.sections,
        hints=_hints(head, elements, page.is_main),
        modified_at=modified_at(head.meta, elements, page.is_main),
        language=root.attributes.get("lang") or root.attributes.get("xml:lang") or head.meta.get("content-language"),
        links=found,
        routes=routes,
        generator="\n".join(head.generators)[:_GENERATOR_CHARS],
        assets=_assets(head, elements),
        canonical=links.canonical,
        noindex="noindex" in head.directives,
        nofollow="nofollow" in head.directives,
        noarchive=forbids_copies(head.directives),
        login_form=passwords == 1 and len(page.main_text) < _PROMPT_CHARS and len(found) < 15,
        asks_password=passwords > 0,
        is_captcha=is_captcha(body, elements, page.main_text),
        is_sent_as_page=_is_sent_as_page(source),
        script_shell=is_bare and bool(elements.programs),
        refresh=head.refresh,
        pages_by_post=has_post_paging,
    )
    return reading, links


def _collect_forwarding(body: LexborNode | None, elements: Elements, links: LinkList) -> None:
    """For a page that only forwards the browser. In a full page, such code is for errors and special cases."""
    on_load = body.attributes.get("onload") if body else None
    for script in (on_load or "", *elements.programs):
        for target in navigation_targets(script) if len(script) < _REDIRECT_SCRIPT_CHARS else ():
            links.add(target)


def _markup_of(source: Source) -> tuple[bytes, str]:
    """The page as plain HTML in UTF-8, which the parser reads, and the charset that it came in."""
    original, charset = decode(source.body, source.content_type, markup=True)
    markup = from_xhtml(original) if _is_xhtml(source, original) else original
    markup = flatten(markup)
    # Most pages can go in as they came, and need not be encoded again.
    is_unchanged = markup is original and charset == "utf-8" and "\ufffd" not in markup
    if is_unchanged and not source.body.startswith(BOM_UTF8):
        return source.body, charset
    return markup.encode(errors="replace"), charset


def _is_sent_as_page(source: Source) -> bool:
    """Programs pass HTML off as a Word or an Excel file, but never as a PDF file."""
    declared = declared_type(source)
    return declared == "application/pdf" or ("html" in declared and "attachment" not in source.disposition.lower())


def _is_xhtml(source: Source, markup: str) -> bool:
    """What is sent as text/html is HTML to a browser, whatever it declares. A file on a share has no type."""
    content_type = source.content_type.lower()
    return "xml" in content_type or ("text/html" not in content_type and markup.startswith("<?xml"))


def _parse(markup: bytes) -> Elements:
    try:
        document = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
        erase_unseen(document, markup)
        return Elements(document, markup)
    except SelectolaxError as error:  # any input is valid to an HTML parser, so it fails only to allocate
        raise MemoryError from error


def _assets(head: Head, elements: Elements) -> list[str]:
    scripts = [source for node in elements.scripts if (source := node.attributes.get("src"))]
    return [reference[:_ASSET_CHARS] for reference in scripts[:_MAX_ASSETS] + head.style_sheets[:_MAX_ASSETS]]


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
