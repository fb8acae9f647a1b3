"""What an element's tag, role and names say of its part in the page."""

import re
from enum import Enum, auto
from functools import lru_cache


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
_NAME_CHARS = 200


def kind_of(tag: str | None, attributes: dict[str, str | None]) -> Kind | None:
    kind = _KIND_OF_TAG.get(tag or "")
    if "role" in attributes:
        kind = _KIND_OF_ROLE.get(attributes["role"] or "", kind)
    if kind:
        return kind
    classes = (attributes.get("class") or "")[:_NAME_CHARS]
    # A section's id is made from its heading, which may well be "Navigation" or "Cookies".
    if "id" in attributes and tag != "section" and not _SECTION_CLASS.search(classes):
        classes += " " + (attributes["id"] or "")[:_NAME_CHARS]
    return _kind_named(classes) or (Kind.ACCESSORY if tag == "form" else None)


@lru_cache(maxsize=4096)
def _kind_named(class_and_id: str) -> Kind | None:
    names = class_and_id.lower().split()
    for pattern, kind in ((_MENU_NAME, Kind.MENU), (_BANNER_NAME, Kind.BANNER), (_CONTENT_NAME, Kind.CONTENT)):
        if any(map(pattern.fullmatch, names)):
            return kind
    spelt_out = _WORD_START.sub("-", class_and_id).lower().split()
    words = " ".join(name for name in spelt_out if not _DESCRIBING_NAME.match(name))
    if _NOTICE_WORD.search(words):
        return Kind.NOTICE
    return Kind.ACCESSORY if _ACCESSORY_WORD.search(words) else None
