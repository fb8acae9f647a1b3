"""Word's files since 2007. Sections are of ECMA-376, part 1."""

from collections import Counter
from collections.abc import Iterator

from lxml import etree

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office import blocks
from intranet_crawler.extract.office.docx_numbers import write_numbers
from intranet_crawler.extract.office.docx_styles import Styles
from intranet_crawler.extract.office.hidden.docx import erase_in_package
from intranet_crawler.extract.office.package import Package
from intranet_crawler.extract.titles import TITLE_POINTS, SizedLine
from intranet_crawler.extract.xml_tree import Element, attribute, find_all, name_of

_DEFAULT_HALF_POINTS = "20"  # 17.3.2.38


def add_body(package: Package, draft: Draft) -> None:
    """Changes the package to what Word shows."""
    main = package.main_part() or "word/document.xml"
    styles_part = package.part_of(main, "styles")
    checked = erase_in_package(package, main, styles_part, draft)
    body = package.xml(main)
    styles = Styles(package.xml(styles_part))
    numbering_part = package.part_of(main, "numbering")
    numbering = package.xml(numbering_part)
    if len(numbering) and len(body):
        write_numbers(body, numbering, styles)
        package.replace(main, body)
        package.replace(numbering_part, etree.Element(numbering.tag))
    draft.add_opening(_first_page(body, styles))
    blocks.add_sections(blocks.convert(package.zipped(*checked), "docx"), draft)


def _first_page(body: Element, styles: Styles) -> Iterator[SizedLine]:
    has_text = False
    for paragraph in find_all(body, "p"):
        if next(paragraph.iterancestors("{*}Fallback"), None) is not None:  # a second copy, for old programs
            continue
        if has_text and paragraph.find("{*}r/{*}lastRenderedPageBreak") is not None:
            return
        pieces = []
        lengths: Counter[str] = Counter()
        for run in find_all(paragraph, "r"):
            if next(run.iterancestors("{*}p")) is paragraph:  # and not a text box in it
                pieces.append("".join(map(_text_of, run)))
                size = styles.of_run(run, paragraph, "{*}rPr/{*}sz")
                lengths[size if size.isdecimal() else _DEFAULT_HALF_POINTS] += len(pieces[-1].strip())
        if lengths.total():
            has_text = True
            points = int(lengths.most_common(1)[0][0]) / 2
            yield SizedLine("".join(pieces), TITLE_POINTS if styles.is_title(paragraph) else points)
        if has_text and any(attribute(each, "type") == "page" for each in find_all(paragraph, "br")):
            return


def _text_of(element: Element) -> str:
    name = name_of(element)
    return (element.text or "") if name == "t" else {"tab": " ", "br": "\n", "noBreakHyphen": "-"}.get(name, "")
