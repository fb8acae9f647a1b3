"""The text of a PDF file's pages. It is kept until the last, since the whole file tells how a word is spelt."""

from contextlib import closing
from typing import NamedTuple

import pypdfium2

from intranet_crawler.documents.positions import Part
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.limits import MAX_TEXT_CHARS
from intranet_crawler.extract.pdf import annotations, outline
from intranet_crawler.extract.pdf.accents import place_accents
from intranet_crawler.extract.pdf.characters import Characters
from intranet_crawler.extract.pdf.columns import text_in_reading_order
from intranet_crawler.extract.pdf.hyphens import has_broken_words, join_broken_words, vocabulary
from intranet_crawler.extract.pdf.ligatures import Ligatures
from intranet_crawler.extract.pdf.lines import break_after_hyphens
from intranet_crawler.extract.pdf.opening import opening_of
from intranet_crawler.extract.pdf.scans import Scans, is_garbled
from intranet_crawler.extract.pdf.words import WordBreaks

_TITLE_PAGES = 3


class _Page(NamedTuple):
    number: int  # from 0
    text: str
    comments: str


class Pages:
    def __init__(self, document: pypdfium2.PdfDocument, draft: Draft, scans: Scans) -> None:
        self._document = document
        self._draft = draft
        self._scans = scans
        self._ligatures = Ligatures()
        self._word_breaks = WordBreaks()
        self._pages: list[_Page] = []
        self._size = 0

    @property
    def is_full(self) -> bool:
        return self._size > MAX_TEXT_CHARS

    def read(self, number: int) -> None:
        with closing(self._document[number]) as page, closing(page.get_textpage()) as text_page:
            for url, area in annotations.links(self._document, page):
                self._draft.links.add(url, text_page.get_text_bounded(area.left, area.bottom, area.right, area.top))
            characters = Characters(text_page)
            garbled = is_garbled(characters)
            # A cover may be blank, or a picture.
            is_opening = number < _TITLE_PAGES and not self._size
            if scanned := self._scans.lines_of(page, characters.text, is_garbled=garbled):
                text = "\n".join(line.text for line in scanned)
                if is_opening:
                    self._draft.add_opening(scanned)
            else:
                text = self._text_of(characters)
                if is_opening and not garbled:
                    self._draft.opening = opening_of(characters)
            comments = "\n".join(dict.fromkeys(annotations.comments_and_values(self._document, page)))
        self._pages.append(_Page(number, text, comments))
        self._size += len(text) + len(comments)

    def add_to_draft(self, bookmarks: dict[int | None, list[str]]) -> None:
        draft = self._draft
        for page, text in zip(self._pages, self._respelt(), strict=True):
            draft.begin(Part.PAGE, page.number + 1)
            for title, stretch in outline.split_at_bookmarks(text, bookmarks.get(page.number, [])):
                if title is not None:
                    draft.begin(Part.SECTION, name=title)
                draft.add(stretch)
            draft.add(page.comments)
        draft.end_parts()

    def _text_of(self, characters: Characters) -> str:
        self._ligatures.mark(characters)
        break_after_hyphens(characters)
        place_accents(characters)
        self._word_breaks.correct(characters)
        return text_in_reading_order(characters)

    def _respelt(self) -> list[str]:
        texts = [page.text for page in self._pages]
        whole = "\n".join(texts)
        if not (self._ligatures or has_broken_words(whole)):
            return texts
        words = vocabulary(whole)
        if self._ligatures:
            table = self._ligatures.table(whole, words)
            texts = [text.translate(table) for text in texts]
            self._draft.opening = [line._replace(text=line.text.translate(table)) for line in self._draft.opening]
        return join_broken_words(texts, words)
