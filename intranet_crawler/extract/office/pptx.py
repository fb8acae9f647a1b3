"""PowerPoint's files since 2007. anydoc is given a slide at a time, and never a hidden one (ECMA-376, 19.3.1.38)."""

import math
from collections.abc import Iterator

from intranet_crawler.documents.positions import Part
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office import blocks
from intranet_crawler.extract.office.ooxml import Parts
from intranet_crawler.extract.office.package import RELATIONS, SCHEMAS, Package, unescaped
from intranet_crawler.extract.titles import GAP, TITLE_POINTS, SizedLine
from intranet_crawler.extract.xml_tree import Element, all_text, find_all, remove

_ONE_SLIDE = (
    f'<presentation xmlns="{SCHEMAS}/presentationml/2006/main" xmlns:r="{RELATIONS}">'
    '<sldIdLst><sldId id="256" r:id="slide"/></sldIdLst></presentation>'
)
_READ_WITH_A_SLIDE = ("slideLayout", "notesSlide", "chart", "diagramData")
_TEXT_POINTS = 18  # the size that PowerPoint starts with
_MOST_ON_A_COVER = 4  # paragraphs in one box. More are a list, whose items do not run on


def add_slides(package: Package, parts: Parts, draft: Draft) -> None:
    main = package.main_part() or "ppt/presentation.xml"
    slides = package.listed(main, "sldId")
    if not slides:
        raise blocks.DamagedError("The presentation is damaged, or has no slides.")
    for number, (_, name) in enumerate(slides, 1):
        if draft.is_full:
            break
        slide = package.xml(name)
        if not len(slide):
            draft.note_damage()
        elif slide.get("show") not in ("0", "false"):
            _erase_hidden_shapes(package, name, slide)
            if not draft.opening and draft.is_empty:
                draft.add_opening(_sized_lines(slide))
            draft.begin(Part.SLIDE, number)
            _add_slide(package, name, draft)
            parts.add("slide", name)
    draft.end_parts()


def _add_slide(package: Package, name: str, draft: Draft) -> None:
    others = [other for kind in _READ_WITH_A_SLIDE for other in package.related(name, kind)]
    masters = [master for other in others for master in package.related(other, "slideMaster")]
    try:
        document = blocks.convert(package.excerpt(_ONE_SLIDE, "slide", name, *others, *masters), "pptx")
    except blocks.DamagedError:
        return  # its text is still read with its parts
    for block in document.blocks:
        text = unescaped(blocks.text_of([block], draft))
        if block.kind == "heading":
            draft.add_heading(text)
        draft.add(text)


def _erase_hidden_shapes(package: Package, name: str, slide: Element) -> None:
    marks = [each for each in find_all(slide, "cNvPr") if each.get("hidden") in ("1", "true")]
    if marks:
        with package.changing(name, slide):
            for shape in [shape for mark in marks for shape in list(mark.iterancestors())[1:2]]:
                remove(shape)


def _sized_lines(slide: Element) -> Iterator[SizedLine]:
    """A title's size is mostly its layout's. Where a slide has one, no other text is larger for our purpose."""
    shapes = [shape for shape in find_all(slide, "sp") if all_text(shape).strip()]
    titles = list(filter(_is_title, shapes))
    for shape in titles[:1] or sorted(shapes, key=_top):
        paragraphs = list(find_all(shape, "p"))
        for paragraph in paragraphs:
            if len(paragraphs) > _MOST_ON_A_COVER:
                yield GAP
            text = "".join(each.text or "\n" for each in find_all(paragraph, "t", "br"))
            sizes = [int(size) / 100 for run in find_all(paragraph, "rPr") if (size := run.get("sz", "")).isdecimal()]
            yield SizedLine(unescaped(text), TITLE_POINTS if titles else max(sizes, default=_TEXT_POINTS))


def _top(shape: Element) -> float:
    """Shapes are stored from back to front. One that takes its place from the layout is a body or a footer."""
    offset = shape.find("{*}spPr/{*}xfrm/{*}off")
    top = "" if offset is None else offset.get("y", "")
    return int(top) if top.removeprefix("-").isdecimal() else math.inf


def _is_title(shape: Element) -> bool:
    return any(placeholder.get("type") in ("title", "ctrTitle") for placeholder in find_all(shape, "ph"))
