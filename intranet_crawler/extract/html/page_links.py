"""Every place in a page where a person could follow a link."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from intranet_crawler.extract.addresses import is_address, is_page_name, viewed_documents
from intranet_crawler.extract.html.elements import Anchor, Elements, anchors_among, label_of
from intranet_crawler.extract.html.marks import mark_of, mark_of_script, may_follow
from intranet_crawler.extract.html.nesting import flatten
from intranet_crawler.extract.html.scripted import handler_targets
from intranet_crawler.extract.html.unmarked_links import Candidate
from intranet_crawler.extract.limits import MAX_LINKS
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.text import short_line
from intranet_crawler.scope import urls
from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.scope.media import media_by_name


def collect_links(elements: Elements, links: LinkList) -> None:
    _collect_anchors(elements.anchors, links)
    for node in elements.frames:
        attributes = node.attributes
        reference = attributes.get("src") or attributes.get("data")
        if reference and not media_by_name(reference):
            links.add(reference, attributes.get("title") or "")
            _collect_viewed(reference, node, links)
    for node, handler in elements.handlers:
        attributes = node.attributes
        for target in handler_targets(handler):
            hazard = mark_of(attributes) or mark_of_script(handler)
            if node.tag in ("button", "input"):
                hazard = hazard or Hazard.BUTTON
            links.add(target, label_of(node), follow=may_follow(attributes), hazard=hazard)
            _collect_viewed(target, node, links)
    for menu in elements.menus:
        _collect_jump_menu(menu, links)
    # The parser leaves this as raw text. In a frameset it may hold the only plain links.
    for node in elements.frame_substitutes:
        _collect_anchors(anchors_among(LexborHTMLParser(flatten(node.text())).css("a")), links)


def hash_routes(elements: Elements) -> list[tuple[str, str]]:
    """The anchors that lead to another view of a single-page application, as they are spelt, with their labels."""
    routes: dict[str, str] = {}
    for node, reference, attributes in elements.anchors[:MAX_LINKS]:
        if "#/" not in reference and "#!" not in reference:
            continue
        # A route is opened in a browser, with the page's own scripts, so one that is marked as acting is left out.
        if may_follow(attributes) and not mark_of(attributes) and not routes.get(reference):
            routes[reference] = short_line(label_of(node))
    return list(routes.items())


def _collect_anchors(anchors: list[Anchor], links: LinkList) -> None:
    for node, reference, attributes in anchors:
        if reference[:1] == "#" and not links.base_is_elsewhere:
            continue
        if len(attributes) == 1:
            link = links.add(reference)
        else:
            link = links.add(reference, follow=may_follow(attributes), hazard=mark_of(attributes))
        if link is not None and not link.text:
            link.text = short_line(label_of(node))
            if "?" in reference or "#." in reference:
                _collect_viewed(reference, node, links)


def _collect_viewed(reference: str, node: LexborNode, links: LinkList) -> None:
    for document in viewed_documents(reference):
        viewer = links.resolve(reference)
        if viewer and (url := urls.normalize(document, viewer)):
            links.add_absolute(url, label_of(node), follow=may_follow(node.attributes))


def _collect_jump_menu(menu: LexborNode, links: LinkList) -> None:
    handler = menu.attributes.get("onchange") or ""
    navigates = bool(handler) and "submit" not in handler and "PostBack" not in handler
    for option in menu.css("option[value]"):
        value = (option.attributes["value"] or "").strip()
        is_place = is_address(value) or value.endswith("/") or value.startswith("?")
        if is_page_name(value) or (navigates and is_place):
            links.add(value, option.text())


def collect_unmarked_links(candidates: list[Candidate], elements: Elements, links: LinkList) -> None:
    """These come last and add only new URLs, since any real link says more of how its URL is meant."""
    if not candidates:
        return
    actions = [form.attributes.get("action") for form in elements.forms]
    actions += (control.attributes.get("formaction") for control in elements.inputs + elements.buttons)
    actions += (candidate.reference for candidate in candidates if candidate.hazard is Hazard.METHOD)
    left_out = {links.resolve(action) for action in actions if action}
    left_out.update(link.url for link in links.links)
    for reference, hazard, text, follow in candidates:
        url = links.resolve(reference)
        if url and url not in left_out and url.startswith(urls.FETCHABLE) and not media_by_name(urls.split(url)[1]):
            links.add(reference, text, follow=follow, hazard=hazard)
