"""The smallest valid documents of each format, built from their specifications."""

import io
import struct
import zipfile
from email.message import EmailMessage

import pypdfium2

from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Source

OOXML = "http://schemas.openxmlformats.org"
RELATION = f"{OOXML}/officeDocument/2006/relationships"
ODF = "urn:oasis:names:tc:opendocument:xmlns"


def pdf(text, *, title="", link="", encrypted=False, annotations="", info="", catalog="", more=()):
    """The objects in `more` are numbered from 8."""
    stream = f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET"
    if link:
        annotations += f"<</Subtype/Link/Rect[60 700 400 740]/A<</S/URI/URI({link})>>>>"
    annotation = f"/Annots[{annotations}]"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>{annotation}>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        f"<</Title({title}){info}>>",
        f"<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>",
        *more,
    ]
    return pdf_of(objects, f"/Info 6 0 R{'/Encrypt 7 0 R/ID[<01><01>]' if encrypted else ''}")


def pdf_of(objects, in_trailer):
    """The first object is the catalogue."""
    body, offsets = "%PDF-1.4\n", ["0000000000 65535 f \n"]
    for number, content in enumerate(objects, 1):
        offsets.append(f"{len(body):010} 00000 n \n")
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"<</Size {len(offsets)}/Root 1 0 R{in_trailer}>>"
    return (
        f"{body}xref\n0 {len(offsets)}\n{''.join(offsets)}trailer\n{trailer}\nstartxref\n{len(body)}\n%%EOF\n".encode()
    )


def scan(text):
    """A page that is only a picture of its text."""
    with pypdfium2.PdfDocument(pdf(text)) as original, pypdfium2.PdfDocument.new() as document:
        picture = pypdfium2.PdfImage.new(document)
        picture.set_bitmap(original[0].render(3, crop=(60, 700, 300, 50)))
        picture.set_matrix(pypdfium2.PdfMatrix().scale(252, 42))
        page = document.new_page(252, 42)
        page.insert_obj(picture)
        page.gen_content()
        data = io.BytesIO()
        document.save(data)
    return data.getvalue()


def mail(subject, text, attachments=()):
    message = EmailMessage()
    message["Subject"] = subject
    message["From"] = "registry@campus.test"
    message["To"] = "staff@campus.test"
    message.set_content(text)
    for name, content in attachments:
        message.add_attachment(content, maintype="application", subtype="octet-stream", filename=name)
    return bytes(message)


def with_parts(package, parts):
    with zipfile.ZipFile(io.BytesIO(package)) as old:
        return zipped({name: old.read(name) for name in old.namelist()} | parts)


def zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return data.getvalue()


def relations(**targets):
    rows = "".join(
        f'<Relationship Id="{kind}" Type="{RELATION}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{rows}</Relationships>'


def _ooxml(main, kind, parts, title=""):
    content_type = f"application/vnd.openxmlformats-officedocument.{kind}.main+xml"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{OOXML}/package/2006/content-types">'
            f'<Override PartName="/{main}" ContentType="{content_type}"/></Types>',
            "_rels/.rels": relations(officeDocument=main),
            "docProps/core.xml": f'<p xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{title}</dc:title></p>',
            **parts,
        }
    )


def docx(text, *, title="", heading="", link=""):
    body = f'<w:p><w:pPr><w:outlineLvl w:val="0"/></w:pPr><w:r><w:t>{heading}</w:t></w:r></w:p>' if heading else ""
    run = f"<w:r><w:t>{text}</w:t></w:r>"
    body += f'<w:p><w:hyperlink r:id="hyperlink">{run}</w:hyperlink></w:p>' if link else f"<w:p>{run}</w:p>"
    parts = {
        "word/document.xml": f'<w:document xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:r="{RELATION}">'
        f"<w:body>{body}</w:body></w:document>",
        "word/_rels/document.xml.rels": relations(hyperlink=link),
    }
    return _ooxml("word/document.xml", "wordprocessingml.document", parts, title)


def xlsx(text):
    spaces = f'xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{RELATION}"'
    parts = {
        "xl/workbook.xml": f'<workbook {spaces}><sheets><sheet name="One" sheetId="1" r:id="worksheet"/></sheets>'
        "</workbook>",
        "xl/_rels/workbook.xml.rels": relations(worksheet="sheet.xml"),
        "xl/sheet.xml": f'<worksheet {spaces}><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>{text}</t></is></c>'
        "</row></sheetData></worksheet>",
    }
    return _ooxml("xl/workbook.xml", "spreadsheetml.sheet", parts)


def pptx(text):
    spaces = f'xmlns:p="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main" xmlns:r="{RELATION}"'
    parts = {
        "ppt/presentation.xml": f'<p:presentation {spaces}><p:sldIdLst><p:sldId id="256" r:id="slide"/></p:sldIdLst>'
        "</p:presentation>",
        "ppt/_rels/presentation.xml.rels": relations(slide="slide.xml"),
        "ppt/slide.xml": f"<p:sld {spaces}><p:cSld><p:spTree><p:sp><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p>"
        "</p:txBody></p:sp></p:spTree></p:cSld></p:sld>",
    }
    return _ooxml("ppt/presentation.xml", "presentationml.presentation", parts)


def odt(text, *, title=""):
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "meta.xml": f'<meta xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{title}</dc:title></meta>',
            "content.xml": f'<o:document-content xmlns:o="{ODF}:office:1.0" xmlns:t="{ODF}:text:1.0">'
            f"<o:body><o:text><t:p>{text}</t:p></o:text></o:body></o:document-content>",
        }
    )


def rtf(text, *, title=""):
    escaped = "".join(character if character.isascii() else f"\\u{ord(character)}?" for character in text)
    return f"{{\\rtf1\\ansi\\ansicpg1252{{\\info{{\\title {title}}}}}{escaped}\\par}}".encode()


def ole(streams):
    """A compound file (MS-CFB), in which a dict is a folder. Streams are padded, which spares the mini stream."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE
    table = [0xFFFFFFFD, 2, 3, 4, end]
    entries = [None]
    data = bytearray()

    def entry(name, kind, sibling, child, start, size):
        encoded = name.encode("utf-16le")
        return struct.pack("<64sHBBIII36xIQ", encoded, len(encoded) + 2, kind, 1, free, sibling, child, start, size)

    def add(folder):
        sibling = free
        for name in sorted(folder, key=lambda name: (len(name), name.upper()), reverse=True):
            if isinstance(folder[name], dict):
                entries.append(entry(name, 1, sibling, add(folder[name]), 0, 0))
            else:
                entries.append(entry(name, 2, sibling, free, len(table), 4096))
                table.extend([*range(len(table) + 1, len(table) + 8), end])
                data.extend(folder[name].ljust(4096, b"\0"))
            sibling = len(entries) - 1
        return sibling

    entries[0] = entry("Root Entry", 5, free, add(streams), end, 0)
    signature = bytes.fromhex("d0cf11e0a1b11ae1")
    header = struct.pack("<8s16x5H10x9I", signature, 0x3E, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, end, 0, end, 0, 0)
    allocation = struct.pack(f"<{len(table)}I", *table)
    directory = b"".join(entries) + struct.pack("<68x3I48x", free, free, free) * (16 - len(entries))
    return header.ljust(512, b"\xff") + allocation.ljust(512, b"\xff") + directory + bytes(data)


def _summary(title):
    name = title.encode("gbk") + b"\0"
    section = struct.pack("<6IIH2xII", 40 + len(name), 2, 1, 24, 2, 32, 2, 936, 0x1E, len(name)) + name
    format_id = bytes.fromhex("e0859ff2f94f6810ab9108002b27b3d9")
    return struct.pack("<HH20xI16sI", 0xFFFE, 0, 1, format_id, 48) + section


def doc(text, *, title=""):
    text += "\r"
    pieces = struct.pack("<BIIIHIH", 2, 16, 0, len(text), 0, 1024, 0)
    header = bytearray(1024)
    for offset, value in {0: 0xA5EC, 2: 0xC1, 10: 0x1200, 32: 14, 62: 22, 76: len(text), 152: 93, 422: 21}.items():
        struct.pack_into("<H", header, offset, value)
    main = bytes(header) + text.encode("utf-16le")
    return ole({"WordDocument": main, "1Table": pieces, "\x05SummaryInformation": _summary(title)})


def xls(text, *, records=(), hidden_records=(), book_records=()):
    """`records` are further pairs of type and data for the sheet, and `hidden_records` those of a hidden one."""

    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def begin(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    def sheet(start, name, is_hidden):
        return record(0x85, struct.pack("<IBxBB3s", start, is_hidden, 3, 0, name))

    def body(cells, more):
        return begin(0x10) + cells + b"".join(record(*each) for each in more) + record(0x0A)

    label = record(0x204, struct.pack("<6xHB", len(text), 1) + text.encode("utf-16le"))
    first = body(label, records)
    formats = b"".join(record(*each) for each in book_records)
    start = 54 + len(formats)
    book = begin(5) + formats + sheet(start, b"One", False) + sheet(start + len(first), b"Two", True) + record(0x0A)
    return ole({"Workbook": book + first + body(b"", hidden_records)})


def ppt(text, *, comment="", hidden=""):
    """`hidden` is the text of a slide before it."""

    def record(kind, data, version=0):
        return struct.pack("<HHI", version, kind, len(data)) + data

    def entry(number, words):
        atoms = record(1011, struct.pack("<5I", 2 + number, 0, 1, 256 + number, 0)) + record(3999, struct.pack("<I", 0))
        return atoms + record(4000, words.encode("utf-16le"))

    document = record(1000, record(4080, (entry(1, hidden) if hidden else b"") + entry(0, text), 15), 15)
    strings = record(4026, "HR".encode("utf-16le")) + record(4026, comment.encode("utf-16le"), 0x10)
    slide = record(1006, record(12000, strings, 15) if comment else b"", 15)
    objects = document + slide + (record(1006, record(1017, struct.pack("<10xH4x", 4)), 15) if hidden else b"")
    directory = record(6002, struct.pack("<4I", 3 << 20 | 1, 0, len(document), len(document + slide)))
    edit = record(4085, struct.pack("<7I", 256, 0x03000000, 0, len(objects), 1, 4, 1))
    user = record(4086, struct.pack("<3I12x", 20, 0xE391C05F, len(objects + directory)))
    return ole({"PowerPoint Document": objects + directory + edit, "Current User": user})


def msg_folder(texts, **binary):
    """An Outlook item. `texts` are by property number, and `binary` has names such as x3701."""
    folder = {f"__substg1.0_{number:04X}001F": text.encode("utf-16le") for number, text in texts.items()}
    return folder | {f"__substg1.0_{name[1:]}0102": data for name, data in binary.items()}


def msg(texts, attachments=(), **binary):
    folders = {f"__attach_version1.0_#{number:08X}": each for number, each in enumerate(attachments)}
    return ole({"__properties_version1.0": b"", **msg_folder(texts, **binary), **folders})


def read_file(body, name="file", **fields):
    return read(Source(url=f"http://wiki.test/docs/{name}", body=body, **fields))
