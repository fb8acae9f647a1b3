"""The numbers before the paragraphs of an OpenDocument text, written out as text (ODF 1.3, part 3, 5.3 and 16.32).

anydoc knows few of the formats, and miscounts a list that goes on at a lower level after a paragraph or a table.
"""

from itertools import takewhile

from intranet_crawler.extract.office.inheritance import lineage
from intranet_crawler.extract.office.numbering import LABEL_CHARS, LEVELS, Level, next_label, number_or
from intranet_crawler.extract.office.numerals import form_starting_with
from intranet_crawler.extract.xml_tree import Element, all_text, attribute, find_all, name_of, remove

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_NUMBERED_LEVELS = ("list-level-style-number", "outline-level-style")
_LIST_PARTS = ("list", "list-item", "list-header")


def write_numbers(content: Element, styles: Element) -> None:
    """Takes the numbered levels out of both parts, so that nothing is numbered twice."""
    numbers = _Numbers(content, styles)
    for paragraph in list(find_all(content, "p", "h")):
        label = numbers.next_label(paragraph)
        if label and all_text(paragraph).strip():
            paragraph.text = f"{label} {paragraph.text or ''}"
    as_last_shown = content.findall("{*}body//{*}number")
    for element in as_last_shown + _in_both(styles, content, *_NUMBERED_LEVELS):
        remove(element)


class _Numbers:
    def __init__(self, content: Element, styles: Element) -> None:
        self._levels = {attribute(each, "name"): _levels(each) for each in _in_both(styles, content, "list-style")}
        self._outline = next(map(_levels, _in_both(styles, content, "outline-style")), {})
        self._styles = {attribute(each, "name"): each for each in _in_both(styles, content, "style")}
        self._outline_counts: dict[int, int] = {}
        self._counts: dict[Element, dict[int, int]] = {}  # by the outermost list
        self._counts_by_id: dict[str | None, dict[int, int]] = {}
        self._latest_counts: dict[str, dict[int, int]] = {}  # by the style of list

    def next_label(self, paragraph: Element) -> str:
        around = list(takewhile(lambda each: name_of(each) in _LIST_PARTS, paragraph.iterancestors()))
        lists = [each for each in around if name_of(each) == "list"]
        if not lists:
            return self._next_in_outline(paragraph) if name_of(paragraph) == "h" else ""
        item = around[0]
        is_first = next(paragraph.itersiblings("{*}p", "{*}h", "{*}list", preceding=True), None) is None
        if name_of(item) != "list-item" or not is_first:
            return ""
        named = (attribute(each, "style-name") for each in lists)
        style = next(filter(None, named), None) or self._list_style_of(paragraph) or ""
        levels = self._levels.get(style, self._outline if name_of(paragraph) == "h" else {})
        return next_label(levels, len(lists) - 1, self._counts_of(lists[-1], style), _restart(item))

    def _next_in_outline(self, heading: Element) -> str:
        if attribute(heading, "is-list-header") == "true" or self._list_style_of(heading) == "":
            return ""
        depth = number_or(attribute(heading, "outline-level"), 1) - 1
        return next_label(self._outline, depth, self._outline_counts, _restart(heading))

    def _counts_of(self, listing: Element, style: str) -> dict[int, int]:
        if listing not in self._counts:
            counts = self._counts_by_id.get(attribute(listing, "continue-list"))
            if counts is None:
                goes_on = attribute(listing, "continue-numbering") == "true"
                counts = self._latest_counts.get(style, {}) if goes_on else {}
            self._counts[listing] = self._counts_by_id[listing.get(_XML_ID)] = self._latest_counts[style] = counts
        return self._counts[listing]

    def _list_style_of(self, paragraph: Element) -> str | None:
        """An empty name switches numbering off."""
        name = attribute(paragraph, "style-name")
        for style in lineage(self._styles, name, lambda each: attribute(each, "parent-style-name")):
            for key, value in style.items():
                if key.endswith("}list-style-name"):
                    return str(value)
        return None


def _in_both(styles: Element, content: Element, *names: str) -> list[Element]:
    return [*find_all(styles, *names), *find_all(content, *names)]


def _levels(style: Element) -> dict[int, Level]:
    levels = {}
    for element in find_all(style, *_NUMBERED_LEVELS):
        number = number_or(attribute(element, "level"), 1)
        if number > LEVELS:
            continue
        first = attribute(element, "num-format").partition(",")[0]  # as in "一, 二, 三, ..."
        shown = number_or(attribute(element, "display-levels"), 1) if first else 0
        places = ".".join(f"%{each}" for each in range(max(number - shown, 0) + 1, number + 1))
        pattern = attribute(element, "num-prefix") + places + attribute(element, "num-suffix")
        form = form_starting_with(first) if first else "none"
        start = number_or(attribute(element, "start-value"), 1)
        levels[number - 1] = Level(start, form, pattern[:LABEL_CHARS], is_legal=shown > 1 and form == "decimal")
    return levels


def _restart(element: Element) -> int | None:
    start = attribute(element, "start-value")
    return number_or(start, 1) if start else None
