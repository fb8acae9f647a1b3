"""Visio drawings in the XML format of 2013 (MS-VSDX)."""

from intranet_crawler.documents.positions import Part
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.package import Package
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.xml_tree import Element, all_text, attribute, find_all


def read_visio(source: Source) -> Reading:
    package = Package(source.body)
    draft = Draft(source)
    package.add_properties(draft)
    for document in package.related("", "document"):
        masters = _master_texts(package, document)
        for index in package.related(document, "pages"):
            for number, page in enumerate(_pages(package, index), 1):
                draft.begin(Part.PAGE, number)
                _add_page(package.xml(page), masters, draft)
        draft.end_parts()
        for comments in package.related(document, "comments"):
            draft.add("\n".join(map(all_text, find_all(package.xml(comments), "CommentEntry"))))
    return draft.finish("vsdx")


def _pages(package: Package, index: str) -> list[str]:
    """In the order of their tabs."""
    listed = [name for _, name in package.listed(index, "Rel")]
    return listed or package.related(index, "page")


def _master_texts(package: Package, document: str) -> dict[str, str]:
    texts = {}
    for index in package.related(document, "masters"):
        parts = {relation.id: relation.target for relation in package.relations(index)}
        for master in find_all(package.xml(index), "Master"):
            for reference in find_all(master, "Rel"):
                shapes = package.xml(parts.get(attribute(reference, "id"), ""))
                texts[master.get("ID", "")] = "\n".join(map(all_text, find_all(shapes, "Text")))
    return texts


def _add_page(page: Element, masters: dict[str, str], draft: Draft) -> None:
    draft.add("\n".join(map(all_text, find_all(page, "Text"))))
    for shape in find_all(page, "Shape"):
        if shape.find(".//{*}Text") is None:  # it shows its master's
            draft.add_missing(masters.get(shape.get("Master", ""), ""))
    for cell in page.iterfind(".//{*}Section[@N='Hyperlink']/{*}Row/{*}Cell[@N='Address']"):
        if address := cell.get("V"):
            draft.links.add(address)
