"""The text of a parsed page as a reader sees it, and the part of it that is not menus or footers."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from intranet_crawler.extract.elements import Elements
from intranet_crawler.extract.limits import MAX_HEADINGS, MAX_LINK_TEXT_CHARS
from intranet_crawler.extract.text import lines_between_marks, one_line, squeeze

# The parser lets no NUL through, so these marks cannot be confused with the page's own text.
_BREAK = "\0"
_ENTER_CHROME, _LEAVE_CHROME, _ENTER_MAIN, _LEAVE_MAIN = (f"\0\ufdd0{sign}\0" for sign in "[]()")
_REGION_MARK = re.compile("\0\ufdd0(.)\0")

_CHROME_TAGS = frozenset({"nav", "aside", "footer", "header"})
_CHROME_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar"})
_CHROME_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|top|left|right|side|sub|global|doc|sphinx)[-_]?)?"
    r"(?:nav(?:bar|igation|header|footer|menu)?|menu(?:bar)?|sidebar|footer|breadcrumbs?|masthead|toolbar|copyright)"
    r"(?:[-_]?(?:bar|wrap|wrapper|container|inner|top|bottom|left|right|links))?(?:\s|$)",
    re.I,
)
_BANNER_NAME = re.compile(r"(?:^|\s)(?:(?:site|page|top|global)[-_]?)?(?:header|banner)(?:\s|$)", re.I)


class PageText(NamedTuple):
    text: str
    main_text: str
    headings: list[str]


def lay_out(body: LexborNode, elements: Elements) -> PageText:
    """Marks up and prunes the tree, so whatever else is wanted from it is taken first."""
    for node in elements.blocks:
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    for node in elements.breaks:
        node.insert_before(_BREAK)
    for node in elements.containers:
        before, after = _marks_around(node)
        node.insert_before(before)
        node.insert_after(after)
    for node in elements.unseen:
        node.decompose(recursive=False)
    headings = [one_line(node.text(), MAX_LINK_TEXT_CHARS) for node in elements.headings[:MAX_HEADINGS]]
    for node in elements.preformatted:
        node.replace_with(node.text().replace("\n", _BREAK))
    text, main_text = _split_regions(squeeze(body.text()))
    return PageText(text, main_text, [heading for heading in headings if heading and heading in text])


def _marks_around(node: LexborNode) -> tuple[str, str]:
    attributes, tag = node.attributes, node.tag
    role = attributes.get("role")
    if tag == "main" or role == "main":
        return _ENTER_MAIN, _LEAVE_MAIN
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"
    if tag in _CHROME_TAGS or role in _CHROME_ROLES or _CHROME_NAME.search(names) or _BANNER_NAME.search(names):
        return _ENTER_CHROME, _LEAVE_CHROME
    return _BREAK, _BREAK


def _split_regions(marked: str) -> tuple[str, str]:
    everything: list[str] = []
    outside_chrome: list[str] = []
    inside_main: list[str] = []
    chrome = main = 0
    parts = _REGION_MARK.split(marked)
    for sign, part in zip(["", *parts[1::2]], parts[::2], strict=True):
        chrome += (sign == "[") - (sign == "]")
        main += (sign == "(") - (sign == ")")
        if lines := "\n".join(lines_between_marks(part)):
            everything.append(lines)
            if chrome <= 0:
                outside_chrome.append(lines)
                if main > 0:
                    inside_main.append(lines)
    return "\n".join(everything), "\n".join(inside_main or outside_chrome or everything)
