"""The text of a parsed page as a reader sees it, and the part of it that is not menus or footers."""

import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from intranet_crawler.documents.positions import Position
from intranet_crawler.extract.html.elements import Elements, ancestors
from intranet_crawler.extract.html.main_text import Region, Stretch, main_text
from intranet_crawler.extract.html.regions import Kind, kind_of, skip_links
from intranet_crawler.extract.html.sections import Heading, anchors_of, sections_of
from intranet_crawler.extract.html.visibility import hidden_elements, needless_substitutes
from intranet_crawler.extract.limits import MAX_HEADINGS, MAX_SECTIONS
from intranet_crawler.extract.text import marked_lines, short_line

# Marks are put into the tree as text, and the whole text is then taken in one call.
# The parser lets no NUL through and no page knows the token, so a page cannot forge one.
_BREAK = "\0"
_TOKEN = secrets.token_hex(6)
_MARK = "\0" + _TOKEN
_END, _SWITCH_OFF, _SWITCH_ON, _HEADING = "end", "off", "on", "h"
# Comments that keep a stretch out of the index of a Google Search Appliance, of Yandex, or of ht://Dig.
_SWITCH = re.compile(r"<!--\s*(?:(googleoff:\s*(?:all|index|snippet)|(?:htdig_)?noindex)|googleon:|/\w*noindex)", re.I)

_Piece = tuple[str, str, Region]  # a mark's name, the lines up to the next mark, and where they stand


@dataclass
class PageText:
    text: str = ""
    main_text: str = ""
    headings: list[str] = field(default_factory=list)
    sections: list[Position] = field(default_factory=list)
    _regions: dict[str, Region] = field(default_factory=dict)  # by their element

    def is_main(self, node: LexborNode) -> bool:
        """Whether an element is shown, and in no menu or banner."""
        around = list(ancestors(node))
        if len(around) < 2 or around[-2].tag != "html":  # it was pruned
            return False
        region = next(filter(None, (self._regions.get(str(parent.mem_id)) for parent in around)), None)
        if region is None:
            return True
        return not region.is_dropped and (region.in_main or region.in_article or not region.in_banner)


def lay_out(body: LexborNode, elements: Elements, labels: Iterable[str]) -> PageText:
    """Marks up and prunes the tree, so whatever else is wanted from it is taken first. `labels` are of its links."""
    hidden = hidden_elements(elements)
    _mark_switches(body, elements)
    for node in elements.unseen + hidden:
        node.decompose(recursive=False)
    for node in needless_substitutes(elements, body):
        node.decompose(recursive=False)
    anchors = anchors_of(elements.headings[:MAX_SECTIONS])
    kinds = _insert_marks(elements)
    _keep_line_breaks(elements.preformatted)

    headings = _mark_headings(elements.headings, anchors)
    heading_lines = [heading.lines for heading in islice(headings.values(), MAX_HEADINGS) if heading.lines]
    pieces, stretches, regions = _split(marked_lines(body.text()), kinds)
    text = "\n".join(lines for _, lines, _ in pieces if lines)
    all_heading_lines = {line for lines in heading_lines for line in lines}
    main = main_text(stretches, list(regions.values()), all_heading_lines, labels) or text
    sections = sections_of((headings.get(name), len(lines), not region.is_dropped) for name, lines, region in pieces)
    return PageText(text, main, _headings_in(main, heading_lines), sections, regions)


def _keep_line_breaks(preformatted: list[LexborNode]) -> None:
    last_holds_blocks = False
    for node in preformatted:
        if last_holds_blocks and any(parent.tag in ("pre", "listing") for parent in ancestors(node)):
            continue  # its text went with that of the outer one
        text = node.text()
        last_holds_blocks = "\0" in text
        node.insert_before(text.replace("\n", "\0"))
        node.decompose(recursive=False)


def _mark_headings(nodes: list[LexborNode], anchors: list[str]) -> dict[str, Heading]:
    """Returns them by the name that their mark has."""
    found = [Heading(_lines_of(node), anchor) for node, anchor in zip(nodes, anchors, strict=False)]
    found.append(Heading([], ""))  # the first heading past the limit ends the last section
    headings: dict[str, Heading] = {}
    for node, heading in zip(nodes, found, strict=False):
        if heading.lines or heading is found[-1]:
            name = f"{_HEADING}{len(headings)}"
            headings[name] = heading
            node.insert_before(f"{_MARK}{name}\0")
    return headings


def _headings_in(text: str, heading_lines: list[list[str]]) -> list[str]:
    padded = f"\n{text}\n"
    headings = []
    position = 0
    for lines in heading_lines:
        # They come in order, so each search goes on from the last.
        line = f"\n{lines[0]}\n"
        found = padded.find(line, position)
        if found >= 0 or padded.find(line, 0, position + len(line)) >= 0:
            headings.append(" ".join(lines))
            position = max(found, position)
    return headings


def _insert_marks(elements: Elements) -> dict[str, Kind]:
    """Returns the kind of each region, by the name that its mark has."""
    kinds: dict[str, Kind] = {}

    def mark_region(node: LexborNode, kind: Kind) -> None:
        name = str(node.mem_id)
        kinds[name] = kind
        node.insert_before(f"{_MARK}{name}\0")
        node.insert_after(f"{_MARK}{_END}\0")

    blocks = elements.blocks + elements.buttons + elements.headings + elements.preformatted
    for node in elements.containers + elements.forms + elements.menus:
        if kind := kind_of(node.tag, node.attributes):
            mark_region(node, kind)
        else:
            blocks.append(node)
    # Binding one of these overloaded methods to a node costs half as much as the call.
    for node in blocks + elements.breaks + elements.cells:
        LexborNode.insert_before(node, _BREAK)
    for node in blocks:
        LexborNode.insert_after(node, _BREAK)
    for node in elements.cells:
        attributes = node.attributes
        if attributes and (kind := kind_of("td", attributes)):
            mark_region(node, kind)
    for node in elements.headings:
        if node.tag == "h1":
            mark_region(node, Kind.TITLE)
    for node in skip_links(elements.anchors):
        mark_region(node, Kind.MENU)
    return kinds


def _mark_switches(body: LexborNode, elements: Elements) -> None:
    start = body.first_child
    if start is None:
        return
    document = elements.root.parent
    before_root = takewhile(lambda node: node.tag != "html", document.iter() if document else ())
    for node in (*before_root, *elements.comments):
        if switch := _SWITCH.match(node.html or ""):
            # The parser leaves a comment that opens the page outside its body.
            is_early = node.parent is not None and node.parent.tag in ("head", "-document")
            place = start if is_early else node
            place.insert_before(f"{_MARK}{_SWITCH_OFF if switch[1] else _SWITCH_ON}\0")


def _lines_of(heading: LexborNode) -> list[str]:
    parts = heading.text().partition(_MARK)[0].split("\0", 8)[:8]
    return [line for part in parts if (line := short_line(part))]


def _split(marked: str, kinds: dict[str, Kind]) -> tuple[list[_Piece], list[Stretch], dict[str, Region]]:
    """What follows each mark, the stretches of that which are to be indexed, and the regions in their order."""
    region = Region(None)
    regions = {"": region}
    pieces = []
    stretches = []
    is_switched_off = False
    for part in f"\n{marked}".split(_TOKEN):
        name, _, rest = part.partition("\n")
        if name == _END:
            region = region.parent or region
        elif name in kinds:
            region = regions[name] = Region(kinds[name], region)
        elif name in (_SWITCH_OFF, _SWITCH_ON):
            is_switched_off = name == _SWITCH_OFF
        lines = rest.removesuffix("\n")
        pieces.append((name, lines, region))
        if lines and not is_switched_off:
            stretches.append(Stretch(lines, region))
    return pieces, stretches, regions
