"""A mail as Outlook saves it (MS-OXMSG). It is turned into MIME, and read as any other."""

import io
import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.header import Header
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime

import compressed_rtf
import olefile

from intranet_crawler.extract.mail.mime import read_message
from intranet_crawler.extract.office.binary import charset_of_code_page
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.text.decode import decode

# The numbers of properties, from MS-OXPROPS.
_HEADERS = {"Subject": 0x0037, "From": 0x0C1A, "To": 0x0E04, "Cc": 0x0E03}
_SENT, _DELIVERED = 0x0039, 0x0E06
_TEXT, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_MESSAGE_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD, 0x3FDE
_CONTENT, _LONG_NAME, _SHORT_NAME, _DISPLAY_NAME = 0x3701, 0x3707, 0x3704, 0x3001
_MIME_TYPE = 0x370E
_ATTACHED_MAIL = "__substg1.0_3701000D"
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)


def read_outlook(source: Source) -> Reading:
    with olefile.OleFileIO(io.BytesIO(source.body)) as storage:
        return read_message(_Item(storage, []).as_mime(), source, "msg")


class _Item:
    """The properties in one folder of the file: a mail's, or an attachment's."""

    def __init__(self, storage: olefile.OleFileIO, path: list[str], charset: str = "") -> None:
        self._storage = storage
        self._path = path
        self._charset = charset

    def as_mime(self) -> Message:
        numbers = self._numbers()
        code_page = (numbers.get(_MESSAGE_CODE_PAGE) or numbers.get(_INTERNET_CODE_PAGE, 1252)) & 0xFFFF
        # The code page is often that of the machine which saved it, so the text has a say.
        sample = self._stream(_HEADERS["Subject"], "001E") + self._stream(_TEXT, "001E")
        self._charset = decode(sample, f"text/plain; charset={charset_of_code_page(code_page)}").charset

        message = MIMEMultipart()
        for name, number in _HEADERS.items():
            message[name] = Header(" ".join(self._text(number).split()), "utf-8").encode()
        with suppress(OverflowError):
            ticks = numbers.get(_SENT) or numbers.get(_DELIVERED, 0)
            message["Date"] = format_datetime(_EPOCH + timedelta(microseconds=ticks // 10))
        message.attach(self._body())
        for path in self._storage.listdir(streams=False, storages=True):
            if path[:-1] == self._path and path[-1].startswith("__attach_"):
                message.attach(_Item(self._storage, path, self._charset).as_attachment())
        return message

    def as_attachment(self) -> Message:
        if self._storage.exists([*self._path, _ATTACHED_MAIL, "__properties_version1.0"]):
            part = MIMEApplication(bytes(_Item(self._storage, [*self._path, _ATTACHED_MAIL]).as_mime()))
            part.set_type("message/rfc822")
        else:
            part = MIMEApplication(self._stream(_CONTENT, "0102"))
        name = self._text(_LONG_NAME) or self._text(_SHORT_NAME) or self._text(_DISPLAY_NAME)
        if not name and self._text(_MIME_TYPE).endswith(("/signed", "pkcs7-mime")):  # MS-OXOSMIME, 2.1.3
            name = "smime.p7m"
        part.add_header("Content-Disposition", "attachment", filename=("utf-8", "", name))
        return part

    def _body(self) -> Message:
        """Outlook writes out the links in the plain text, so that one serves where there is one."""
        if (text := self._text(_TEXT)).strip():
            return MIMEText(text, "plain", "utf-8")
        if html := self._text(_HTML) or decode(self._stream(_HTML, "0102"), markup=True).text:
            return MIMEText(html, "html", "utf-8")
        rtf = b""
        with suppress(Exception):  # the library has no errors of its own
            rtf = compressed_rtf.decompress(self._stream(_RTF, "0102"))
        part = MIMEApplication(rtf)
        part.set_type("text/rtf")
        return part

    def _numbers(self) -> dict[int, int]:
        """MS-OXMSG, 2.4: a header, which is shorter in an attached mail, and then 16 bytes for each property."""
        table = self._read("__properties_version1.0")[24 if self._path else 32 :]
        return dict(struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16]))

    def _text(self, number: int) -> str:
        wide = self._stream(number, "001F").decode("utf-16le", "replace")
        narrow = decode(self._stream(number, "001E"), f"text/plain; charset={self._charset}").text
        return (wide or narrow).replace("\0", "")

    def _stream(self, number: int, kind: str) -> bytes:
        content = self._read(f"__substg1.0_{number:04X}{kind}")
        return content.rstrip(b"\0") if kind == "001E" else content

    def _read(self, name: str) -> bytes:
        path = [*self._path, name]
        return bytes(self._storage.openstream(path).read()) if self._storage.exists(path) else b""
