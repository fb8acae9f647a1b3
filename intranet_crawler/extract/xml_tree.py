"""XML inside a file, as a tree. Elements go by their local names: each format has had several namespaces."""

from collections.abc import Iterator
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

_PARSER = etree.XMLParser(
    resolve_entities=False, no_network=True, recover=True, remove_comments=True, remove_pis=True, collect_ids=False
)


def parse(data: bytes) -> Element:
    """What can be made of it: at worst an empty element."""
    return parse_checked(data)[0]


def parse_checked(data: bytes) -> tuple[Element, bool]:
    """Also says whether all of it was understood."""
    try:
        root = etree.fromstring(data, _PARSER)
    except etree.XMLSyntaxError:
        root = None
    if root is None or ":" in name_of(root):  # with its prefix undeclared, no element would be known by its name
        return etree.Element("nothing"), False
    return root, not _PARSER.error_log.filter_from_fatals()


def remove(element: Element) -> None:
    """The text after it stays."""
    parent = element.getparent()
    if parent is None:
        return
    if element.tail:
        before = element.getprevious()
        if before is None:
            parent.text = (parent.text or "") + element.tail
        else:
            before.tail = (before.tail or "") + element.tail
    parent.remove(element)


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def find_all(root: Element, *names: str) -> Iterator[Element]:
    yield from (root.iter(*(f"{{*}}{name}" for name in names)))


def find_text(root: Element, name: str) -> str:
    return next((all_text(element) for element in find_all(root, name)), "")


def all_text(element: Element) -> str:
    return "".join(element.itertext())


def attribute(element: Element, name: str) -> str:
    return next((str(value) for key, value in element.items() if key.rpartition("}")[2] == name), "")
