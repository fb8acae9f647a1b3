"""Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files.

anydoc reads most bodies, and the other modules here add what it leaves out. Hidden and deleted text is taken out of
the file first, by the modules in `hidden`.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anydoc
import olefile

from intranet_crawler.extract import xml_tree
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office import (
    binary,
    blocks,
    doc,
    docx,
    excel_2003,
    flat,
    odf,
    ods,
    oxide,
    ppt,
    pptx,
    properties,
    rtf,
    xls,
    xlsx,
)
from intranet_crawler.extract.office.blocks import DamagedError
from intranet_crawler.extract.office.hidden import doc as hidden_doc
from intranet_crawler.extract.office.hidden import rtf as hidden_rtf
from intranet_crawler.extract.office.ooxml import Parts
from intranet_crawler.extract.office.package import Package
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.signatures import OLE_SIGNATURE
from intranet_crawler.extract.sniff import flat_office_root
from intranet_crawler.extract.xml_tree import find_all, name_of
from intranet_crawler.states import Reason, RefusedError
from intranet_crawler.text.decode import decode

# The second of each pair is OpenOffice 1's word.
_OPEN_KINDS = {"odt": ("text", "writer"), "ods": ("spreadsheet", "calc"), "odp": ("presentation", "impress")}
_ENDINGS_BY_ROOT = {"workbook": "xlsx", "presentation": "pptx"}
_WORD_STREAM = "WordDocument".encode("utf-16le")
_NO_SECOND_READER = " Older kinds, such as Word 95, need the extra legacy-office."


def read_office_xml(source: Source) -> Reading:
    return _read_package(source.body, source, Draft(source))


def read_open_document(source: Source) -> Reading:
    return _read_open_package(source.body, Draft(source))


def read_flat_office(source: Source) -> Reading:
    draft = Draft(source)
    text = decode(source.body, source.content_type, markup=True).text
    kind = flat_office_root(text)
    data = xml_tree.encoded(text)
    del text
    if kind == "excel":
        excel_2003.add_workbook(data, draft)
        return draft.finish("xls")
    root = flat.parse(data, draft)
    if kind == "open":
        return _read_open_package(flat.from_open_document(root), draft)
    return _read_package(flat.from_word(root, draft) if kind == "word" else flat.from_flat_package(root), source, draft)


def read_epub(source: Source) -> Reading:
    package = Package(source.body)
    draft = Draft(source)
    for root in find_all(package.xml("meta-inf/container.xml"), "rootfile"):
        properties.add(package.xml(root.get("full-path", "").lower()), properties.EPUB, draft)
    with _unless_damaged(draft) as damage:
        blocks.add_sections(blocks.convert(source.body, "epub"), draft)
    return _finish(draft, "epub", damage)


def read_rtf(source: Source) -> Reading:
    data = rtf.prepared(hidden_rtf.as_shown(source.body.lstrip()))
    draft = Draft(source)
    with _unless_damaged(draft) as damage:
        blocks.add_sections(blocks.convert(data, "rtf"), draft)
    rtf.add_parts(data, draft)
    return _finish(draft, "rtf", damage)


def read_binary_office(source: Source) -> Reading:
    data = source.body
    draft = Draft(source)
    # office-oxide would read a damaged doc file under any name.
    form = anydoc.format_from_bytes(data) or ("doc" if _WORD_STREAM in data else "xlsx")
    ending = "xls" if form == "xlsx" else form
    if ending == "doc":
        shown = hidden_doc.as_shown(data, draft)
        if shown is None:
            return _withheld(source)
        data = shown
    with _unless_damaged(draft) as damage:
        if ending == "doc":
            blocks.add_sections(blocks.convert(doc.prepared(data, draft), "doc"), draft)
        elif ending == "ppt":
            with olefile.OleFileIO(data) as storage:
                ppt.add_presentation(storage, draft)
        else:
            xls.add_workbook(data, draft)
    # Of a doc file, anydoc leaves out the headers and comments.
    if ending == "doc" or (damage and ending == "xls"):
        _add_second_reading(data, ending, draft, damage)
    if data.startswith(OLE_SIGNATURE):
        with suppress(OSError, ValueError), olefile.OleFileIO(data) as storage:  # the body may still be whole
            binary.add_properties(storage, draft)
    return _finish(draft, ending, damage)


def _read_package(data: bytes, source: Source, draft: Draft) -> Reading:
    package = Package(data)
    package.add_properties(draft)
    main = package.main_part()
    ending = anydoc.format_from_bytes(data) or _ENDINGS_BY_ROOT.get(name_of(package.xml(main)), "docx")
    parts = Parts(package, draft, source)
    with _unless_damaged(draft) as damage:
        if ending == "pptx":
            pptx.add_slides(package, parts, draft)
        elif main.endswith(".bin"):
            xls.add_sheets([data], {}, draft)
        elif ending == "xlsx":
            xlsx.add_sheets(package, parts, draft)
        else:
            docx.add_body(package, draft)
    if ending == "docx":
        parts.add("officeDocument", main)
    elif ending == "xlsx" and damage:
        _add_second_reading(data, ending, draft, damage)
    return _finish(draft, ending, damage)


def _read_open_package(data: bytes, draft: Draft) -> Reading:
    package = Package(data)
    media_type = package.read("mimetype").decode("latin-1").rpartition("/")[2]
    named = (ending for ending, words in _OPEN_KINDS.items() if any(word in media_type for word in words))
    ending = str(anydoc.format_from_bytes(data) or "") or next(named, "odg")
    odf.add_properties(package, draft)
    with _unless_damaged(draft) as damage:
        if ending == "ods":
            ods.add_sheets(package, draft)
        elif ending == "odt":
            odf.add_text(package, draft)
        else:
            odf.add_pages(package, draft, are_slides=ending == "odp")
    odf.add_masters(package, draft)
    return _finish(draft, ending, damage)


def _add_second_reading(data: bytes, ending: str, draft: Draft, damage: list[str]) -> None:
    text = oxide.text_of(data, ending)
    if text is None:
        if damage and ending != "xlsx" and not oxide.IS_INSTALLED:
            damage[0] += _NO_SECOND_READER
        return
    damage.clear()
    if draft.is_empty:
        draft.add(text)
    else:
        draft.add_missing(text.replace("\t", "\n"))


def _withheld(source: Source) -> Reading:
    """A doc file whose text may be hidden. A record with no text replaces a stored one."""
    try:
        blocks.convert(source.body, "doc")
    except DamagedError as error:
        if not oxide.text_of(source.body, "doc"):
            raise RefusedError(Reason.UNREADABLE, str(error)) from None
    draft = Draft(source)
    draft.note_doubt()
    return draft.finish("doc")


@contextmanager
def _unless_damaged(draft: Draft) -> Iterator[list[str]]:
    """Gives a list that then says what is wrong with the file, if anything. Its other parts may still be whole."""
    damage: list[str] = []
    try:
        yield damage
    except DamagedError as error:
        damage.append(str(error))
        draft.end_parts()


def _finish(draft: Draft, ending: str, damage: list[str]) -> Reading:
    if damage and draft.is_empty:
        raise RefusedError(Reason.UNREADABLE, damage[0])
    return draft.finish(ending)
