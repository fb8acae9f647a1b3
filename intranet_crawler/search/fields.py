"""A page's text, parted into the fields that weigh differently."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote, urlsplit


class Fields(NamedTuple):
    headings: str
    main: str
    rest: str  # menus and footers


def fields_of(text: str, main_text: str, headings: Sequence[str]) -> Fields:
    """Every word comes from `text`, so what a user's pipeline struck from that cannot be found."""
    main, rest = part_text(text, main_text)
    return Fields("\n".join(_still_in(text, headings)), main, rest)


def file_name(url: str) -> str:
    """Empty where the URL ends in no name with an ending. A member of an archive has its own."""
    parts = urlsplit(url)
    name = unquote(parts.fragment or parts.path).rpartition("/")[2]
    return name if "." in name else ""


def part_text(text: str, main_text: str) -> tuple[str, str]:
    """The main content, and the rest."""
    if not main_text or main_text == text:
        return text, ""
    before, found, after = text.partition(main_text)
    if found and before[-1:] in "\n" and after[:1] in "\n":
        return main_text, before + after
    main_lines = set(main_text.split("\n"))
    lines = text.split("\n")
    return "\n".join(filter(main_lines.__contains__, lines)), "\n".join(x for x in lines if x not in main_lines)


def _still_in(text: str, headings: Sequence[str]) -> list[str]:
    kept, position = [], 0
    for heading in headings:
        # Headings come in the text's order, so one pass over it finds them all.
        found = text.find(heading, position)
        if found >= 0:
            kept.append(heading)
            position = found
    return kept
