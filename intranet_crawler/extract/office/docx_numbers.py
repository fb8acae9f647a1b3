"""The numbers that Word puts before the paragraphs of a docx file, written out as text (ECMA-376, 17.9).

anydoc knows few of the formats, and starts again where Word counts on.
"""

from typing import NamedTuple

from lxml import etree

from intranet_crawler.extract.office.docx_styles import Styles, value_at
from intranet_crawler.extract.office.numbering import LABEL_CHARS, LEVELS, Level, next_label, number_or
from intranet_crawler.extract.xml_tree import Element, attribute, find_all, sibling_tag


class _List(NamedTuple):
    definition: str  # lists with the same definition count on from each other
    levels: dict[int, Level]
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
        restart = listing.restarts.pop(depth, None)
        label = next_label(listing.levels, depth, counts.setdefault(listing.definition, {}), restart)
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
    return number_or(value_at(paragraph, path), next(by_style, number_or(styles.of_paragraph(paragraph, path), 0)))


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
        levels = {number_or(attribute(element, "ilvl"), 0): _level(element) for element in elements}
        restarts = {}
        for override in instance.iterfind("{*}lvlOverride[{*}startOverride]"):
            depth = number_or(attribute(override, "ilvl"), 0)
            restarts[depth] = number_or(value_at(override, "{*}startOverride"), 1)
            levels[depth] = levels.get(depth, Level())._replace(start=restarts[depth])
        lists[name] = _List(definition, levels, restarts)
    return lists


def _level(element: Element) -> Level:
    legal = element.find("{*}isLgl")
    return Level(
        start=number_or(value_at(element, "{*}start"), 0),
        form=value_at(element, ".//{*}numFmt") or "decimal",
        pattern=value_at(element, "{*}lvlText")[:LABEL_CHARS],
        style=value_at(element, "{*}pStyle"),
        restarts_after=number_or(value_at(element, "{*}lvlRestart"), LEVELS),
        is_legal=legal is not None and attribute(legal, "val") not in ("0", "false", "off"),
    )
