"""The headed sections of a page, and the anchors that lead to them."""

from collections.abc import Iterable
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from intranet_crawler.documents.positions import Part, Position

_ANCHOR_CHARS = 500
_ANCHOR_REACH = 6  # nodes before a heading


class Heading(NamedTuple):
    lines: list[str]
    anchor: str


def anchors_of(headings: list[LexborNode]) -> list[str]:
    """An id that a page repeats leads only to the first heading that has it."""
    anchors = []
    seen = set()
    for heading in headings:
        anchor = heading.id or _anchor_inside(heading) or _anchor_before(heading)
        anchors.append("" if anchor in seen or len(anchor) > _ANCHOR_CHARS else anchor)
        seen.add(anchor)
    return anchors


def sections_of(pieces: Iterable[tuple[Heading | None, int, bool]]) -> list[Position]:
    """Each piece of the text comes with the heading that opens it, its length, and whether it is main text."""
    sections = []
    current = None
    start = end = offset = 0
    for heading, length, is_main in (*pieces, (Heading([], ""), 0, True)):
        if heading and is_main:
            if current and current.lines and end > start:
                name = " ".join(current.lines).rstrip("¶ ")  # the sign of a link to the heading
                sections.append(Position(Part.SECTION, start, end, 0, name, current.anchor))
            current, start = heading, offset
        if length:
            if is_main:
                end = offset + length
            offset += length + 1
    return sections


def _anchor_inside(heading: LexborNode) -> str:
    for node in heading.iter():
        if anchor := _anchor_of(node):
            return anchor
    return ""


def _anchor_before(heading: LexborNode) -> str:
    """That of an element which the heading opens, or of an empty one just before it."""
    node = heading
    for _ in range(_ANCHOR_REACH):
        before = node.prev
        if before is not None and (before.first_child is not None or (before.text_content or "").strip()):
            break
        nearest = before or node.parent
        if nearest is None or nearest.tag == "body":
            break
        if anchor := _anchor_of(nearest):
            return anchor
        node = nearest
    return ""


def _anchor_of(node: LexborNode) -> str:
    if not node.is_element_node:
        return ""
    name = node.attributes.get("name") if node.tag == "a" else None
    return node.id or name or ""
