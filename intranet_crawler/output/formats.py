"""Rows for programs and spreadsheets."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import TextIO

import msgspec

from intranet_crawler.output.table import Row
from intranet_crawler.text.wording import harmless

_EXCEL_CELL = 32_767  # UTF-16 units; Excel spills a longer cell into the rows below, where it could start a formula
_MEASURED_ROWS = 200
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
# Where Excel's list separator is a semicolon, it starts a new cell at each one, whatever the quotes say.
_FORMULA_AFTER_SEMICOLON = re.compile(r';(?=[\s"]*[=+\-@])')
# JSON may hold these as they are, but terminals obey some, and some line readers split at others.
_BETTER_ESCAPED = re.compile(r"[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_encoder = msgspec.json.Encoder(enc_hook=str)


def as_json(value: object) -> str:
    try:
        text = _encoder.encode(value).decode()
    except UnicodeEncodeError:  # a file name or an argument that is not UTF-8
        return json.dumps(value, default=str)
    if text.isascii() and "\x7f" not in text:
        return text
    return _BETTER_ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def write_json_lines(rows: Iterable[Row], file: TextIO) -> None:
    for row in rows:
        file.write(as_json(row) + "\n")


def write_json_array(rows: Iterable[Row], file: TextIO) -> None:
    file.write("[")
    for number, row in enumerate(rows):
        file.write((",\n" if number else "\n") + as_json(row))
    file.write("\n]\n")


def write_csv(rows: Iterable[Row], file: TextIO, fields: Sequence[str] = ()) -> None:
    """The columns are `fields`, then whatever else the first rows hold."""
    rows = iter(rows)
    first = list(islice(rows, _MEASURED_ROWS))
    names = list(dict.fromkeys(chain(fields, *first)))
    file.write("\ufeff")  # without it, Excel reads UTF-8 as the local code page
    writer = csv.writer(file)
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in chain(first, rows))


def without_formulas(text: str) -> str:
    """Text that a spreadsheet shows and does not compute."""
    return _FORMULA_AFTER_SEMICOLON.sub(";'", "'" + text if _FORMULA.match(text) else text)


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    text = harmless(value[:_EXCEL_CELL] if isinstance(value, str) else as_json(value))
    return without_formulas(text).encode("utf-16-le")[: 2 * _EXCEL_CELL].decode("utf-16-le", "ignore")
