"""What stands around the body of a docx, xlsx or pptx file: headers, comments, text boxes, charts and masters."""

import re
from collections import deque
from collections.abc import Iterator

from msgspec.structs import replace

from intranet_crawler.extract import xml_tree
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.package import Package, unescaped
from intranet_crawler.extract.office.workbooks import margin_text
from intranet_crawler.extract.reading import Source
from intranet_crawler.extract.sniff import sniff
from intranet_crawler.extract.xml_tree import Element, attribute, find_all, name_of
from intranet_crawler.states import RefusedError

_DRAWINGS = ("drawing", "chart", "chartEx", "chartUserShapes", "diagramData", "comments", "threadedComment")
# By the kind of a part, the kinds of part that it shows. A layout that no slide uses is never reached.
_SHOWN = {
    "officeDocument": ("header", "footer", "footnotes", "endnotes", "aFChunk"),
    "slide": ("notesSlide", "slideLayout"),
    "slideLayout": ("slideMaster",),
}
# Pronunciation guides, second copies for old programs, and formulas, which the body has as LaTeX.
_UNSEEN = frozenset({"rt", "rPh", "Fallback", "oMath", "pPr", "rPr", "numCache", "numDim"})
_TEXTS = frozenset({"t", "text", "v", "pt"})
_BLOCKS = frozenset({"p", "br", "cr", "text", "v", "pt"})
_CHARACTERS = {"tab": " ", "ptab": " ", "noBreakHyphen": "-"}
_MARGINS = re.compile(rb"<(?:\w+:)?headerFooter\b.{0,20000}?</(?:\w+:)?headerFooter>", re.S)


class Parts:
    """Each is read once."""

    def __init__(self, package: Package, draft: Draft, source: Source) -> None:
        self._package = package
        self._draft = draft
        self._source = source
        self._seen: set[tuple[str, str]] = set()

    def add(self, kind: str, name: str) -> None:
        """What the text still lacks of a part, and of those that it shows."""
        waiting = deque([(kind, name)])
        while waiting and not self._draft.is_full:
            kind, name = part = waiting.popleft()
            if part in self._seen:
                continue
            self._seen.add(part)
            self._draft.add_missing(self._text(kind, name))
            for relation in self._package.relations(name):
                if relation.is_external:
                    # The body's links are known already, less those in deleted text.
                    if relation.kind == "hyperlink" and kind != "officeDocument":
                        self._draft.links.add(relation.target)
                elif relation.kind in _DRAWINGS or relation.kind in _SHOWN.get(kind, ()):
                    waiting.append((relation.kind, relation.target))

    def _text(self, kind: str, name: str) -> str:
        if kind == "worksheet":
            return unescaped(_margins(self._package.read(name)))
        if kind == "aFChunk":
            return _imported_text(self._package.read(name), name, self._source)
        if not name.endswith(".xml"):
            return ""
        text = "".join(_pieces(self._package.xml(name), is_template=kind in ("slideLayout", "slideMaster")))
        is_from_word = kind == "officeDocument" or kind in _SHOWN["officeDocument"]  # which shows escapes as they are
        return text if is_from_word else unescaped(text)


def _margins(sheet: bytes) -> str:
    """They stand after the cells, which are too many to parse again."""
    found = _MARGINS.search(sheet, max(sheet.rfind(b"sheetData"), 0))
    return margin_text("\n".join(xml_tree.parse(found[0]).itertext())) if found else ""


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


def _imported_text(body: bytes, name: str, source: Source) -> str:
    """Report generators leave HTML, RTF or another docx for Word to convert when it opens the file."""
    if source.url.startswith("chunk:"):  # a file could hold itself
        return ""
    chunk = replace(source, url=f"chunk:/{name}", body=body, content_type="", disposition="", archives=False)
    try:
        return sniff(chunk).read(chunk).text
    except RefusedError:
        return ""
