"""The text of a parsed page as a reader sees it, and the part of it that is not menus or footers."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from intranet_crawler.extract.elements import Elements, ancestors
from intranet_crawler.extract.limits import MAX_HEADINGS, MAX_LINK_TEXT_CHARS
from intranet_crawler.extract.text import join_marked_lines, one_line, squeeze

# Marks are put into the tree as text, and the whole text is then taken in one call.
# The parser lets no NUL through, so a page cannot forge a break.
_BREAK = b"\0"
_REGION_MARK = "\0~:region:~"
_MENU, _BANNER, _MAIN, _ARTICLE = "menu", "banner", "main", "article"

_REGION_OF_TAG = {"nav": _MENU, "aside": _MENU, "footer": _MENU, "header": _BANNER, "main": _MAIN, "article": _ARTICLE}
_REGION_OF_ROLE = {
    **dict.fromkeys(("navigation", "contentinfo", "complementary", "search", "menu", "menubar"), _MENU),
    "banner": _BANNER,
    "main": _MAIN,
}
# Whole names only: a wrapper called "has-sidebar" or "nav-content" holds the page itself.
_MENU_NAME = re.compile(
    r"(?:(?:site|page|main|top|left|right|side|sub|global|doc|sphinx)[-_]?)?"
    r"(?:nav(?:igation|header|footer|menu)?|(?:main)?menu|sidebar|foot(?:er)?|breadcrumbs?|toolbar|copyright)"
    r"(?:[-_]?(?:bar|wrap|wrapper|container|inner|top|bottom|left|right|links))?"
)
_BANNER_NAME = re.compile(r"(?:(?:site|page|top|global)[-_]?)?(?:header|banner|masthead)")
_NAME_CHARS = 200
_SCANT_CHARS = 100
_PROSE_CHARS = 1000


class PageText(NamedTuple):
    text: str
    main_text: str
    headings: list[str]
    is_main: Callable[[LexborNode], bool]  # whether an element stands in the main text


def lay_out(body: LexborNode, elements: Elements) -> PageText:
    """Marks up and prunes the tree, so whatever else is wanted from it is taken first."""
    for node in elements.blocks + elements.headings + elements.preformatted + elements.menus:
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    for node in elements.breaks:
        node.insert_before(_BREAK)
    for node in elements.containers:
        region = _region_of(node)
        node.insert_before(f"{_REGION_MARK}+{region}\0" if region else _BREAK)
        node.insert_after(f"{_REGION_MARK}-{region}\0" if region else _BREAK)
    for node in elements.unseen:
        node.decompose(recursive=False)
    for node in elements.preformatted:
        if not _is_in_pre(node):
            node.insert_before(node.text().replace("\n", "\0"))
            node.decompose(recursive=False)
    heading_lines = [_lines_of(node) for node in elements.headings[:MAX_HEADINGS]]
    text, main_text = _split_regions(squeeze(body.text()), {line for lines in heading_lines for line in lines})
    main_lines = set(main_text.split("\n")) if heading_lines else ()
    headings = [" ".join(lines) for lines in heading_lines if lines and lines[0] in main_lines]
    return PageText(text, main_text, headings, _is_main)


def _is_main(node: LexborNode) -> bool:
    around = list(ancestors(node))
    is_shown = any(parent.tag == "body" for parent in around)
    return is_shown and not any(_region_of(parent) == _MENU for parent in around if parent.tag != "body")


def _is_in_pre(node: LexborNode) -> bool:
    parent = node.parent
    while parent is not None and parent.tag not in ("pre", "listing"):
        parent = parent.parent
    return parent is not None


def _lines_of(heading: LexborNode) -> list[str]:
    text = heading.text().partition(_REGION_MARK)[0]
    return [line for part in text.split("\0", 8)[:8] if (line := one_line(part, MAX_LINK_TEXT_CHARS))]


def _region_of(node: LexborNode) -> str | None:
    attributes = node.attributes
    region = _REGION_OF_TAG.get(node.tag or "")
    if not attributes:
        return region
    if "role" in attributes:
        region = _REGION_OF_ROLE.get(attributes["role"] or "", region)
    return region or _region_named(f"{attributes.get('class') or ''} {attributes.get('id') or ''}"[:_NAME_CHARS])


@lru_cache(maxsize=4096)
def _region_named(class_and_id: str) -> str | None:
    names = class_and_id.lower().split()
    if any(map(_MENU_NAME.fullmatch, names)):
        return _MENU
    return _BANNER if any(map(_BANNER_NAME.fullmatch, names)) else None


def _split_regions(marked: str, heading_lines: set[str]) -> tuple[str, str]:
    """All the lines, and the main ones: those of <main> if there is one, less menus and banners."""
    everything: list[str] = []
    content: list[str] = []
    main: list[str] = []
    depth = dict.fromkeys((_MENU, _BANNER, _MAIN, _ARTICLE), 0)
    for number, part in enumerate(marked.split(_REGION_MARK)):
        if number:
            mark, _, rest = part.partition("\0")
            if mark[1:] in depth:
                depth[mark[1:]] += 1 if mark[0] == "+" else -1
                part = rest
        if not (lines := join_marked_lines(part)):
            continue
        everything.append(lines)
        if depth[_MENU] > 0:
            continue
        if depth[_BANNER] > 0 and not depth[_MAIN] and not depth[_ARTICLE]:
            lines = "\n".join(line for line in lines.split("\n") if line in heading_lines)
        if lines:
            content.append(lines)
            if depth[_MAIN] > 0:
                main.append(lines)
    text = "\n".join(everything)
    main_text = "\n".join(main or content)
    return text, text if _misses_the_content(main_text, text) else main_text


def _misses_the_content(main_text: str, text: str) -> bool:
    """A menu whose end tag is missing swallows the rest of the page, which shows as prose outside the main text."""
    if len(main_text) >= _SCANT_CHARS:
        return False
    return not main_text or sum(len(line) for line in text.split("\n") if len(line) > _SCANT_CHARS) > _PROSE_CHARS
