"""An HTML page, parsed once by the browser's rules."""

from codecs import BOM_UTF8
from dataclasses import dataclass, field

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from intranet_crawler.extract.directives import meta_directives, refresh_target
from intranet_crawler.extract.elements import Elements
from intranet_crawler.extract.layout import PageText, lay_out
from intranet_crawler.extract.limits import MAX_TITLE_CHARS
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.nesting import flatten
from intranet_crawler.extract.page_links import collect_links
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.scripted import navigation_targets
from intranet_crawler.extract.text import one_line
from intranet_crawler.text.decode import decode

_PROMPT_CHARS = 600  # a sign-in page says little besides its prompt
_SHELL_CHARS = 60  # room for "Loading..." and a product's name
_REDIRECT_SCRIPT_CHARS = 2000
_SCRIPT_TYPES = frozenset({"", "module", "text/javascript", "application/javascript"})
_FOLLOWED_RELATIONS = frozenset({"next", "prev", "previous"})


@dataclass
class _Head:
    """What a page says about itself. Browsers honour these tags wherever they stand."""

    title: str | None = None
    base: str | None = None
    canonical: str | None = None
    language: str | None = None
    references: list[str] = field(default_factory=list)
    directives: set[str] = field(default_factory=set)


def read_html(source: Source) -> Reading:
    return read_page(source)[0]


def read_page(source: Source) -> tuple[Reading, LinkList]:
    document, charset = _parse(source)
    root, body = document.root, document.body
    assert root is not None  # the parser supplies <html>
    elements = Elements(root)
    head = _read_head(elements.head, source.agent.lower())
    links = LinkList(source.url, head.base, charset)
    collect_links(elements, links)
    for reference in head.references:
        links.add(reference)
    scripts = [node for node in elements.scripts if (node.attributes.get("type") or "").lower() in _SCRIPT_TYPES]
    passwords = sum((node.attributes.get("type") or "").lower() == "password" for node in elements.inputs)

    page = lay_out(body, elements) if body else PageText("", "", [])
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
        title=head.title or next(iter(page.headings), "")[:MAX_TITLE_CHARS],
        text=page.text,
        main_text=page.main_text,
        headings=page.headings,
        language=root.attributes.get("lang") or root.attributes.get("xml:lang") or head.language,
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


def _read_head(nodes: list[LexborNode], agent: str) -> _Head:
    head = _Head()
    for node in nodes:
        tag, attributes = node.tag, node.attributes
        if tag == "meta":
            content = attributes.get("content") or ""
            name = (attributes.get("name") or attributes.get("http-equiv") or "").strip().lower()
            if name in ("robots", "x-robots-tag", agent):
                head.directives |= meta_directives(content)
            elif name == "refresh":
                head.references.append(refresh_target(content))
            elif name == "content-language":
                head.language = content
        elif tag == "title":
            if head.title is None and not _is_in_drawing(node):
                head.title = one_line(node.text(), MAX_TITLE_CHARS)
        elif (reference := attributes.get("href")) is None:
            continue
        elif tag == "base":
            head.base = reference if head.base is None else head.base
        else:
            relations = (attributes.get("rel") or "").lower().split()
            if "canonical" in relations:
                head.canonical = head.canonical or reference
            elif not _FOLLOWED_RELATIONS.isdisjoint(relations):
                head.references.append(reference)
    return head


def _is_in_drawing(node: LexborNode) -> bool:
    """An SVG picture has titles of its own."""
    parent = node.parent
    while parent is not None and parent.tag != "svg":
        parent = parent.parent
    return parent is not None
