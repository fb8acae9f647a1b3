"""Pages of placed text: XPS (ECMA-388), and OFD (GB/T 33190), in which Chinese authorities publish."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from unicodedata import east_asian_width

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.package import Package, resolve
from intranet_crawler.extract.reading import Attachment, Reading, Source
from intranet_crawler.extract.xml_tree import Element, all_text, find_all, find_text

_NUMBER = re.compile(r"-?\d*\.?\d+")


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
    for name in _referred_to(package, documents, "PageContent"):
        page = package.xml(name)
        draft.add(_join(_xps_runs(page)))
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
        draft.titles.append(find_text(body, "Title"))
        draft.date(find_text(body, "ModDate"))
        draft.date(find_text(body, "CreationDate"))
        _add_ofd_document(package, resolve("", find_text(body, "DocRoot")), draft)
    return draft.finish("ofd")


def _add_ofd_document(package: Package, name: str, draft: Draft) -> None:
    document = package.xml(name)
    pages = [*find_all(document, "Page"), *find_all(document, "TemplatePage")]
    parts = [resolve(name, page.get("BaseLoc", "")) for page in pages]
    annotations = resolve(name, find_text(document, "Annotations"))
    parts += [resolve(annotations, all_text(each)) for each in find_all(package.xml(annotations), "FileLoc")]
    for part in dict.fromkeys(parts):
        page = package.xml(part)
        draft.add(_join(_ofd_runs(page)))
        draft.add("\n".join(map(all_text, find_all(page, "Remark"))))
        for action in find_all(page, "URI"):
            draft.links.add(action.get("URI", ""))
    index = resolve(name, find_text(document, "Attachments"))
    for part in dict.fromkeys(resolve(index, all_text(each)) for each in find_all(package.xml(index), "FileLoc")):
        draft.attachments.append(Attachment(part.rpartition("/")[2], package.read(part)))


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


def _join(runs: Iterable[_Run]) -> str:
    """A run may be a line, a word or one letter. Only its place says whether it goes on from the last."""
    pieces = []
    last = None
    for run in runs:
        if last and abs(run.y - last.y) > min(last.size, run.size) * 0.7:
            pieces.append("\n")
        elif last and not last.x <= run.x <= last.end + last.size / 2:
            pieces.append(" ")
        pieces.append(run.text)
        last = run
    return "".join(pieces)
