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
    try:
        root = etree.fromstring(data, _PARSER)
    except etree.XMLSyntaxError:
        root = None
    return etree.Element("nothing") if root is None else root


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
