"""What a page says about itself. Browsers honour these tags wherever they stand."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from intranet_crawler.extract.directives import meta_directives, refresh_target
from intranet_crawler.extract.html.elements import ancestors
from intranet_crawler.extract.limits import MAX_TITLE_CHARS
from intranet_crawler.extract.text import one_line

_FOLLOWED_RELATIONS = frozenset({"next", "prev", "previous"})
_SUMMARY_NAMES = ("description", "keywords", "dc.subject", "dcterms.subject", "abstract", "article:tag")


@dataclass
class Head:
    title: str | None = None
    base: str | None = None
    canonical: str | None = None
    refresh: str = ""
    references: list[str] = field(default_factory=list)
    directives: set[str] = field(default_factory=set)
    summaries: list[str] = field(default_factory=list)  # its descriptions and keywords
    generators: list[str] = field(default_factory=list)
    style_sheets: list[str] = field(default_factory=list)
    meta: dict[str, str] = field(default_factory=dict)  # the first content of every other name, which is in lower case


def read_head(nodes: list[LexborNode], agent: str) -> Head:
    head = Head()
    for node in nodes:
        tag = node.tag
        if tag == "meta":
            _read_meta(node.attributes, head, agent)
        elif tag == "link":
            _read_link(node.attributes, head)
        elif tag == "base":
            if head.base is None:
                head.base = node.attributes.get("href")
        elif head.title is None and not _is_in_drawing(node):
            head.title = one_line(node.text(), MAX_TITLE_CHARS)
    return head


def _read_meta(attributes: dict[str, str | None], head: Head, agent: str) -> None:
    content = attributes.get("content")
    if not content:
        return
    name = next(filter(None, map(attributes.get, ("name", "http-equiv", "property", "itemprop"))), "").strip().lower()
    if name in ("robots", "x-robots-tag", agent):
        head.directives |= meta_directives(content)
    elif name == "refresh":
        head.refresh = refresh_target(content)
        head.references.append(head.refresh)
    elif name == "generator":
        head.generators.append(content)
    elif name.endswith(_SUMMARY_NAMES):
        head.summaries.append(content)
    else:
        head.meta.setdefault(name, content)


def _read_link(attributes: dict[str, str | None], head: Head) -> None:
    reference = attributes.get("href")
    if reference is None:
        return
    relations = (attributes.get("rel") or "").lower().split()
    if "canonical" in relations:
        head.canonical = head.canonical or reference
    elif "stylesheet" in relations:
        head.style_sheets.append(reference)
    elif not _FOLLOWED_RELATIONS.isdisjoint(relations):
        head.references.append(reference)


def _is_in_drawing(node: LexborNode) -> bool:
    """An SVG picture has titles of its own."""
    return any(parent.tag == "svg" for parent in ancestors(node))
