"""Aligned columns for people."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from intranet_crawler.text.wording import harmless, shorten, width

Row = Mapping[str, Any]

_MEASURED_ROWS = 1000  # enough to choose the widths; the rest streams
_WIDEST_PADDING = 70  # one very long URL sticks out instead of stretching every row


@dataclass(frozen=True)
class Column:
    field: str
    limit: int | None = None  # cells after which prose is cut; a URL is never cut, so that it can be copied
    show: Callable[[Any], str] | None = None
    heading: str | None = None
    of_row: Callable[[Row], str] | None = None  # for a cell that takes more than its field
    is_optional: bool = False  # left out where it would be blank

    def cell(self, row: Row) -> str:
        value = self.of_row(row) if self.of_row else row.get(self.field)
        text = harmless(self.show(value) if self.show and value is not None else _in_words(value))
        return shorten(text, self.limit) if self.limit else text


def table_lines(rows: Iterable[Row], columns: Sequence[Column]) -> Iterator[str]:
    """Nothing, not even headings, for no rows."""
    rows = iter(rows)
    first = list(islice(rows, _MEASURED_ROWS))
    if not first:
        return
    columns = [each for each in columns if not each.is_optional or any(row.get(each.field) for row in first)]
    headings = [(column.heading or column.field.replace("_", " ")).upper() for column in columns]
    measured = [headings, *([column.cell(row) for column in columns] for row in first)]
    widths = [min(max(map(width, cells)), _WIDEST_PADDING) for cells in zip(*measured, strict=True)]
    numeric = [any(type(row.get(column.field)) in (int, float) for row in first) for column in columns]
    for cells in chain(measured, ([column.cell(row) for column in columns] for row in rows)):
        yield "  ".join(map(_pad, cells, widths, numeric)).rstrip()


def _pad(text: str, cells: int, to_the_right: bool) -> str:
    padding = " " * (cells - width(text))
    return padding + text if to_the_right else text + padding


def _in_words(value: object) -> str:
    match value:
        case None | False:
            return ""
        case True:
            return "yes"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.2f}"
        case list() | tuple():
            return ", ".join(map(str, value))
    return str(value)
