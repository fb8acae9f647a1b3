"""What stands around the body of an OpenDocument file: headers, comments, shapes, charts and master pages."""

from collections.abc import Iterator
from copy import deepcopy

from lxml import etree

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.package import Package, resolve
from intranet_crawler.extract.refusals import encrypted
from intranet_crawler.extract.xml_tree import Element, attribute, find_all, find_text, name_of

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
    properties = package.xml("meta.xml")
    draft.titles.append(find_text(properties, "title"))
    draft.date(find_text(properties, "date"))
    draft.date(find_text(properties, "creation-date"))


def body_alone(package: Package, content: Element) -> bytes:
    """A copy for anydoc, which would run a comment into the word before it."""
    if len(content):  # a very large one is not parsed
        body = deepcopy(content)
        etree.strip_elements(body, "{*}annotation", with_tail=False)
        package.replace("content.xml", body)
    return package.zipped()


def add_parts(package: Package, content: Element, draft: Draft) -> None:
    # A sheet's cells are many, and have been read.
    skips_cells = not draft.is_empty and content.find("{*}body/{*}spreadsheet") is not None
    for body in find_all(content, "body"):
        draft.add_missing("".join(_pieces(body, draft, skips_cells=skips_cells)))
    for chart in {resolve("", f"{attribute(each, 'href')}/content.xml"): None for each in find_all(content, "object")}:
        draft.add_missing("".join(_pieces(package.xml(chart), draft)))
    for master in find_all(package.xml("styles.xml"), "master-page"):
        for child in master:
            if attribute(child, "class") not in _PROMPTS and name_of(child) != "notes":
                draft.add_missing("".join(_pieces(child, draft)))


def _pieces(element: Element, draft: Draft, *, in_paragraph: bool = False, skips_cells: bool = False) -> Iterator[str]:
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
        if not (skips_cells and name == "table-cell" and name_of(child) == "p"):
            yield from _pieces(child, draft, in_paragraph=in_paragraph, skips_cells=skips_cells)
        if in_paragraph:
            yield child.tail or ""
    if is_block:
        yield "\n"
