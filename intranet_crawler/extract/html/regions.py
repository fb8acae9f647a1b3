"""What an element's tag, role and names say of its part in the page."""

import re
from enum import Enum, auto
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

from intranet_crawler.extract.html.elements import Anchor


class Kind(Enum):
    MENU = auto()  # navigation, a sidebar or a footer, by the page's own word
    ACCESSORY = auto()  # a form, or a box of links to go by a word in its name
    NOTICE = auto()  # it lies over the page until it is clicked away
    BANNER = auto()
    MAIN = auto()
    ARTICLE = auto()
    CONTENT = auto()  # named as themes name the part that the author fills
    TITLE = auto()


_KIND_OF_TAG = {
    **dict.fromkeys(("nav", "aside", "footer", "select", "dialog"), Kind.MENU),
    "header": Kind.BANNER,
    "main": Kind.MAIN,
    "article": Kind.ARTICLE,
}
_KIND_OF_ROLE = {
    **dict.fromkeys(("navigation", "contentinfo", "complementary", "search", "menu", "menubar"), Kind.MENU),
    **dict.fromkeys(("dialog", "alertdialog", "toolbar"), Kind.MENU),
    "banner": Kind.BANNER,
    "main": Kind.MAIN,
    "article": Kind.ARTICLE,
}
_MENU_NAME = re.compile(
    r"(?:(?:site|page|main|top|left|right|side|sub|global|doc|print|sphinx)[-_]?)?"
    r"(?:nav(?:igation|header|footer|menu)?|(?:main)?menu|sidebar|foot(?:er)?|breadcrumbs?|toolbar|copyright)"
    r"(?:[-_]?(?:bar|wrap|wrapper|container|inner|top|bottom|left|right|links))?"
    r"|robots-no(?:content|index)|noindex"
)
_BANNER_NAME = re.compile(r"(?:(?:site|page|top|global)[-_]?)?(?:header|banner|masthead)")
_CONTENT_NAME = re.compile(
    r"(?:(?:main|page|site|body|entry|post|article|story)[-_]{0,2})?content(?:[-_]?(?:main|area|body))?"
    r"|main|(?:article|post|story)(?:[-_]{0,2}(?:body|text))?"
)
_ACCESSORY_WORD = re.compile(
    r"(?<![a-z])(?:nav(?:bar|igation)?|menu|sidebar|footer|(?:bread)?crumbs?|toolbar|pagination|pager|skip"
    r"|noprint|dropdown|share|sharing|social|related|recommend\w*|newsletter|subscribe"
    r"|promo|ads?|advert\w*|sponsor\w*)(?![a-z])"
)
_NOTICE_WORD = re.compile(r"(?<![a-z])(?:cookie(?:s|bot)?|consent|gdpr|modal|popup)(?![a-z])")
# Such a name tells what the element has or is about, as `has-sidebar` and `tag-cookies` do, and not what it is.
_DESCRIBING_NAME = re.compile(r"(?:has|with|without|no|is|tag|category|topic|type|language|highlight|module)[-_]")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SECTION_CLASS = re.compile(r"\b(?:ref)?sect(?:ion|\d)\b|\b(?:chapter|appendix|refentry)\b")
_SKIP_LINK = re.compile(r"\s*(?:(?:skip|jump to)(?: \w+){1,4}|跳(?:转?到|至|过)\w{1,6})\s*", re.I)
_SKIP_LINKS_AMONG = 8  # a page's first links to its own parts
_SUREST_FIRST = (Kind.MENU, Kind.BANNER, Kind.CONTENT, Kind.NOTICE, Kind.ACCESSORY)
_MAX_NAMES = 20
_NAME_CHARS = 60


def skip_links(anchors: list[Anchor]) -> list[LexborNode]:
    """They take a keyboard's user past the menus, and often stand inside the main region."""
    to_own_parts = (node for node, reference, _ in anchors if reference.startswith("#"))
    return [node for node in islice(to_own_parts, _SKIP_LINKS_AMONG) if _SKIP_LINK.fullmatch(node.text())]


def kind_of(tag: str | None, attributes: dict[str, str | None]) -> Kind | None:
    if "id" not in attributes and "role" not in attributes:
        return _kind_by_class(tag, attributes.get("class"))
    kind = _KIND_OF_ROLE.get(attributes.get("role") or "") or _KIND_OF_TAG.get(tag or "")
    classes = attributes.get("class") or ""
    # A section's id is made from its heading, which may well be "Navigation" or "Cookies".
    if kind or tag == "section" or _SECTION_CLASS.search(classes):
        return kind or _kind_by_class(tag, classes)
    return _kind_by_class(tag, f"{attributes.get('id') or ''} {classes}")


@lru_cache(maxsize=4096)
def _kind_by_class(tag: str | None, classes: str | None) -> Kind | None:
    if tag in _KIND_OF_TAG:
        return _KIND_OF_TAG[tag]
    kinds = set(map(_kind_named, (classes or "").split()[:_MAX_NAMES]))
    if tag == "form":
        kinds.add(Kind.ACCESSORY)
    elif tag in ("table", "td"):
        # A word in a table's name is that of its subject, as "related" or "share".
        kinds -= {Kind.ACCESSORY, Kind.NOTICE}
    return next((kind for kind in _SUREST_FIRST if kind in kinds), None)


@lru_cache(maxsize=4096)
def _kind_named(name: str) -> Kind | None:
    if len(name) > _NAME_CHARS:
        return None
    for pattern, kind in ((_MENU_NAME, Kind.MENU), (_BANNER_NAME, Kind.BANNER), (_CONTENT_NAME, Kind.CONTENT)):
        if pattern.fullmatch(name.lower()):
            return kind
    words = _WORD_START.sub("-", name).lower()
    if _DESCRIBING_NAME.match(words):
        return None
    if _NOTICE_WORD.search(words):
        return Kind.NOTICE
    return Kind.ACCESSORY if _ACCESSORY_WORD.search(words) else None
