"""OpenDocument texts, slides and drawings, and what stands around them: comments, shapes, charts and master pages."""

from collections.abc import Iterator
from copy import deepcopy

from lxml import etree

from intranet_crawler.documents.positions import Part
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office import blocks, properties
from intranet_crawler.extract.office.hidden.odf import as_shown, shared_styles
from intranet_crawler.extract.office.odf_numbers import write_numbers
from intranet_crawler.extract.office.odf_sizes import Sizes
from intranet_crawler.extract.office.package import Package, resolve
from intranet_crawler.extract.refusals import encrypted
from intranet_crawler.extract.titles import TITLE_POINTS, SizedLine
from intranet_crawler.extract.xml_tree import Element, all_text, attribute, find_all, name_of

_UNSEEN = frozenset(
    {"ruby-text", "note-citation", "binary-data", "script"}
    | {"page-number", "page-count", "sheet-name", "file-name", "date", "time"}  # filled in when it is printed
)
_PARAGRAPHS = frozenset({"p", "h"})
_INSETS = frozenset({"annotation", "note"})  # like shapes, they have paragraphs of their own
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n"}
_PROMPTS = ("title", "outline", "subtitle", "notes", "page-number", "date-time")


def add_properties(package: Package, draft: Draft) -> None:
    if next(find_all(package.xml("meta-inf/manifest.xml"), "encryption-data"), None) is not None:
        raise encrypted()
    properties.add(package.xml("meta.xml"), properties.OPEN_DOCUMENT, draft)


def add_text(package: Package, draft: Draft) -> None:
    content = as_shown(package, "content.xml", draft)
    bodies = content.findall("{*}body")
    for body in bodies:
        draft.add_opening(_sized_lines(body, Sizes(content, shared_styles(package)[0]), draft))
    parts = {"content.xml": deepcopy(content), "styles.xml": package.xml("styles.xml")}
    for root in parts.values():  # anydoc would run a comment into the word before it
        etree.strip_elements(root, "{*}annotation", with_tail=False)
    if len(content):  # a very large one is not parsed
        write_numbers(*parts.values())
    for name, root in parts.items():
        if len(root):
            package.replace(name, root)
    try:
        blocks.add_sections(blocks.convert(package.zipped(), "odt"), draft)
    finally:
        for body in bodies:
            draft.add_missing(text_of(body, package, draft))


def add_pages(package: Package, draft: Draft, *, are_slides: bool) -> None:
    content = as_shown(package, "content.xml", draft)
    if not len(content):
        raise blocks.DamagedError("The document is damaged, or its content is too large.")
    for number, page in enumerate(find_all(content, "page"), 1):
        frames = [frame for frame in page if attribute(frame, "class") == "title" and all_text(frame).strip()]
        titles = ["".join(_pieces(frame, draft)) for frame in frames]
        if draft.is_empty and titles:
            draft.add_opening([SizedLine(titles[0], TITLE_POINTS)])
        elif draft.is_empty:
            draft.add_opening(_sized_lines(page, Sizes(content, shared_styles(package)[0]), draft))
        for title in titles:
            draft.add_heading(title)
        draft.begin(Part.SLIDE if are_slides else Part.PAGE, number)
        draft.add(text_of(page, package, draft))
    draft.end_parts()
    draft.add_missing("\n".join(map(all_text, find_all(content, "header-decl", "footer-decl"))))


def add_masters(package: Package, draft: Draft) -> None:
    for master in find_all(as_shown(package, "styles.xml", draft), "master-page"):
        for child in master:
            if attribute(child, "class") not in _PROMPTS and name_of(child) != "notes":
                draft.add_missing("".join(_pieces(child, draft)))


def text_of(element: Element, package: Package, draft: Draft) -> str:
    """With that of its charts."""
    charts = dict.fromkeys(attribute(each, "href") for each in find_all(element, "object"))
    roots = (package.xml(resolve("", f"{chart}/content.xml")) for chart in charts if chart.strip("./"))
    return "".join(piece for root in (element, *roots) for piece in _pieces(root, draft))


def _sized_lines(body: Element, sizes: Sizes, draft: Draft) -> Iterator[SizedLine]:
    for paragraph in find_all(body, *_PARAGRAPHS, "soft-page-break"):
        if name_of(paragraph) == "soft-page-break":
            return
        is_aside = next(paragraph.iterancestors("{*}annotation", "{*}note", "{*}notes"), None) is not None
        if not is_aside and paragraph.find(".//{*}p") is None:
            yield SizedLine("".join(_pieces(paragraph, draft)), sizes.of(paragraph))


def _pieces(element: Element, draft: Draft, *, in_paragraph: bool = False) -> Iterator[str]:
    name = name_of(element)
    if name in _UNSEEN or attribute(element, "display") in ("none", "false"):
        return
    if name == "a":
        draft.links.add(attribute(element, "href"))
    is_inset = name in _INSETS or ":drawing:" in str(element.tag)
    is_block = name in _PARAGRAPHS or is_inset
    if is_block:
        in_paragraph = name in _PARAGRAPHS
        yield "\n"
    if in_paragraph:
        yield _CHARACTERS.get(name) or element.text or ""
    for child in element:
        yield from _pieces(child, draft, in_paragraph=in_paragraph)
        if in_paragraph:
            yield child.tail or ""
    if is_block:
        yield "\n"
