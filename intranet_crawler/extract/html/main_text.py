"""Which stretches of a page are its own text. What a region is called is weighed against what it holds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from intranet_crawler.extract.html.regions import Kind

_PROSE_LINE_CHARS = 100  # no entry of a menu is this long
_PROSE_UNDER_TITLE = 100  # this much prose under the page's title makes an article of a "sidebar"
_PROSE_ALONE = 1000
_ACCESSORY_SHARE = 0.4  # of the page's text
_SHARE_WITH_TITLE = 0.5
_SHARE_WITHOUT_TITLE = 0.8
_LABEL_WORD = re.compile(r"\w+")
_LEGAL_LINE = re.compile(r"©|\bcopyright\b.{0,12}\b\d{4}\b|all rights reserved|powered by|版权所有|icp备", re.I)
_LEGAL_REACH = 3  # lines from the end
_LEGAL_LINE_CHARS = 200


@dataclass(slots=True, eq=False)
class Region:
    kind: Kind | None  # None for the whole page
    parent: "Region | None" = None
    # What it holds, less what is dropped from it.
    chars: int = 0
    prose: int = 0
    has_title: bool = False
    has_main: bool = False
    is_dropped: bool = False
    # What it stands in, itself included.
    in_menu: bool = False
    in_banner: bool = False
    in_main: bool = False
    in_article: bool = False
    in_core: bool = False

    def adopt(self) -> None:
        """Takes on its parent's surroundings."""
        parent = self.parent or self
        self.in_menu = parent.in_menu or self.kind is Kind.MENU
        self.in_banner = parent.in_banner or self.kind is Kind.BANNER
        self.in_main = parent.in_main or self.kind is Kind.MAIN
        self.in_article = parent.in_article or self.kind is Kind.ARTICLE


class Stretch(NamedTuple):
    lines: str
    region: Region  # the innermost


def main_text(stretches: list[Stretch], regions: list[Region], headings: set[str], labels: Iterable[str]) -> str:
    """`regions` are in the order that they open, the whole page first. `labels` are the texts of its first links."""
    _drop_boilerplate(stretches, regions)
    kept = [stretch for stretch in stretches if not stretch.region.is_dropped]
    in_main = [stretch for stretch in kept if stretch.region.in_main]
    has_core = _mark_core(regions, in_main or kept)
    texts: list[str] = []
    first_title = None
    for lines, region in in_main or kept:
        if region.kind is Kind.TITLE and first_title is None:
            first_title = len(texts)
        if region.in_banner and not (region.in_main or region.in_article):
            lines = "\n".join(line for line in lines.split("\n") if line in headings)
        elif has_core and not (region.in_core or region.in_article or region.kind is Kind.TITLE):
            lines = "\n".join(line for line in lines.split("\n") if len(line) > _PROSE_LINE_CHARS)
        texts.append(lines)
    if first_title and not in_main:
        texts = _without_leading_links(texts[:first_title], texts[first_title:], labels)
    text = "\n".join(filter(None, texts))
    return text if in_main or has_core else _without_legal_lines(text)


def _drop_boilerplate(stretches: list[Stretch], regions: list[Region]) -> None:
    for region in regions:
        region.adopt()
    free_chars = free_prose = 0  # outside every menu
    for lines, region in stretches:
        prose = _prose_chars(lines)
        region.chars += len(lines)
        region.prose += prose
        if not region.in_menu:
            free_chars += len(lines)
            free_prose += prose

    for region in reversed(regions):
        region.has_title |= region.kind is Kind.TITLE
        region.has_main |= region.kind is Kind.MAIN and region.chars > 0
        region.is_dropped = _is_boilerplate(region, free_chars, free_prose)
        if (parent := region.parent) and not region.is_dropped:
            parent.chars += region.chars
            parent.prose += region.prose
            parent.has_title |= region.has_title
            parent.has_main |= region.has_main
    for region in regions:
        region.is_dropped |= bool(region.parent and region.parent.is_dropped)


def _is_boilerplate(region: Region, free_chars: int, free_prose: int) -> bool:
    """A wrapper is often named for the sidebar that it has, and a menu with no end tag swallows the page."""
    if region.has_main:
        return False
    if region.kind is Kind.MENU:
        least = _PROSE_UNDER_TITLE if region.has_title else _PROSE_ALONE
        return region.prose <= max(least, 2 * free_prose)
    if region.kind is Kind.ACCESSORY and 2 * region.prose > region.chars:
        return False
    if region.kind in (Kind.ACCESSORY, Kind.NOTICE):
        holds_the_text = region.chars > _ACCESSORY_SHARE * free_chars
        holds_the_prose = 2 * region.prose > max(free_prose, _PROSE_ALONE)
        return not (holds_the_text or holds_the_prose or region.has_title)
    return False


def _mark_core(regions: list[Region], stretches: list[Stretch]) -> bool:
    """Finds the innermost region that is named as the content and holds the bulk of the text, if there is one."""
    chars = sum(len(stretch.lines) for stretch in stretches)
    core = next((region for region in reversed(regions) if _is_core(region, chars, regions[0].prose)), None)
    if core is None:
        return False
    for region in regions:
        region.in_core = region is core or bool(region.parent and region.parent.in_core)
    return True


def _is_core(region: Region, page_chars: int, page_prose: int) -> bool:
    if region.kind not in (Kind.CONTENT, Kind.ARTICLE) or region.is_dropped or region.chars > page_chars:
        return False
    if not region.has_title:
        return region.chars > _SHARE_WITHOUT_TITLE * page_chars
    holds_the_prose = region.prose > max(_PROSE_ALONE, _SHARE_WITH_TITLE * page_prose)
    return holds_the_prose or region.chars > _SHARE_WITH_TITLE * page_chars


def _prose_chars(lines: str) -> int:
    if len(lines) <= _PROSE_LINE_CHARS:
        return 0
    return sum(length for length in map(len, lines.split("\n")) if length > _PROSE_LINE_CHARS)


def _without_leading_links(before: list[str], from_title: list[str], labels: Iterable[str]) -> list[str]:
    """Links above a page's title are a menu, however they are marked up. Those below it may be its contents."""
    lines = "\n".join(before).split("\n")
    is_mid_page = any(len(line) > 2 * _PROSE_LINE_CHARS for line in lines)
    if is_mid_page or not any(lines):
        return before + from_title
    words = set(_LABEL_WORD.findall(" ".join(labels)))
    return [line for line in lines if not words.issuperset(_LABEL_WORD.findall(line))] + from_title


def _without_legal_lines(text: str) -> str:
    rest, *last = text.rsplit("\n", _LEGAL_REACH)
    own = [line for line in last if len(line) > _LEGAL_LINE_CHARS or not _LEGAL_LINE.search(line)]
    return text if own == last else "\n".join([rest, *own])
