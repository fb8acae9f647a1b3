"""One walk over a parsed page, which sorts the elements that matter by what they are wanted for."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

_GROUPS = {
    "blocks": "address blockquote button caption center dd details dialog dir dl dt fieldset figcaption figure form"
    " hgroup legend li marquee menu ol p section summary textarea",
    "containers": "article aside div footer header main nav table ul",
    "breaks": "br hr option td th",
    "headings": "h1 h2 h3 h4 h5 h6",
    "preformatted": "listing plaintext pre xmp",
    "unseen": "audio canvas datalist desc noembed noscript rp style template video",
    "anchors": "a area",
    "frames": "embed frame iframe object",
    "frame_substitutes": "noframes",
    "head": "base link meta title",
    "scripts": "script",
    "inputs": "input",
    "menus": "select",
    "images": "img",
    "times": "time",
    "ruby_readings": "rt",
}
_document = LexborHTMLParser("")
_GROUP_OF_TAG = {
    _document.create_node(tag).tag_id: number for number, tags in enumerate(_GROUPS.values()) for tag in tags.split()
}


class Elements:
    """Each list is in the page's order."""

    blocks: list[LexborNode]
    containers: list[LexborNode]  # blocks that may be a menu, a footer or the main content
    breaks: list[LexborNode]  # these start a line, and need nothing to end it
    headings: list[LexborNode]
    preformatted: list[LexborNode]
    unseen: list[LexborNode]
    anchors: list[LexborNode]
    frames: list[LexborNode]
    frame_substitutes: list[LexborNode]
    head: list[LexborNode]
    scripts: list[LexborNode]
    inputs: list[LexborNode]
    menus: list[LexborNode]
    images: list[LexborNode]
    times: list[LexborNode]
    ruby_readings: list[LexborNode]  # printed above their characters, and no part of the line

    def __init__(self, root: LexborNode) -> None:
        # A walk in Python is faster than lexbor's CSS engine with this many selectors.
        groups: list[list[LexborNode]] = [[] for _ in _GROUPS]
        group_of_tag = _GROUP_OF_TAG
        for node in root.traverse():
            if (tag := node.tag_id) in group_of_tag:
                groups[group_of_tag[tag]].append(node)
        vars(self).update(zip(_GROUPS, groups, strict=True))
        self.unseen += self.scripts + self.frame_substitutes + self.ruby_readings
        self.unseen += (node for node in self.head + self.frames if node.tag in ("title", "iframe"))
        self.clickable: list[LexborNode] = []
        # A node is listed once for each selector that it matches.
        for node in {node.mem_id: node for node in root.css("[hidden],[style],[onclick]")}.values():
            attributes = node.attributes
            if "onclick" in attributes:
                self.clickable.append(node)
            # A page that hides all of itself shows it again by script.
            if _is_hidden(attributes) and node.tag not in ("html", "body"):
                self.unseen.append(node)


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found"
    style = ";" + "".join((attributes.get("style") or "").lower().split())
    return ";display:none" in style or ";visibility:hidden" in style
