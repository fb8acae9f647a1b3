"""When a page says that it last changed: in meta tags, JSON-LD or <time>. Dates in its prose are not read."""

import re
from collections.abc import Callable, Iterator

from selectolax.lexbor import LexborNode

from intranet_crawler.extract.html.elements import Elements
from intranet_crawler.extract.written_dates import parse_date

# Vocabularies differ in their prefixes and spellings, as `article:modified_time` and `DC.Date.Modified`.
_CHANGED = re.compile(r"modif|updated|revised|revision.?date|lastmod|last.?(?:update|edit|saved)|changed", re.I)
_PUBLISHED = re.compile(r"publish|pub.?date|created|issued|posted|(?:^|[.:])date$", re.I)
_LINKED_DATA = re.compile(r'"(date(?:Modified|Published|Created))"\s*:\s*"([^"]{8,40})"')
_MAX_TIMES = 50


def modified_at(meta: dict[str, str], elements: Elements, is_main: Callable[[LexborNode], bool]) -> float | None:
    """The date of the last change, or else that of publication, or else the first one that the main text shows."""
    times = elements.times[:_MAX_TIMES]
    named = [*meta.items(), *_linked_dates(elements.scripts)]
    named += (_named_date(node) for node in times if is_main(node))
    for kind in (_CHANGED, _PUBLISHED):
        for name, value in named:
            if kind.search(name) and (moment := parse_date(value)):
                return moment
    shown = (parse_date(_named_date(node)[1]) for node in times if is_main(node))
    return next(filter(None, shown), None)


def _linked_dates(scripts: list[LexborNode]) -> Iterator[tuple[str, str]]:
    """JSON-LD is often invalid, and its dates can be told without parsing it."""
    for node in scripts:
        if node.attributes.get("type") == "application/ld+json":
            yield from _LINKED_DATA.findall(node.text())


def _named_date(node: LexborNode) -> tuple[str, str]:
    attributes = node.attributes
    name = f"{attributes.get('itemprop') or ''} {attributes.get('class') or ''}"
    return name, attributes.get("datetime") or node.text()
