"""Pages that are pictures of text, or whose fonts do not say what their characters are."""

import math
import re
import subprocess
import time
from contextlib import closing
from itertools import islice

import pypdfium2
from pypdfium2 import raw

from intranet_crawler.extract import formats
from intranet_crawler.extract.ocr import POINTS_AN_INCH, recognise
from intranet_crawler.extract.pdf.characters import Characters
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.titles import SizedLine

_DPI = 300
_MOST_PIXELS = 36_000_000  # an A2 sheet; a larger one is drawn more coarsely
_LONGEST_STAMP = 40  # characters: a scanner may add its name or a page number
_OUTLINES = 100  # so many shapes and no text may be letters turned into curves
_IN_NO_SCRIPT = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\ufffe\udb80-\udbff]")
# Signs, and the letters of Latin-1: every text has some, and no language is written mostly in them. A rule repeats one.
_SELDOM = re.compile(r"([!-&(-+;-@\[-^`{-~\xa1-\xff\u2190-\u24ff\u25a0-\u27ff])(?!\1)")
_WORD = re.compile(r"(?<!\S)\W?(?=[A-Za-z]*[aeiouyAEIOUY])(?:[A-Z]?[a-z]{2,}|[A-Z]{3,})\W?(?!\S)")
_FEWEST_GLYPHS = 6
_FEWEST_SIGNS = 10
_OPENING_CHARS = 500
_SAMPLES = 8
_SAMPLE_CHARS = 100
_SURE_WORDS = 15


class Scans:
    """Those of one file."""

    def __init__(self, source: Source) -> None:
        self._languages = source.ocr
        self._deadline = source.deadline
        self._met = 0
        self._garbled = 0
        self._late = 0
        self._error = ""

    def lines_of(self, page: pypdfium2.PdfPage, own_text: str, *, is_garbled: bool) -> list[SizedLine]:
        """What OCR reads, if it is on and the page is a scan."""
        if not (is_garbled or _is_scan(page, own_text.strip())):
            return []
        self._met += 1
        self._garbled += is_garbled
        if not self._languages:
            return []
        seconds = self._deadline - time.monotonic() if self._deadline else None
        if seconds is not None and seconds <= 0:
            self._late += 1
            return []
        picture, dpi = _picture_of(page)
        try:
            return recognise(picture, self._languages, dpi=dpi, seconds=seconds)
        except subprocess.TimeoutExpired:
            self._late += 1
        except (subprocess.CalledProcessError, OSError) as error:
            self._error = str(error)
        return []

    def report(self, reading: Reading) -> None:
        if not self._met:
            return
        # After an error it is tried again on the next pass. After the time limit it would only be as slow again.
        reading.reader = formats.ocr_label("" if self._error else self._languages)
        if not self._languages and self._garbled:
            reading.add_remark(f"Pages whose text cannot be copied out: {self._met:,}. INTRANET_OCR has them read.")
        elif not self._languages:
            reading.add_remark(f"Scanned pages, with no text: {self._met:,}. INTRANET_OCR has them read.")
        elif self._error:
            reading.add_remark(f"OCR failed: {self._error}")
        elif self._late:
            reading.add_remark(
                f"Scanned pages left unread: {self._late:,}. INTRANET_OCR_TIMEOUT sets the time for OCR."
            )
        elif not reading.text:
            reading.add_remark(f"OCR in {self._languages} found no text in its pictures.")


def is_implausible(text: str) -> bool:
    """Most of its characters are in no script, or are ones that a text has few of."""
    printed = _printed(text)
    odd = _IN_NO_SCRIPT.findall(text)
    is_ornament = len(set(odd)) < _FEWEST_GLYPHS  # such as the dots in a table of contents
    if len(odd) > printed * (0.95 if is_ornament else 0.5) and printed > _FEWEST_GLYPHS:
        return True
    return _is_mostly_signs(text[:_OPENING_CHARS]) and _is_mostly_signs(text)


def _is_mostly_signs(text: str) -> bool:
    signs = _SELDOM.findall(text)
    return len(signs) > 0.4 * _printed(text) and len(set(signs)) >= _FEWEST_SIGNS


def _printed(text: str) -> int:
    return len(text) - text.count(" ") - 2 * text.count("\n")


def is_garbled(characters: Characters) -> bool:
    """Its characters are implausible, or are a font's own codes that spell no words."""
    text = characters.text
    if is_implausible(text):
        return True
    samples = range(0, len(text), len(text) // _SAMPLES + 1)
    if 2 * sum(map(characters.is_unmapped, samples)) <= len(samples):
        return False
    # The codes of many fonts are those of ASCII. A page of figures is no worse for having few words.
    sample = text[:: len(text) // _SAMPLE_CHARS + 1]
    letters = sum(map(str.isalpha, sample)) / len(sample)
    words = islice(_WORD.finditer(text), _SURE_WORDS)
    return letters > 1 / 4 and len(list(words)) < min(_SURE_WORDS, letters * len(text) / 25)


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
    scale = min(_DPI / POINTS_AN_INCH, math.sqrt(_MOST_PIXELS / max(math.prod(page.get_size()), 1)))
    with closing(page.render(scale, grayscale=True, force_bitmap_format=raw.FPDFBitmap_Gray)) as bitmap:
        header = f"P5 {bitmap.stride} {bitmap.height} 255\n".encode()
        return header + bytes(bitmap.buffer), max(round(scale * POINTS_AN_INCH), 70)
