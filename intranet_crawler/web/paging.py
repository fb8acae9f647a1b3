"""Which part of a long list a page shows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

_NEIGHBOURS = 2
_MOST_DIGITS = 9


def whole_number(parameters: Mapping[str, str], name: str, default: int) -> int:
    """An address that someone has edited by hand still gives a page."""
    text = parameters.get(name, "")
    if not _is_whole_number(text):
        return default
    return int(text) if len(text) <= _MOST_DIGITS else 10**_MOST_DIGITS


def mistake_in_numbers(parameters: Mapping[str, str], *names: str) -> str | None:
    """For programs, which would take the default's answer for the part that they asked for."""
    for name in names:
        if parameters.get(name) and not _is_whole_number(parameters[name]):
            return f"{name} takes a whole number, 0 or more"
    return None


def _is_whole_number(text: str) -> bool:
    return text.isascii() and text.isdigit()


@dataclass(frozen=True)
class Paging:
    wanted: int
    size: int
    total: int

    @property
    def last(self) -> int:
        return max(1, -(-self.total // self.size))

    @property
    def number(self) -> int:
        return min(max(self.wanted, 1), self.last)

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    def part_of(self, rows: list[T]) -> list[T]:
        return rows[self.offset : self.offset + self.size]

    @property
    def nearby(self) -> range:
        first = max(1, min(self.number - _NEIGHBOURS, self.last - 2 * _NEIGHBOURS))
        return range(first, min(first + 2 * _NEIGHBOURS, self.last) + 1)
