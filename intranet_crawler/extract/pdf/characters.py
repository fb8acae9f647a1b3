"""The characters of one page, with what PDFium knows of each."""

import ctypes
import math
import re
import struct
from collections.abc import Iterable
from itertools import repeat
from statistics import mode
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

Edges = tuple[float, float, float, float]  # a Box, where making one would cost too much
_EDGES = struct.Struct("4f")
_LETTER = re.compile(r"\w")
_SAMPLES = 5
_COSINE_AND_SINE = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}


def _unchecked(function: Any, result: Any = ctypes.c_int) -> Any:
    """Checking the arguments is over half the cost of a call, and these are called for every word."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(result))


_get_box = _unchecked(raw.FPDFText_GetLooseCharBox)
_get_origin = _unchecked(raw.FPDFText_GetCharOrigin)
_get_matrix = _unchecked(raw.FPDFText_GetMatrix)
_get_size = _unchecked(raw.FPDFText_GetFontSize, ctypes.c_double)
_get_code = _unchecked(raw.FPDFText_GetUnicode)


def _turned_back(x: float, y: float, degrees: int) -> tuple[float, float]:
    cosine, sine = _COSINE_AND_SINE[degrees]
    return x * cosine + y * sine, y * cosine - x * sine


class Box(NamedTuple):
    """In points, with y growing upwards as most of the page's text stands."""

    left: float
    top: float
    right: float
    bottom: float


class Characters:
    """Each is known by its index in `text`. `edits` says what some of them are to be read as."""

    def __init__(self, page: pypdfium2.PdfTextPage) -> None:
        self._handle = page.raw
        self._rectangle = raw.FS_RECTF()
        self._pointer = ctypes.byref(self._rectangle)
        self._x, self._y, self._transform = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
        self.edits: dict[int, str] = {}
        self._cells: list[str] = []
        count = page.count_chars()
        self.text: str = page.get_text_range()
        # PDFium may have left out control characters, or Python have paired surrogates.
        self._is_spelt_out = len(self.text) != count
        if self._is_spelt_out:
            self.text = "".join(map(chr, map(_get_code, repeat(self._handle), range(count))))
        self._turn = self._usual_turn()

    def edited(self, start: int = 0, end: int | None = None) -> str:
        """Not to be called before the last edit is made."""
        if self.edits and not self._cells:
            self._cells = list(self.text)
            for index, replacement in self.edits.items():
                self._cells[index] = replacement
        text = "".join(self._cells[start:end]) if self._cells else self.text[start:end]
        return text.encode("utf-16le", "surrogatepass").decode("utf-16le", "ignore") if self._is_spelt_out else text

    def boxes(self, indexes: Iterable[int]) -> list[Edges]:
        """Each is as high as its font, and as wide as its character's advance or its ink."""
        handle, pointer, rectangle, unpack = self._handle, self._pointer, self._rectangle, _EDGES.unpack_from
        boxes = [unpack(rectangle) if _get_box(handle, index, pointer) else (0, 0, 0, 0) for index in indexes]
        return list(map(self._upright, boxes)) if self._turn else boxes

    def box(self, index: int) -> Box:
        return Box(*self.boxes([index])[0])

    def ink(self, index: int) -> Box:
        left, right, bottom, top = (ctypes.c_double() for _ in range(4))
        raw.FPDFText_GetCharBox(self._handle, index, left, right, bottom, top)
        return Box(*self._upright((left.value, top.value, right.value, bottom.value)))

    def origin(self, index: int) -> tuple[float, float]:
        _get_origin(self._handle, index, ctypes.byref(self._x), ctypes.byref(self._y))
        return _turned_back(self._x.value, self._y.value, self._turn)

    def size(self, index: int) -> float:
        """Of its type as it is shown, in points."""
        matrix = self._matrix(index)
        return abs(float(_get_size(self._handle, index))) * math.hypot(matrix.c, matrix.d)

    def angle(self, index: int) -> int:
        """Of its baseline, in degrees."""
        return (self._drawn_angle(index) - self._turn) % 360

    def index_at(self, x: float, y: float) -> int:
        """Of the character whose ink is there. Below zero if there is none."""
        return int(raw.FPDFText_GetCharIndexAtPos(self._handle, *_turned_back(x, y, -self._turn % 360), 1, 1))

    def font_name(self, index: int) -> bytes:
        """A font of bitmaps has none."""
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._handle, index, name, len(name), None)
        return name.value

    def width_in_font_of(self, index: int, letter: str) -> float:
        """In ems. Zero if the font lacks the letter."""
        width = ctypes.c_float()
        raw.FPDFFont_GetGlyphWidth(self._font(index), ord(letter), 1, width)
        return width.value

    def has_own_font(self, index: int) -> bool:
        """The file carries it. Any other is shown in a substitute."""
        return bool(raw.FPDFFont_GetIsEmbedded(self._font(index)))

    def is_inferred(self, index: int) -> bool:
        """A space or a line break that PDFium has put in for a gap."""
        return bool(raw.FPDFText_IsGenerated(self._handle, index) == 1)

    def is_unmapped(self, index: int) -> bool:
        """Its font does not say what character it is, so `text` has the font's own code for it."""
        return bool(raw.FPDFText_HasUnicodeMapError(self._handle, index) == 1)

    def is_hyphen(self, index: int) -> bool:
        """One at a line's end, after which PDFium puts no line break."""
        return bool(raw.FPDFText_IsHyphen(self._handle, index) == 1)

    def _usual_turn(self) -> int:
        """Many programs draw a landscape page sideways."""
        starts = range(0, len(self.text), len(self.text) // _SAMPLES + 1)
        letters = filter(None, (_LETTER.search(self.text, start) for start in starts))
        usual = mode([self._drawn_angle(letter.start()) for letter in letters] or [0])
        return usual if usual in _COSINE_AND_SINE else 0

    def _drawn_angle(self, index: int) -> int:
        matrix = self._matrix(index)
        return round(math.degrees(math.atan2(matrix.b, matrix.a))) % 360

    def _upright(self, edges: Edges) -> Edges:
        x, y = _turned_back(*edges[:2], self._turn)
        other_x, other_y = _turned_back(*edges[2:], self._turn)
        return min(x, other_x), max(y, other_y), max(x, other_x), min(y, other_y)

    def _font(self, index: int) -> object:
        return raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(self._handle, index))

    def _matrix(self, index: int) -> raw.FS_MATRIX:
        _get_matrix(self._handle, index, ctypes.byref(self._transform))
        return self._transform
