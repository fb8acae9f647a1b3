"""What lies on top of a PDF file's pages: links, comments, and what was typed into a form."""

import ctypes
from collections.abc import Callable, Iterator
from functools import partial

import pypdfium2
from pypdfium2 import raw

from intranet_crawler.extract import xml_tree
from intranet_crawler.extract.xml_tree import all_text, find_all, name_of

_MAX_URL_BYTES = 8192
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TYPED_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_LONGEST_WORD = 200  # a longer value with no space is a picture or a signature


def links(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[tuple[str, raw.FS_RECTF]]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    buffer = ctypes.create_string_buffer(_MAX_URL_BYTES)
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if not action:
            continue
        # A link to another PDF file holds a path and not a URI.
        size = raw.FPDFAction_GetURIPath(document, action, buffer, _MAX_URL_BYTES) or raw.FPDFAction_GetFilePath(
            action, buffer, _MAX_URL_BYTES
        )
        if 1 < size <= _MAX_URL_BYTES:
            area = raw.FS_RECTF()
            raw.FPDFLink_GetAnnotRect(link, ctypes.byref(area))
            yield buffer.value.decode(errors="replace"), area


def comments_and_values(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if kind in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP) or raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                continue
            if kind != raw.FPDF_ANNOT_WIDGET:
                yield _wide_text(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
            elif document.formenv and _shows_its_value(document.formenv, annotation):
                yield _wide_text(partial(raw.FPDFAnnot_GetFormFieldValue, document.formenv, annotation))
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def xml_form_text(document: pypdfium2.PdfDocument) -> Iterator[str]:
    """An XFA form keeps its labels and values in XML. Its pages may only ask for another viewer."""
    packets = b"".join(_packet(document, number) for number in range(raw.FPDF_GetXFAPacketCount(document)))
    form = xml_tree.parse(packets)
    secrets = {field.get("name") for field in find_all(form, "field") if field.find(".//{*}passwordEdit") is not None}
    for template in form.iterfind("{*}template"):
        for label in find_all(template, "draw", "caption"):
            yield from (" ".join(each.itertext()) for each in find_all(label, "text", "exData"))
    for value in form.iterfind("{*}datasets/{*}data//*"):
        text = all_text(value) if not len(value) and name_of(value) not in secrets else ""
        if len(text.lstrip().partition(" ")[0]) <= _LONGEST_WORD:
            yield text


def _shows_its_value(form: pypdfium2.PdfFormEnv, field: object) -> bool:
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    is_password = raw.FPDFAnnot_GetFormFieldFlags(form, field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    return kind in _TYPED_FIELDS and not is_password


def _wide_text(fill: Callable[[object, int], int]) -> str:
    """PDFium says how many bytes it needs, and then writes UTF-16."""
    size = fill(None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    fill(buffer, size)
    return bytes(buffer).decode("utf-16le", "replace").rstrip("\0")


def _packet(document: pypdfium2.PdfDocument, number: int) -> bytes:
    size = ctypes.c_ulong()
    raw.FPDF_GetXFAPacketContent(document, number, None, 0, size)
    buffer = ctypes.create_string_buffer(size.value)
    raw.FPDF_GetXFAPacketContent(document, number, buffer, size.value, size)
    return buffer.raw
