"""A file's title, subject and dates, in the formats that keep them in XML."""

from collections.abc import Callable
from typing import NamedTuple

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.xml_tree import Element, all_text, find_all, find_text


class Names(NamedTuple):
    title: str
    hints: tuple[str, ...]
    dates: tuple[str, ...]  # that of the last change comes first


OFFICE_XML = Names("title", ("subject", "keywords", "description"), ("modified", "created"))
OFFICE_2003 = Names("Title", ("Subject", "Keywords", "Description"), ("LastSaved", "Created"))
OPEN_DOCUMENT = Names("title", ("subject", "keyword", "description"), ("date", "creation-date"))
EPUB = Names("title", ("subject", "description"), ("date",))
OFD = Names("Title", ("Subject", "Abstract", "Keyword"), ("ModDate", "CreationDate"))


def add(root: Element, names: Names, draft: Draft, unescaped: Callable[[str], str] = str) -> None:
    draft.titles.append(unescaped(find_text(root, names.title)))
    for name in names.hints:
        for hint in find_all(root, name):
            draft.add_hint(unescaped(all_text(hint)))
    for name in names.dates:
        draft.date(find_text(root, name))
