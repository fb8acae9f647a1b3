"""Every place in a page where a person could follow a link."""

from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from intranet_crawler.extract.elements import Elements
from intranet_crawler.extract.limits import MAX_LINK_TEXT_CHARS
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.marks import mark_of, mark_of_script
from intranet_crawler.extract.nesting import flatten
from intranet_crawler.extract.scripted import handler_targets, is_jump_target
from intranet_crawler.extract.text import one_line
from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.scope.media import media_by_name


def collect_links(elements: Elements, links: LinkList) -> None:
    for node in elements.anchors:
        attributes = node.attributes
        reference = attributes.get("href")
        if reference is None or (reference[:1] == "#" and not links.base_is_elsewhere):
            continue
        follow = "rel" not in attributes or _may_follow(attributes)
        hazard = mark_of(attributes) if len(attributes) > 1 else None
        link = links.add(reference, follow=follow, hazard=hazard)
        if link is None:
            scheme, _, script = reference.partition(":")
            if script and scheme.strip().lower() == "javascript":
                for target in handler_targets(unquote(script)):
                    links.add(target, _label(node), follow=follow, hazard=hazard or mark_of_script(unquote(script)))
        elif not link.text:
            link.text = one_line(_label(node), MAX_LINK_TEXT_CHARS)
    for node in elements.frames:
        attributes = node.attributes
        reference = attributes.get("src") or attributes.get("data")
        if reference and not media_by_name(reference):
            links.add(reference, attributes.get("title") or "")
    for node in elements.clickable:
        attributes = node.attributes
        for target in handler_targets(attributes["onclick"] or ""):
            hazard = mark_of(attributes) or (Hazard.BUTTON if node.tag in ("button", "input") else None)
            links.add(target, _label(node), follow=_may_follow(attributes), hazard=hazard)
    for menu in elements.menus:
        _collect_jump_menu(menu, links)
    # The parser leaves this as raw text. In a frameset it may hold the only plain links.
    for node in elements.frame_substitutes:
        for anchor in LexborHTMLParser(flatten(node.text())).css("a[href]"):
            links.add(anchor.attributes["href"] or "", _label(anchor), follow=_may_follow(anchor.attributes))


def _collect_jump_menu(menu: LexborNode, links: LinkList) -> None:
    handler = menu.attributes.get("onchange")
    navigates = bool(handler) and "submit" not in str(handler) and "PostBack" not in str(handler)
    for option in menu.css("option[value]"):
        value = (option.attributes["value"] or "").strip()
        if is_jump_target(value, menu_navigates=navigates):
            links.add(value, option.text())


def _may_follow(attributes: dict[str, str | None]) -> bool:
    return "nofollow" not in (attributes.get("rel") or "").lower()


def _label(node: LexborNode) -> str:
    text = node.text()
    if text and not text.isspace():
        return text
    for candidate in (*node.css("img[alt]"), node):
        attributes = candidate.attributes
        for name in ("alt", "aria-label", "title", "value"):
            if label := attributes.get(name):
                return label
    return ""
