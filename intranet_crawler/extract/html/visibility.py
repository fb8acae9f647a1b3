"""Which hidden elements a reader can bring out. The text of a tab or an accordion counts, but not a dialog's."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborNode

from intranet_crawler.extract.html.elements import Elements

_PANEL = re.compile(r"\btab(?:s|pan|[-_]|\b)|accordion|collaps|expand|answer|spoiler", re.I)
_POPUP = re.compile(r"dialog|modal|pop-?up|popover|tooltip|dropdown|menu|alert|error|warning|loading|template", re.I)
_CONTROLS = "[aria-controls],[data-target],[data-bs-target],a[href^='#']"
_WORD = re.compile(r"[\w-]+")
_NUMBER = re.compile(r"\d+")
_PANEL_TAGS = frozenset(["div", "section", "article", "p", "pre", "ul", "ol", "li", "dl", "dd", "table", "tbody", "tr"])
_SWITCH_TAGS = frozenset(["dt", "h2", "h3", "h4", "h5", "h6"])
_SWITCH_CHARS = 300  # a question or a caption
_NOTICE_CHARS = 200  # "This site needs JavaScript", and how to switch it on
_MAX_SUBSTITUTES = 20
_SIBLING_REACH = 20


def hidden_elements(elements: Elements) -> list[LexborNode]:
    # A page that hides all of itself shows it again by script.
    hidden = [node for node in elements.may_be_hidden if _is_hidden(node) and node.tag not in ("html", "body")]
    panels = _Panels(elements)
    return [node for node in hidden if not panels.can_be_opened(node)]


def needless_substitutes(elements: Elements, body: LexborNode) -> list[LexborNode]:
    """The <noscript> elements, but for one that holds most of the page. Whatever else is unseen is gone by now."""
    needless = elements.script_substitutes[_MAX_SUBSTITUTES:]
    page_chars = None
    for node in elements.script_substitutes[:_MAX_SUBSTITUTES]:
        chars = _visible_chars(node)
        if chars > _NOTICE_CHARS or (chars and node.css_first("h1,h2,article,main") and not _asks_for_scripts(node)):
            page_chars = page_chars or _visible_chars(body)
            if chars * 2 > page_chars:
                continue
        needless.append(node)
    return needless


class _Panels:
    def __init__(self, elements: Elements) -> None:
        self._elements = elements

    def can_be_opened(self, node: LexborNode) -> bool:
        attributes = node.attributes
        names = " ".join(attributes.get(name) or "" for name in ("role", "class", "id"))
        if _POPUP.search(names) or node.tag not in _PANEL_TAGS:
            return False
        if _PANEL.search(names) or ("id" in attributes and attributes["id"] in self._controlled_ids):
            return True
        return _follows_a_switch(node) or _is_one_of_a_series(node)

    @cached_property
    def _controlled_ids(self) -> set[str]:
        mentions = [handler for _, handler in self._elements.handlers]
        for control in self._elements.root.css(_CONTROLS):
            mentions += (value for name, value in control.attributes.items() if value and name not in ("id", "class"))
        return set(_WORD.findall(" ".join(mentions)))


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found"
    return _hides(attributes.get("style") or "")


@lru_cache(maxsize=1024)
def _hides(style: str) -> bool:
    style = ";" + "".join(style.lower().split())
    return ";display:none" in style or ";visibility:hidden" in style


def _follows_a_switch(node: LexborNode) -> bool:
    before = next(_siblings(node, "prev"), None)
    if before is None or _is_hidden(before) or len(before.text()) > _SWITCH_CHARS:
        return False
    # A script may add the handler later, and then only the pairing of a caption with a block shows it.
    is_caption = before.tag in _SWITCH_TAGS and node.tag in ("div", "dd", "section")
    return is_caption or before.css_first("[onclick],[aria-expanded],a[href^='javascript:']") is not None


def _is_one_of_a_series(node: LexborNode) -> bool:
    """Tabs are siblings with one name but for their numbers, of which one is shown."""
    name = _series_name(node.attributes)
    if not name:
        return False
    siblings = (*_siblings(node, "prev"), *_siblings(node, "next"))
    return any(_series_name(other.attributes) == name and not _is_hidden(other) for other in siblings)


def _series_name(attributes: Mapping[str, str | None]) -> str:
    return _NUMBER.sub("0", attributes.get("id") or attributes.get("class") or "")


def _siblings(node: LexborNode, direction: str) -> Iterator[LexborNode]:
    sibling = node
    for _ in range(_SIBLING_REACH):
        if (sibling := getattr(sibling, direction)) is None:
            return
        if sibling.is_element_node:
            yield sibling


def _visible_chars(node: LexborNode) -> int:
    return sum(map(len, node.text().split()))


def _asks_for_scripts(node: LexborNode) -> bool:
    return "script" in node.text().lower()
