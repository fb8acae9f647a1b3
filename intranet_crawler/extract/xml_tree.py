"""XML inside a file, as a tree. Elements go by their local names: each format has had several namespaces."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from lxml import etree

from intranet_crawler.text.decode import decode, is_wide

Element: TypeAlias = etree._Element

_OPTIONS: dict[str, Any] = {
    **dict.fromkeys(("resolve_entities", "collect_ids"), False),
    **dict.fromkeys(("no_network", "recover", "remove_comments", "remove_pis"), True),
}
_PARSER = etree.XMLParser(**_OPTIONS)
_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*>")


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


def streamed(data: bytes, *names: str) -> Iterator[Element]:
    """The elements of these names, each when it ends. It is then taken out, so the tree never grows large."""
    previous = None
    with suppress(etree.XMLSyntaxError):
        for _, element in etree.iterparse(io.BytesIO(data), tag=[f"{{*}}{name}" for name in names], **_OPTIONS):
            if previous is not None:  # the parser may still have been adding to what follows it
                remove(previous)
            yield element
            element.clear()
            previous = element


def in_utf8(data: bytes) -> bytes:
    """For XML that is searched as bytes."""
    return encoded(decode(data).text) if is_wide(data[:16]) else data


def encoded(text: str) -> bytes:
    """Less the declaration, which names a charset that the text is no longer in."""
    return _DECLARATION.sub("", text).encode(errors="replace")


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


def sibling_tag(element: Element, name: str) -> str:
    """Another name in an element's namespace."""
    return str(element.tag).removesuffix(name_of(element)) + name


def find_all(root: Element, *names: str) -> Iterator[Element]:
    yield from (root.iter(*(f"{{*}}{name}" for name in names)))


def find_text(root: Element, name: str) -> str:
    return next((all_text(element) for element in find_all(root, name)), "")


def all_text(element: Element) -> str:
    return "".join(element.itertext())


def attribute(element: Element, name: str) -> str:
    return next((str(value) for key, value in element.items() if key.rpartition("}")[2] == name), "")
