"""The labels of the numbered paragraphs that anydoc counts, in doc files.

It writes digits for any format but Latin letters and Roman numerals. So a list in another format is made to start
from a large number whose first digits stand for the format, and the label is put right afterwards.
"""

import re

import anydoc

from intranet_crawler.extract.office.numerals import numeral

_MARKED_NUMBER = re.compile(r"(?<!\d)(\d\d?)777(\d{4})(?!\d)")  # the format's code, a mark, and the number
# By their codes in MS-OSHARED, 2.2.1.3, which Word 2003's XML has too.
FORMS_BY_CODE = {
    **dict(enumerate(("decimal", "upperRoman", "lowerRoman", "upperLetter", "lowerLetter", "ordinal"))),
    6: "cardinalText",
    7: "ordinalText",
    10: "ideographDigital",
    11: "japaneseCounting",
    17: "japaneseDigitalTenThousand",
    18: "decimalEnclosedCircle",
    20: "aiueoFullWidth",
    21: "irohaFullWidth",
    22: "decimalZero",
    23: "bullet",
    24: "ganada",
    28: "decimalEnclosedCircleChinese",
    30: "ideographTraditional",
    31: "ideographZodiac",
    33: "taiwaneseCounting",
    34: "ideographLegalTraditional",
    35: "taiwaneseCountingThousand",
    36: "taiwaneseDigital",
    37: "chineseCounting",
    38: "chineseLegalSimplified",
    39: "chineseCountingThousand",
    58: "russianLower",
    59: "russianUpper",
    255: "none",
}
_KNOWN_TO_ANYDOC = (0, 1, 2, 3, 4, 23, 255)
_MARKERS = dict(zip(("decimal", "upper_roman", "lower_roman", "upper_alpha", "lower_alpha"), range(5), strict=True))


def marked_start(start: int, code: int) -> int:
    is_marked = code in FORMS_BY_CODE and code not in _KNOWN_TO_ANYDOC and start < 1000
    return int(f"{code}777{start:04}") if is_marked else start


def label_of(listing: anydoc.List, place: int, item: anydoc.ListItem) -> str:
    if listing.marker == "bullet":
        return ""
    label = item.marker_label or numeral(listing.start + place, FORMS_BY_CODE[_MARKERS[listing.marker]]) + "."
    return unmarked(label)


def unmarked(label: str) -> str:
    """Below 第一章 comes 1.1: in a label of several numbers, all are in digits."""
    is_alone = len(re.findall(r"\d+", label)) == 1

    def written(found: re.Match[str]) -> str:
        code, number = map(int, found.groups())
        if code in _KNOWN_TO_ANYDOC or code not in FORMS_BY_CODE:
            return found[0]
        return numeral(number, FORMS_BY_CODE[code] if is_alone else "decimal")

    return _MARKED_NUMBER.sub(written, label)
