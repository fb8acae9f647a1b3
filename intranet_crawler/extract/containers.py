"""Which format a zip file or an OLE compound file is, by the names of what it holds."""

import io
import zipfile

import anydoc
import olefile

from intranet_crawler.extract import formats
from intranet_crawler.extract.archives import ZIP_ERRORS
from intranet_crawler.extract.refusals import encrypted
from intranet_crawler.states import Reason, RefusedError

_OFFICE_STREAMS = ("WordDocument", "Workbook", "Book", "PowerPoint Document")
_UNREAD_STREAMS = {
    "VisioDocument": "a Visio drawing of before 2013",
    "Quill": "a Publisher file",
    "MatOST": "a Works file",
    "CONTENTS": "a Works file",
    "PerfectOffice_MAIN": "a WordPerfect file",
}


def zip_reader(data: bytes) -> formats.Reader:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            names = {name.replace("\\", "/").lstrip("/").lower() for name in package.namelist()}
    except ZIP_ERRORS:
        raise RefusedError(Reason.UNREADABLE, "The file is damaged or cut short: it cannot be unzipped.") from None
    if any(name.startswith(("_rels/.rels", "[content_types].xml")) for name in names):
        if any(".fdseq" in name or ".fpage" in name for name in names):
            return formats.XPS
        if "visio/document.xml" in names:
            return formats.VISIO
        # Software is packaged in the same way.
        return formats.OFFICE_XML if anydoc.format_from_bytes(data) else formats.ARCHIVE
    if "ofd.xml" in names:
        return formats.OFD
    if "meta-inf/container.xml" in names:
        return formats.EPUB
    is_described = "mimetype" in names or "meta-inf/manifest.xml" in names
    if is_described and "encrypted-package" in names:
        raise encrypted()
    return formats.OPEN_DOCUMENT if is_described and "content.xml" in names else formats.ARCHIVE


def compound_reader(data: bytes) -> formats.Reader | None:
    """None for a file that is no document, such as an installer."""
    try:
        storage = olefile.OleFileIO(io.BytesIO(data))
    except (OSError, ValueError):
        return formats.BINARY_OFFICE  # whose readers put up with more damage
    with storage:
        if storage.exists("EncryptedPackage"):  # a docx, xlsx or pptx file that has a password
            raise encrypted()
        if storage.exists("__properties_version1.0"):
            return formats.OUTLOOK
        if any(map(storage.exists, _OFFICE_STREAMS)):
            return formats.BINARY_OFFICE
        for stream, what in _UNREAD_STREAMS.items():
            if storage.exists(stream):
                raise RefusedError(Reason.UNREADABLE, f"It is {what}, a format that is not read.")
    return None
