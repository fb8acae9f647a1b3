"""The numbers that Word puts before the paragraphs of a docx file, written out as text (ECMA-376, 17.9).

anydoc knows few of the formats, and starts again where Word counts on.
"""

import re
from typing import NamedTuple

from lxml import etree

from intranet_crawler.extract.office.docx_styles import Styles, value_at
from intranet_crawler.extract.office.numerals import numeral
from intranet_crawler.extract.xml_tree import Element, attribute, find_all, sibling_tag

_PLACEHOLDER = re.compile(r"%([1-9])")
_LEVELS = 9
_LABEL_CHARS = 200


class _Level(NamedTuple):
    start: int = 1
    form: str = "bullet"
    pattern: str = ""  # such as "第%1条"
    style: str = ""  # of the paragraphs that are on this level
    restarts_after: int = _LEVELS  # any of so many levels from the top
    is_legal: bool = False  # the higher levels are in digits


class _List(NamedTuple):
    definition: str  # lists with the same definition count on from each other
    levels: dict[int, _Level]
    restarts: dict[int, int]  # the number that a level takes when this list first uses it


def write_numbers(body: Element, numbering: Element, styles: Styles) -> None:
    lists = _lists(numbering, styles)
    counts: dict[str, dict[int, int]] = {}
    for paragraph in list(find_all(body, "p")) if lists else ():
        listing = lists.get(styles.of_paragraph(paragraph, "{*}pPr/{*}numPr/{*}numId"))
        is_second_copy = next(paragraph.iterancestors("{*}Fallback"), None) is not None
        if listing is None or is_second_copy:
            continue
        depth = _depth(paragraph, listing, styles)
        label = _next_label(listing, depth, counts.setdefault(listing.definition, {}))
        if label and any(text.text for text in find_all(paragraph, "t")):
            run = etree.Element(sibling_tag(paragraph, "r"))
            text = etree.SubElement(run, sibling_tag(paragraph, "t"))
            text.text = label + " "
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
            paragraph.insert(paragraph.find("{*}pPr") is not None, run)


def _depth(paragraph: Element, listing: _List, styles: Styles) -> int:
    """17.9.23: a level may name a style, which need not name the level."""
    path = "{*}pPr/{*}numPr/{*}ilvl"
    style = value_at(paragraph, "{*}pPr/{*}pStyle")
    by_style = (depth for depth, level in listing.levels.items() if style and level.style == style)
    return _number(value_at(paragraph, path), next(by_style, _number(styles.of_paragraph(paragraph, path), 0)))


def _next_label(listing: _List, depth: int, counts: dict[int, int]) -> str:
    level = listing.levels.get(depth, _Level())
    counts[depth] = listing.restarts.pop(depth, counts.get(depth, level.start - 1) + 1)
    for other, other_level in listing.levels.items():
        if other < depth:  # a higher level that was skipped counts as begun
            counts.setdefault(other, other_level.start)
        elif depth < min(other, other_level.restarts_after):
            counts.pop(other, None)

    def written(placeholder: re.Match[str]) -> str:
        other = int(placeholder[1]) - 1
        form = "decimal" if level.is_legal else listing.levels.get(other, _Level()).form
        return numeral(counts[other], form) if other in counts else ""

    return "" if level.form == "bullet" else _PLACEHOLDER.sub(written, level.pattern).strip()


def _lists(numbering: Element, styles: Styles) -> dict[str, _List]:
    definitions = {attribute(each, "abstractNumId"): each for each in find_all(numbering, "abstractNum")}
    instances = {attribute(each, "numId"): each for each in find_all(numbering, "num")}
    lists = {}
    for name, instance in instances.items():
        definition = value_at(instance, "{*}abstractNumId")
        if definition not in definitions or name == "0":
            continue
        # 17.9.21: it may stand for the list of a numbering style.
        linked = styles.inherited(value_at(definitions[definition], "{*}numStyleLink"), "{*}pPr/{*}numPr/{*}numId")
        if linked in instances and value_at(instances[linked], "{*}abstractNumId") in definitions:
            definition = value_at(instances[linked], "{*}abstractNumId")
        elements = (*find_all(definitions[definition], "lvl"), *find_all(instance, "lvl"))
        levels = {_number(attribute(element, "ilvl"), 0): _level(element) for element in elements}
        restarts = {}
        for override in instance.iterfind("{*}lvlOverride[{*}startOverride]"):
            depth = _number(attribute(override, "ilvl"), 0)
            restarts[depth] = _number(value_at(override, "{*}startOverride"), 1)
            levels[depth] = levels.get(depth, _Level())._replace(start=restarts[depth])
        lists[name] = _List(definition, levels, restarts)
    return lists


def _level(element: Element) -> _Level:
    legal = element.find("{*}isLgl")
    return _Level(
        start=_number(value_at(element, "{*}start"), 0),
        form=value_at(element, ".//{*}numFmt") or "decimal",
        pattern=value_at(element, "{*}lvlText")[:_LABEL_CHARS],
        style=value_at(element, "{*}pStyle"),
        restarts_after=_number(value_at(element, "{*}lvlRestart"), _LEVELS),
        is_legal=legal is not None and attribute(legal, "val") not in ("0", "false", "off"),
    )


def _number(text: str, default: int) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else default
