"""What stands around the body of a docx, xlsx or pptx file: headers, comments, text boxes, charts and masters."""

from collections import deque
from collections.abc import Iterator

from msgspec.structs import replace

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.package import Package
from intranet_crawler.extract.office.sheets import xlsx_margins
from intranet_crawler.extract.reading import Source
from intranet_crawler.extract.sniff import sniff
from intranet_crawler.extract.xml_tree import Element, attribute, find_all, name_of
from intranet_crawler.states import RefusedError

_DRAWINGS = ("drawing", "chart", "chartEx", "chartUserShapes", "diagramData", "comments", "threadedComment")
# By the kind of a part, the kinds of part that it shows. A layout that no slide uses is never reached.
_SHOWN = {
    "officeDocument": ("header", "footer", "footnotes", "endnotes", "aFChunk", "worksheet", "chartsheet", "slide"),
    "slide": ("notesSlide", "slideLayout"),
    "slideLayout": ("slideMaster",),
}
# Pronunciation guides, second copies for old programs, and formulas, which the body has as LaTeX.
_UNSEEN = frozenset({"rt", "rPh", "Fallback", "oMath", "pPr", "rPr", "numCache", "numDim"})
_TEXTS = frozenset({"t", "text", "v", "pt"})
_BLOCKS = frozenset({"p", "br", "cr", "text", "v", "pt"})
_CHARACTERS = {"tab": " ", "ptab": " ", "noBreakHyphen": "-"}


def add_parts(package: Package, draft: Draft, source: Source) -> None:
    waiting = deque(("officeDocument", name) for name in package.related("", "officeDocument"))
    seen = set(waiting)
    while waiting and not draft.is_full:
        kind, name = waiting.popleft()
        hidden: set[str] = set()
        if kind == "worksheet":
            draft.add_missing(xlsx_margins(package.read(name)))
        elif kind == "aFChunk":
            draft.add_missing(_imported_text(package.read(name), name, source))
        elif name.endswith(".xml"):
            root = package.xml(name)
            draft.add_missing("".join(_pieces(root, is_template=kind in ("slideLayout", "slideMaster"))))
            hidden = _hidden_sheets(root)
        for relation in package.relations(name):
            part = (relation.kind, relation.target)
            is_shown = relation.kind in _DRAWINGS or relation.kind in _SHOWN.get(kind, ())
            if relation.is_external:
                # The body's links are known already, less those in deleted text.
                if relation.kind == "hyperlink" and kind != "officeDocument":
                    draft.links.add(relation.target)
            elif is_shown and relation.id not in hidden and part not in seen:
                seen.add(part)
                waiting.append(part)


def _pieces(element: Element, *, is_template: bool) -> Iterator[str]:
    name = name_of(element)
    if name in _UNSEEN or (is_template and _is_prompt(element, name)):
        return
    if name in _TEXTS:
        yield element.text or ""
    elif name in _CHARACTERS:
        yield _CHARACTERS[name]
    elif name == "textpath":  # WordArt and watermarks
        yield f"\n{element.get('string', '')}\n"
    elif name == "ddList":
        yield _chosen_entry(element)
    elif name == "txbxContent":
        yield "\n"
    for child in element:
        yield from _pieces(child, is_template=is_template)
    if name in _BLOCKS:
        yield "\n"


def _is_prompt(element: Element, name: str) -> bool:
    """Such as "Click to add a title". No slide shows it."""
    return name == "sp" and element.find("{*}nvSpPr/{*}nvPr/{*}ph") is not None


def _chosen_entry(drop_down: Element) -> str:
    entries = {str(number): attribute(entry, "val") for number, entry in enumerate(find_all(drop_down, "listEntry"))}
    chosen = next((attribute(result, "val") for result in find_all(drop_down, "result")), "0")
    return f"\n{entries.get(chosen, '')}\n"


def _hidden_sheets(workbook: Element) -> set[str]:
    return {attribute(each, "id") for each in find_all(workbook, "sheet") if each.get("state", "visible") != "visible"}


def _imported_text(body: bytes, name: str, source: Source) -> str:
    """Report generators leave HTML, RTF or another docx for Word to convert when it opens the file."""
    if source.url.startswith("chunk:"):  # a file could hold itself
        return ""
    chunk = replace(source, url=f"chunk:/{name}", body=body, content_type="", disposition="", archives=False)
    try:
        return sniff(chunk).read(chunk).text
    except RefusedError:
        return ""
