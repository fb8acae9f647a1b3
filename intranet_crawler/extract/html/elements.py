"""One walk over a parsed page, which sorts the elements that matter by what they are wanted for."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

LINK_ATTRIBUTE = re.compile(r"data-(?:[a-z]+-)?href|data-(?:link|url|(?:link|target|detail|page)-url)")

_GROUPS = {
    "blocks": "address blockquote caption center dd details dir dl dt fieldset figcaption figure"
    " hgroup legend li marquee menu p summary textarea",
    "containers": "article aside dialog div footer header main nav ol section table ul",
    "cells": "td",
    "breaks": "br hr option th",
    "headings": "h1 h2 h3 h4 h5 h6",
    "preformatted": "listing plaintext pre xmp",
    "unseen": "audio canvas datalist desc noembed rp style video",
    "templates": "template",
    "anchors": "a area",
    "frames": "embed frame iframe object",
    "frame_substitutes": "noframes",
    "script_substitutes": "noscript",
    "head": "base link meta title",
    "scripts": "script",
    "forms": "form",
    "inputs": "input",
    "buttons": "button",
    "menus": "select",
    "images": "img",
    "times": "time",
    "ruby_readings": "rt",
    "comments": "",
}
_document = LexborHTMLParser("<body><!---->")
_GROUP_OF_TAG = {_document.create_node(tag).tag_id: group for group, tags in _GROUPS.items() for tag in tags.split()}
_GROUP_OF_TAG |= {node.tag_id: "comments" for node in _document.css("body")[0].traverse() if node.is_comment_node}

_SCRIPT_TYPES = frozenset({"", "module", "text/javascript", "application/javascript"})
_LINK_ATTRIBUTE_IN_MARKUP = re.compile(rf"(?:{LINK_ATTRIBUTE.pattern})(?=\s*=)".encode())
# Far quicker than a pattern that ignores case, which is tried in full at every dot of the page.
_DOCUMENT_IN_MARKUP = re.compile(rb"\.(?:pdf|PDF|doc|DOC|xls|XLS|ppt|PPT|rtf|od[tsp]|ofd|wps)")
_NAME_AT_END = re.compile(rb"\s([a-z][a-z0-9_-]*+)\s*+\Z", re.I)
_VALUE_REACH = 500
_NAME_REACH = 50
_MAX_NAMES = 20


Anchor = tuple[LexborNode, str, dict[str, str | None]]  # with its href and all its attributes


class Elements:
    """Each list is in the page's order."""

    blocks: list[LexborNode]
    containers: list[LexborNode]  # blocks that may be a menu, a footer or the main content
    cells: list[LexborNode]  # so may these, in a page that is laid out by a table
    breaks: list[LexborNode]  # these start a line, and need nothing to end it
    headings: list[LexborNode]
    preformatted: list[LexborNode]
    unseen: list[LexborNode]  # by their tag alone
    templates: list[LexborNode]  # the parser keeps their content out of the tree
    anchors: list[Anchor]
    frames: list[LexborNode]
    frame_substitutes: list[LexborNode]
    script_substitutes: list[LexborNode]
    head: list[LexborNode]
    scripts: list[LexborNode]
    forms: list[LexborNode]
    inputs: list[LexborNode]
    buttons: list[LexborNode]
    menus: list[LexborNode]
    images: list[LexborNode]
    times: list[LexborNode]
    ruby_readings: list[LexborNode]  # printed above their characters, and no part of the line
    comments: list[LexborNode]
    may_be_hidden: list[LexborNode]
    with_addresses: list[LexborNode]  # some attribute may hold one
    handlers: list[tuple[LexborNode, str]]  # an element, and the script that a click on it runs

    def __init__(self, document: LexborHTMLParser, markup: bytes) -> None:
        root = document.root
        assert root is not None  # the parser supplies <html>
        # A walk in Python is faster than lexbor's CSS engine with this many selectors.
        groups: dict[str, list[LexborNode]] = {name: [] for name in _GROUPS}
        group_of_tag = {tag: groups[name] for tag, name in _GROUP_OF_TAG.items()}
        for node in root.traverse():
            if (tag := node.tag_id) in group_of_tag:
                group_of_tag[tag].append(node)
        vars(self).update(groups)
        self.root = root
        self.body = document.body  # a frameset has none
        self.unseen += self.scripts + self.frame_substitutes + self.ruby_readings
        self.unseen += (node for node in self.head + self.frames if node.tag in ("title", "iframe"))

        runnable = (node for node in self.scripts if (node.attributes.get("type") or "").lower() in _SCRIPT_TYPES)
        self.programs = [node.text() for node in runnable]  # empty for a script that is in a file
        self.anchors = anchors_among(groups["anchors"])
        self.handlers = [
            (node, unquote(reference.partition(":")[2]))
            for node, reference, _ in self.anchors
            if ":" in reference and reference.lstrip()[:11].lower() == "javascript:"
        ]
        self._sort_by_attributes(markup)

    def _sort_by_attributes(self, markup: bytes) -> None:
        address_names = _address_names(markup)
        selectors = ["[hidden],[style*=is i],[onclick]"]  # "is" is in both "display" and "visibility"
        selectors += (":not(a)[href]" if name == "href" else f"[{name}]" for name in address_names)
        found = self.root.css(",".join(selectors))
        self.may_be_hidden = []
        self.with_addresses = []
        # A node is listed once for each selector that it matches.
        for node in {node.mem_id: node for node in found}.values():
            attributes = node.attributes
            if "hidden" in attributes or "style" in attributes:
                self.may_be_hidden.append(node)
            if not address_names.isdisjoint(attributes):
                self.with_addresses.append(node)
            if handler := attributes.get("onclick"):
                self.handlers.append((node, handler))


def anchors_among(nodes: list[LexborNode]) -> list[Anchor]:
    return [(node, attributes["href"] or "", attributes) for node in nodes if "href" in (attributes := node.attributes)]


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def label_of(node: LexborNode) -> str:
    """The words that a link or a button shows, or that stand for its picture."""
    text = node.text()
    if text and not text.isspace():
        return text
    for candidate in (*node.css("img[alt]"), node):
        attributes = candidate.attributes
        for name in ("alt", "aria-label", "title", "value"):
            if label := attributes.get(name):
                return label
    return ""


def _address_names(markup: bytes) -> set[str]:
    """The attributes that are named as links, and those that hold a document's name somewhere in the page."""
    names = dict.fromkeys(_LINK_ATTRIBUTE_IN_MARKUP.findall(markup)) if b"data-" in markup else {}
    for match in _DOCUMENT_IN_MARKUP.finditer(markup):
        position = match.start()
        equals = markup.rfind(b"=", max(position - _VALUE_REACH, 0), position)
        is_in_text = equals < 0 or b">" in markup[equals:position]
        if not is_in_text and (name := _NAME_AT_END.search(markup, max(equals - _NAME_REACH, 0), equals)):
            names[name[1]] = None
    return {name.decode().lower() for name in list(names)[:_MAX_NAMES]}
