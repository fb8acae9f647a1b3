"""Office files that are one XML file. Each is made into the package that it stands for, and read as that."""

import base64
import re
from contextlib import suppress
from copy import deepcopy

from lxml import etree

from intranet_crawler.extract import xml_tree
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.limits import MAX_PART_BYTES
from intranet_crawler.extract.office import properties
from intranet_crawler.extract.office.list_labels import FORMS_BY_CODE
from intranet_crawler.extract.office.package import SCHEMAS, relations_xml, zip_of
from intranet_crawler.extract.xml_tree import Element, attribute, find_all, name_of, remove

_WORD = f"{SCHEMAS}/wordprocessingml/2006/main"
_WORD_2003 = "http://schemas.microsoft.com/office/word/2003/wordml"
_W = f"{{{_WORD}}}"
# Pictures and embedded programs are most of a file's size.
_PICTURE = re.compile(
    rb"""(<(?:\w+:)?(?:binData|binary-data)\b[^<>]*>|contentType=["']image/[^<>]*>\s*<(?:\w+:)?binaryData>)[^<]*"""
)
_OPEN_PARTS = {
    "meta": ("meta",),
    "styles": ("styles", "automatic-styles", "master-styles"),
    "content": ("automatic-styles", "body"),
}
_NAMES_SINCE_2007 = {
    "listDef": "abstractNum",
    "list": "num",
    "ilst": "abstractNumId",
    "listPr": "numPr",
    "ilfo": "numId",
    "nfc": "numFmt",
    "listStyleLink": "numStyleLink",
    "lists": "numbering",
    "wordDocument": "document",
    # These stand where they belong, and not in parts of their own. So does a text box.
    **dict.fromkeys(("footnote", "endnote", "hdr", "ftr"), "txbxContent"),
}


def parse(data: bytes, draft: Draft) -> Element:
    root, is_whole = xml_tree.parse_checked(_PICTURE.sub(rb"\1", data)[:MAX_PART_BYTES])
    if not is_whole:
        draft.note_doubt()
    return root


def from_flat_package(root: Element) -> bytes:
    """Word's "XML document" since 2007, which has each part as an element."""
    files: dict[str, bytes] = {}
    for part in root.iterfind("{*}part"):
        name = attribute(part, "name").lstrip("/")
        for content in part.iterfind("{*}xmlData/*"):
            files[name] = etree.tostring(content, encoding="utf-8", with_tail=False)
        for content in part.iterfind("{*}binaryData"):
            with suppress(ValueError):
                files[name] = base64.b64decode(content.text or "")
    return zip_of(files)


def from_open_document(root: Element) -> bytes:
    """Its three parts have their elements side by side."""
    kinds = map(name_of, root.iterfind("{*}body/*"))
    files: dict[str, bytes | str] = {"mimetype": attribute(root, "mimetype") or next(kinds, "text")}
    for name, tags in _OPEN_PARTS.items():
        part = etree.Element(xml_tree.sibling_tag(root, f"document-{name}"))
        part.extend(deepcopy(child) for child in root if name_of(child) in tags)
        files[f"{name}.xml"] = etree.tostring(part, encoding="utf-8")
    return zip_of(files)


def from_word(root: Element, draft: Draft) -> bytes:
    """Word 2003's XML, which docx grew out of, or the main part of a docx file alone."""
    for element in root.findall("{*}DocumentProperties"):
        properties.add(element, properties.OFFICE_2003, draft)
    root = xml_tree.parse(etree.tostring(root).replace(_WORD_2003.encode(), _WORD.encode()))
    _update_annotations(root)
    _update_names(root)
    etree.strip_tags(root, "{*}sect", "{*}sub-section", "{*}pBdrGroup", "{*}annotation", "{*}content")
    parts = {name: next(root.iterfind(f"{{*}}{name}"), etree.Element(_W + name)) for name in ("styles", "numbering")}
    root[:] = root.findall("{*}body")
    files: dict[str, bytes | str] = {
        "_rels/.rels": relations_xml({"officeDocument": "document.xml"}),
        "_rels/document.xml.rels": relations_xml({name: f"{name}.xml" for name in parts}),
    }
    for name, part in (parts | {"document": root}).items():
        files[f"{name}.xml"] = etree.tostring(part, encoding="utf-8", with_tail=False)
    return zip_of(files)


def _update_annotations(root: Element) -> None:
    """One element stood for changes, comments and bookmarks alike."""
    for annotation in list(find_all(root, "annotation")):
        kind = attribute(annotation, "type")
        if kind == "Word.Deletion":
            annotation.tag = _W + "del"
        elif kind == "Word.Comment":
            annotation.tag = _W + "txbxContent"
        elif kind != "Word.Insertion":  # such as the former formatting
            remove(annotation)


def _update_names(root: Element) -> None:
    for element in list(find_all(root, *_NAMES_SINCE_2007, "hlink")):
        name = name_of(element)
        if not str(element.tag).startswith(_W):
            continue
        if name == "hlink":
            element.tag = _W + "fldSimple"
            element.set(_W + "instr", f'HYPERLINK "{attribute(element, "dest")}"')
            continue
        element.tag = _W + _NAMES_SINCE_2007[name]
        if name == "listDef":
            element.set(_W + "abstractNumId", attribute(element, "listDefId"))
        elif name == "list":
            element.set(_W + "numId", attribute(element, "ilfo"))
        elif name == "nfc":
            code = attribute(element, "val")
            element.set(_W + "val", FORMS_BY_CODE.get(int(code), "decimal") if code.isdecimal() else code)
