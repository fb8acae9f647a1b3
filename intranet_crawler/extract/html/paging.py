"""Lists that turn their pages by sending a form. The crawler never does, so the user is told of them."""

import re

from selectolax.lexbor import LexborNode

from intranet_crawler.extract.html.elements import Elements, label_of
from intranet_crawler.extract.html.marks import mark_of_script
from intranet_crawler.extract.html.scripted import handler_targets, passed_addresses
from intranet_crawler.scope.actions.kinds import Hazard

_ONWARDS = re.compile(r"\W*(?:2|next(?: page)?|下一?[页頁]|次へ)\W*|[>›»]{1,2}", re.I)
_ABOUT_PAGES = re.compile(r"pag(?:e|in)", re.I)


def pages_by_post(elements: Elements) -> bool:
    if not any((form.attributes.get("method") or "").lower() == "post" for form in elements.forms):
        return False
    scripts_submit = any(".submit(" in script for script in elements.programs)
    for node, handler in elements.handlers:
        if not _leads_onwards(node) or handler_targets(handler) or any(passed_addresses(handler)):
            continue
        if mark_of_script(handler) is Hazard.METHOD or (scripts_submit and _ABOUT_PAGES.search(handler)):
            return True
    return any(map(_is_paging_button, elements.inputs + elements.buttons))


def _leads_onwards(node: LexborNode) -> bool:
    return bool(_ONWARDS.fullmatch(label_of(node).strip()[:40]))


def _is_paging_button(node: LexborNode) -> bool:
    """The steps of a form have a Next button too, but it is not named after pages."""
    attributes = node.attributes
    kind = attributes.get("type") or ("submit" if node.tag == "button" else "text")
    submits = kind.lower() in ("submit", "image")
    return submits and bool(_ABOUT_PAGES.search(attributes.get("name") or "")) and _leads_onwards(node)
