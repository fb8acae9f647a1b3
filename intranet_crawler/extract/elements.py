"""One walk over a parsed page, which sorts the elements that matter by what they are wanted for."""

from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser, LexborNode

_GROUPS = {
    "blocks": "address article blockquote caption center dd details dialog dir dl dt fieldset figcaption figure form"
    " h1 h2 h3 h4 h5 h6 hgroup legend li listing marquee menu ol option p plaintext pre section summary td textarea"
    " th xmp button",
    "containers": "aside div footer header main nav table ul",
    "breaks": "br hr",
    "headings": "h1 h2 h3 h4 h5 h6",
    "preformatted": "pre listing plaintext xmp",
    "unseen": "script style title template noscript noframes noembed iframe datalist audio video canvas rp desc",
    "anchors": "a area",
    "frames": "frame iframe embed object",
    "head": "title base meta link",
    "scripts": "script",
    "inputs": "input",
    "menus": "select",
}
_BY_ATTRIBUTE = "[hidden],[style],[onclick]"


def _groups_by_tag() -> dict[int, list[str]]:
    document = LexborHTMLParser("")
    groups: dict[int, list[str]] = {}
    for group, tags in _GROUPS.items():
        for tag in tags.split():
            groups.setdefault(document.create_node(tag).tag_id, []).append(group)
    return groups


_GROUPS_BY_TAG = _groups_by_tag()


class Elements:
    """Each list is in the page's order."""

    blocks: list[LexborNode]
    containers: list[LexborNode]  # blocks that may be a menu, a footer or the main content
    breaks: list[LexborNode]
    headings: list[LexborNode]
    preformatted: list[LexborNode]
    unseen: list[LexborNode]
    anchors: list[LexborNode]
    frames: list[LexborNode]
    head: list[LexborNode]
    scripts: list[LexborNode]
    inputs: list[LexborNode]
    menus: list[LexborNode]

    def __init__(self, root: LexborNode) -> None:
        lists: dict[str, list[LexborNode]] = {group: [] for group in _GROUPS}
        vars(self).update(lists)
        adders: dict[int, list[Callable[[LexborNode], None]]] = {
            tag: [lists[group].append for group in groups] for tag, groups in _GROUPS_BY_TAG.items()
        }
        for node in root.traverse():
            if node.tag_id in adders:
                for add in adders[node.tag_id]:
                    add(node)
        self.clickable: list[LexborNode] = []
        for node in root.css(_BY_ATTRIBUTE):
            attributes = node.attributes
            if "onclick" in attributes:
                self.clickable.append(node)
            if _is_hidden(attributes) and node.tag not in ("html", "body"):
                self.unseen.append(node)


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found"
    style = (attributes.get("style") or "").lower().replace(" ", "")
    return "display:none" in style or "visibility:hidden" in style
