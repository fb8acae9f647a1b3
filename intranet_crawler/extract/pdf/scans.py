"""Pages that are pictures of text."""

import math
import subprocess
import time
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from intranet_crawler.extract import formats
from intranet_crawler.extract.ocr import recognise
from intranet_crawler.extract.reading import Reading, Source

_DPI = 300
_MOST_PIXELS = 36_000_000  # an A2 sheet; a larger one is drawn more coarsely
_POINTS_AN_INCH = 72
_LONGEST_STAMP = 40  # characters: a scanner may add its name or a page number
_OUTLINES = 100  # so many shapes and no text may be letters turned into curves


class Scans:
    """Those of one file."""

    def __init__(self, source: Source) -> None:
        self._languages = source.ocr
        self._deadline = source.deadline
        self._met = 0
        self._late = 0
        self._error = ""

    def text_of(self, page: pypdfium2.PdfPage, own_text: str) -> str:
        """What OCR reads, if it is on and the page is a scan."""
        if not _is_scan(page, own_text.strip()):
            return ""
        self._met += 1
        if not self._languages:
            return ""
        seconds = self._deadline - time.monotonic() if self._deadline else None
        if seconds is not None and seconds <= 0:
            self._late += 1
            return ""
        picture, dpi = _picture_of(page)
        try:
            return recognise(picture, self._languages, dpi=dpi, seconds=seconds)
        except subprocess.TimeoutExpired:
            self._late += 1
        except (subprocess.CalledProcessError, OSError) as error:
            self._error = str(error)
        return ""

    def report(self, reading: Reading) -> None:
        if not self._met:
            return
        # After an error it is tried again on the next pass. After the time limit it would only be as slow again.
        reading.reader = formats.ocr_label("" if self._error else self._languages)
        if not self._languages:
            reading.remark = f"Scanned pages, with no text: {self._met:,}. INTRANET_OCR has them read."
        elif self._error:
            reading.remark = f"OCR failed: {self._error}"
        elif self._late:
            reading.remark = f"Scanned pages left unread: {self._late:,}. INTRANET_OCR_TIMEOUT sets the time for OCR."
        elif not reading.text:
            reading.remark = f"OCR in {self._languages} found no text in its pictures."


def _is_scan(page: pypdfium2.PdfPage, text: str) -> bool:
    if len(text) > _LONGEST_STAMP:
        return False
    pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
    if not text:
        return next(pictures, None) is not None or raw.FPDFPage_CountObjects(page) >= _OUTLINES
    areas = ((right - left) * (top - bottom) for left, bottom, right, top in (each.get_bounds() for each in pictures))
    return bool(sum(areas) > 0.8 * math.prod(page.get_size()))


def _picture_of(page: pypdfium2.PdfPage) -> tuple[bytes, int]:
    """As a PGM file, with its resolution."""
    scale = min(_DPI / _POINTS_AN_INCH, math.sqrt(_MOST_PIXELS / max(math.prod(page.get_size()), 1)))
    with closing(page.render(scale, grayscale=True, force_bitmap_format=raw.FPDFBitmap_Gray)) as bitmap:
        header = f"P5 {bitmap.stride} {bitmap.height} 255\n".encode()
        return header + bytes(bitmap.buffer), max(round(scale * _POINTS_AN_INCH), 70)
