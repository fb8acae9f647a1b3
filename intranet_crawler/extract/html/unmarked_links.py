"""Addresses that only a page's scripts make into links. Nothing shows that these just read, so each has a hazard."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from intranet_crawler.extract.addresses import is_address, is_document, is_page_name, is_rooted
from intranet_crawler.extract.html.elements import LINK_ATTRIBUTE, Elements, label_of
from intranet_crawler.extract.html.marks import mark_of, mark_of_script, may_follow
from intranet_crawler.extract.html.scripted import named_files, passed_addresses, written_tags
from intranet_crawler.extract.text import short_line
from intranet_crawler.scope.actions.kinds import Hazard

_LABELS = frozenset(["title", "alt", "download", "aria-label", "placeholder", "name", "id", "class", "style"])
_SOURCE_NAME = re.compile(r".*(?:src|href|url|link|pdf)")
_NOT_CLICKED = frozenset(["form", "input", "select", "textarea", "script", "link", "img", "source", "video", "body"])
_ROWS = frozenset(["tr", "td", "li", "article"])
_CARD = re.compile(r"click|card|tile|link", re.I)
_NOT_A_PAGE = re.compile(r"[^?#]*\.(?:m?js|css|json)(?:[?#]|$)", re.I)
_CACHED_SCRIPT_CHARS = 20_000


class Candidate(NamedTuple):
    reference: str
    hazard: Hazard
    text: str = ""
    follow: bool = True


def candidates(elements: Elements) -> Iterator[Candidate]:
    for node, handler in elements.handlers:
        attributes = node.attributes
        hazard = mark_of(attributes) or mark_of_script(handler) or Hazard.BUTTON
        for reference in passed_addresses(handler):
            yield Candidate(reference, hazard, short_line(label_of(node)), may_follow(attributes))
    for node in elements.with_addresses:
        attributes = node.attributes
        for reference in _in_attributes(node.tag or "", attributes):
            yield Candidate(
                reference, mark_of(attributes) or Hazard.BUTTON, short_line(label_of(node)), may_follow(attributes)
            )
    for script in elements.programs:
        yield from _in_short_script(script) if len(script) <= _CACHED_SCRIPT_CHARS else _in_script(script)


def _in_attributes(tag: str, attributes: Mapping[str, str | None]) -> Iterator[str]:
    for name, content in attributes.items():
        value = (content or "").strip()
        if not value or name in _LABELS or name.endswith("action") or _NOT_A_PAGE.match(value):
            continue
        if is_document(value):
            if is_rooted(value) or _SOURCE_NAME.fullmatch(name) or tag == "param":
                yield value
        elif _is_opened_by_click(tag, name, attributes) and (is_address(value) or is_page_name(value)):
            yield value


def _is_opened_by_click(tag: str, name: str, attributes: Mapping[str, str | None]) -> bool:
    if tag in _NOT_CLICKED or not LINK_ATTRIBUTE.fullmatch(name):
        return False
    if name != "data-url":
        return True
    # This name is as often that of an endpoint, so the element has to look like something that is opened.
    looks = f"{attributes.get('role')} {attributes.get('class')}"
    is_control = tag == "button" or mark_of(attributes)
    return not is_control and (tag in _ROWS or bool(_CARD.search(looks)))


@lru_cache(maxsize=256)
def _in_short_script(script: str) -> tuple[Candidate, ...]:
    """A site has the same scripts on most of its pages."""
    return tuple(_in_script(script))


def _in_script(script: str) -> Iterator[Candidate]:
    # Closed, so that a frame does not take the tags after it for its text.
    if markup := "</a></iframe>".join(written_tags(script)).replace("<frame", "<iframe"):
        for node in LexborHTMLParser(markup).css("[href],[src]"):
            attributes = node.attributes
            reference = attributes.get("href") or attributes.get("src") or ""
            yield Candidate(reference, mark_of(attributes) or Hazard.BUTTON, node.text(), may_follow(attributes))
    asks_first = "confirm(" in script
    for reference in named_files(script):
        needs_consent = asks_first and not is_document(reference)
        yield Candidate(reference, Hazard.CONFIRMATION if needs_consent else Hazard.BUTTON)
