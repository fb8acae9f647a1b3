"""Pages of placed text: XPS (ECMA-388), and OFD (GB/T 33190), in which Chinese authorities publish."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

from intranet_crawler.documents.positions import Part
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office import properties
from intranet_crawler.extract.office.package import Package, resolve
from intranet_crawler.extract.reading import Attachment, Reading, Source
from intranet_crawler.extract.titles import SizedLine
from intranet_crawler.extract.xml_tree import Element, all_text, find_all, find_text

_NUMBER = re.compile(r"-?\d*\.?\d+")
_XPS_UNIT, _OFD_UNIT = 72 / 96, 72 / 25.4  # in points


class _Run(NamedTuple):
    text: str
    x: float
    y: float
    size: float

    @property
    def end(self) -> float:
        """An estimate, as the font is not read."""
        return self.x + self.size * sum(1 if east_asian_width(each) in "WFA" else 0.5 for each in self.text)


def read_xps(source: Source) -> Reading:
    package = Package(source.body)
    draft = Draft(source)
    package.add_properties(draft)
    sequences = package.related("", "fixedrepresentation")
    documents = _referred_to(package, sequences, "DocumentReference")
    for number, name in enumerate(_referred_to(package, documents, "PageContent"), 1):
        page = package.xml(name)
        draft.begin(Part.PAGE, number)
        _add_runs(_xps_runs(page), _XPS_UNIT, draft)
        for element in find_all(page, "Path", "Glyphs", "Canvas"):
            if "://" in (target := element.get("FixedPage.NavigateUri", "")):
                draft.links.add(target)
    return draft.finish("xps")


def _referred_to(package: Package, parts: list[str], element: str) -> list[str]:
    names = (resolve(part, each.get("Source", "")) for part in parts for each in find_all(package.xml(part), element))
    return list(dict.fromkeys(names))


def _xps_runs(page: Element) -> Iterator[_Run]:
    for glyphs in find_all(page, "Glyphs"):
        x, y, size = (_numbers(glyphs.get(name), 1)[0] for name in ("OriginX", "OriginY", "FontRenderingEmSize"))
        *_, right, down = _numbers(glyphs.get("RenderTransform"), 6)
        yield _Run(glyphs.get("UnicodeString", "").removeprefix("{}"), x + right, y + down, size)


def read_ofd(source: Source) -> Reading:
    package = Package(source.body)
    draft = Draft(source)
    for body in find_all(package.xml("ofd.xml"), "DocBody"):
        properties.add(body, properties.OFD, draft)
        _add_ofd_document(package, resolve("", find_text(body, "DocRoot")), draft)
    return draft.finish("ofd")


def _add_ofd_document(package: Package, name: str, draft: Draft) -> None:
    document = package.xml(name)
    pages = dict.fromkeys(resolve(name, page.get("BaseLoc", "")) for page in find_all(document, "Page"))
    for number, part in enumerate(pages, 1):
        draft.begin(Part.PAGE, number)
        _add_ofd_part(package.xml(part), draft)
    draft.end_parts()
    parts = [resolve(name, page.get("BaseLoc", "")) for page in find_all(document, "TemplatePage")]
    annotations = resolve(name, find_text(document, "Annotations"))
    parts += [resolve(annotations, all_text(each)) for each in find_all(package.xml(annotations), "FileLoc")]
    for part in dict.fromkeys(parts):
        _add_ofd_part(package.xml(part), draft)
    index = resolve(name, find_text(document, "Attachments"))
    for part in dict.fromkeys(resolve(index, all_text(each)) for each in find_all(package.xml(index), "FileLoc")):
        draft.attachments.append(Attachment(part.rpartition("/")[2], package.read(part)))


def _add_ofd_part(part: Element, draft: Draft) -> None:
    _add_runs(_ofd_runs(part), _OFD_UNIT, draft)
    draft.add("\n".join(map(all_text, find_all(part, "Remark"))))
    for action in find_all(part, "URI"):
        draft.links.add(action.get("URI", ""))


def _ofd_runs(page: Element) -> Iterator[_Run]:
    for text_object in find_all(page, "TextObject"):
        left, top = _numbers(text_object.get("Boundary"), 2)
        (size,) = _numbers(text_object.get("Size"), 1)
        across, _, _, down, right, lower = _numbers(text_object.get("CTM") or "1 0 0 1 0 0", 6)
        for code in find_all(text_object, "TextCode"):
            x, y = (_numbers(code.get(name), 1)[0] for name in ("X", "Y"))
            yield _Run(all_text(code), left + x * across + right, top + y * down + lower, size * abs(down))


def _numbers(text: str | None, count: int) -> list[float]:
    """Those that are missing are zero."""
    return [*map(float, _NUMBER.findall(text or "")), *[0.0] * count][:count]


def _add_runs(runs: Iterable[_Run], unit: float, draft: Draft) -> None:
    """A run may be a line, a word or one letter. Only its place says whether it goes on from the last."""
    rows: list[list[_Run]] = []
    for run in runs:
        if rows and abs(run.y - rows[-1][-1].y) <= min(rows[-1][-1].size, run.size) * 0.7:
            rows[-1].append(run)
        else:
            rows.append([run])
    lines = [SizedLine(_line_of(row), row[len(row) // 2].size * unit) for row in rows]
    if draft.is_empty:
        draft.add_opening(lines)
    draft.add("\n".join(line.text for line in lines))


def _line_of(row: list[_Run]) -> str:
    pieces = [row[0].text]
    for last, run in pairwise(row):
        goes_on = last.x <= run.x <= last.end + last.size / 2
        pieces.append(run.text if goes_on else f" {run.text}")
    return "".join(pieces)
