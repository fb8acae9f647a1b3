"""Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files.

anydoc reads the body, by `to_document`, which works offline. The other modules here add what it leaves out.
Hidden and deleted text is taken out of the file first, by the modules in `hidden`.
"""

from contextlib import suppress

import anydoc
import olefile

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.formats import BY_ENDING
from intranet_crawler.extract.office import binary, blocks, odf, ooxml, oxide, rtf
from intranet_crawler.extract.office.hidden import doc as hidden_doc
from intranet_crawler.extract.office.hidden import docx as hidden_docx
from intranet_crawler.extract.office.hidden import odf as hidden_odf
from intranet_crawler.extract.office.hidden import rtf as hidden_rtf
from intranet_crawler.extract.office.package import Package
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.refusals import encrypted
from intranet_crawler.extract.signatures import OLE_SIGNATURE
from intranet_crawler.extract.xml_tree import find_all, find_text
from intranet_crawler.states import Reason, RefusedError

# The second of each pair is OpenOffice 1's word.
_OPEN_KINDS = {"odt": ("text", "writer"), "ods": ("spreadsheet", "calc"), "odp": ("presentation", "impress")}
_WORD_STREAM = "WordDocument".encode("utf-16le")
_NO_SECOND_READER = " Older kinds, such as Word 95, need the extra legacy-office."


def read_office_xml(source: Source) -> Reading:
    package = Package(source.body)
    draft = Draft(source)
    ending = anydoc.format_from_bytes(source.body) or "docx"
    package.add_properties(draft)
    data = hidden_docx.as_shown(package, draft) if ending == "docx" else source.body
    damage = _add_body(data, ending, draft)
    if damage:
        draft.add(oxide.text_of(data, ending) or "")
    ooxml.add_parts(package, draft, source)
    return _finish(draft, ending, damage)


def read_open_document(source: Source) -> Reading:
    package = Package(source.body)
    draft = Draft(source)
    media_type = package.read("mimetype").decode("latin-1").rpartition("/")[2]
    named = (ending for ending, words in _OPEN_KINDS.items() if any(word in media_type for word in words))
    ending = str(anydoc.format_from_bytes(source.body) or "") or next(named, "odg")
    odf.add_properties(package, draft)
    hidden_odf.erase_in_package(package, draft)
    content = package.xml("content.xml")
    damage = None
    if ending != "odg":
        damage = _add_body(odf.body_alone(package, content), ending, draft)
    odf.add_parts(package, content, draft)
    return _finish(draft, ending, damage)


def read_epub(source: Source) -> Reading:
    package = Package(source.body)
    draft = Draft(source)
    for root in find_all(package.xml("meta-inf/container.xml"), "rootfile"):
        properties = package.xml(root.get("full-path", "").lower())
        draft.titles.append(find_text(properties, "title"))
        draft.date(find_text(properties, "date"))
    return _finish(draft, "epub", _add_body(source.body, "epub", draft))


def read_rtf(source: Source) -> Reading:
    data = rtf.with_boxes_apart(hidden_rtf.as_shown(source.body.lstrip()))
    draft = Draft(source)
    damage = _add_body(data, "rtf", draft)
    rtf.add_parts(data, draft)
    return _finish(draft, "rtf", damage)


def read_binary_office(source: Source) -> Reading:
    data = source.body
    draft = Draft(source)
    # The first Excel files are not compound files. office-oxide would read a damaged doc file under any name.
    form = anydoc.format_from_bytes(data) or ("doc" if _WORD_STREAM in data else "xlsx")
    ending = "xls" if form == "xlsx" else form
    if form == "doc":
        shown = hidden_doc.as_shown(data, draft)
        if shown is None:
            return _withheld(source)
        data = shown
    damage = _add_body(data, form, draft)
    second_text = oxide.text_of(data, ending) if damage or ending != "xls" else None
    if second_text is not None:
        damage = None
    elif damage and not oxide.IS_INSTALLED:
        damage += _NO_SECOND_READER
    if second_text and second_text.strip():
        if ending == "doc" or draft.is_empty:  # of a doc file, anydoc leaves out the headers and comments
            draft.replace_text(second_text)
        else:
            draft.add_missing(second_text.replace("\t", "\n"))
    if data.startswith(OLE_SIGNATURE):
        with suppress(OSError, ValueError), olefile.OleFileIO(data) as storage:  # the body may still be whole
            binary.add_parts(storage, draft)
    return _finish(draft, ending, damage)


def _withheld(source: Source) -> Reading:
    """A doc file whose text may be hidden. A record with no text replaces a stored one, as a refusal would not."""
    damage = _add_body(source.body, "doc", Draft(source))
    if damage and not oxide.text_of(source.body, "doc"):
        raise RefusedError(Reason.UNREADABLE, damage)
    draft = Draft(source)
    draft.note_doubt()
    return draft.finish("doc")


def _add_body(data: bytes, form: str, draft: Draft) -> str | None:
    """Says what is wrong with a file that another reader may yet make something of."""
    try:
        document = anydoc.to_document(data, form)  # type: ignore[arg-type]
    except anydoc.EncryptedError:
        raise encrypted() from None
    except anydoc.ResourceLimitError as error:
        raise RefusedError(Reason.TOO_LARGE, f"The document is too large or too deeply nested: {error}.") from None
    except anydoc.ConvertError as error:
        return f"The document is damaged or of too old a kind: {error}."
    draft.add(blocks.text_of(document, draft))
    return None


def _finish(draft: Draft, ending: str, damage: str | None) -> Reading:
    if damage and draft.is_empty:
        raise RefusedError(Reason.UNREADABLE, damage)
    if BY_ENDING[ending].kind != "excel":  # a workbook's headings are the names of its sheets
        draft.fallback_title = next(iter(draft.headings), "")
    return draft.finish(ending)
