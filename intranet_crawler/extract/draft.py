"""A file's reading while it is put together from the file's parts."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain, pairwise

from intranet_crawler.extract.formats import BY_ENDING
from intranet_crawler.extract.limits import MAX_HEADINGS, MAX_LINK_TEXT_CHARS, MAX_TEXT_CHARS
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.reading import Attachment, Reading, Source
from intranet_crawler.extract.text import one_line, tidy_lines
from intranet_crawler.extract.titles import best_title
from intranet_crawler.extract.written_dates import is_likely_date

_WORD = re.compile(r"\w+")


class Draft:
    def __init__(self, source: Source) -> None:
        self.titles: list[str] = []  # the likeliest first
        self.headings: list[str] = []
        self.links = LinkList(source.url)
        self.attachments: list[Attachment] = []
        self.remark = ""
        self._modified_at: float | None = None
        self._texts: list[str] = []
        self._lines: set[str] = set()
        self._size = 0
        self._known: set[int] = set()  # hashes of every one, two and three words in the texts learnt so far
        self._learnt = 0

    @property
    def is_empty(self) -> bool:
        return not self._texts

    @property
    def is_full(self) -> bool:
        return self._size >= MAX_TEXT_CHARS

    def add(self, text: str) -> None:
        if not self.is_full and (lines := tidy_lines(text[:MAX_TEXT_CHARS])):
            self._texts.append(lines)
            self._lines.update(lines.splitlines())
            self._size += len(lines)

    def replace_text(self, text: str) -> None:
        """With a better reader's. The links stay, and so do the headings that it has."""
        self._texts.clear()
        self._lines.clear()
        self._known.clear()
        self._size = self._learnt = 0
        self.add(text)
        self.headings = [heading for heading in self.headings if any(heading in each for each in self._texts)]

    def add_missing(self, text: str) -> None:
        """Only the lines that say something new, however another reader has spaced or broken them."""
        for line in tidy_lines(text[:MAX_TEXT_CHARS]).splitlines():
            if self.is_full:
                return
            if line in self._lines:
                continue
            self._learn()
            if not self._known.issuperset(_phrases(line)):
                self.add(line)

    def add_heading(self, heading: str) -> None:
        if len(self.headings) < MAX_HEADINGS and (line := one_line(heading, MAX_LINK_TEXT_CHARS)):
            self.headings.append(line)

    def note_doubt(self) -> None:
        self.remark = "Some text was left out: it may be hidden text, and the file does not let that be checked."

    def date(self, moment: datetime | str | None) -> None:
        """The first date that makes sense is kept. A text is in ISO 8601, and a time with no zone counts as UTC."""
        if moment is None or self._modified_at:
            return
        if isinstance(moment, str):
            try:
                moment = datetime.fromisoformat(moment.strip())
            except ValueError:
                return
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        if is_likely_date(seconds):
            self._modified_at = seconds

    def finish(self, ending: str) -> Reading:
        text = "\n".join(self._texts)
        self.links.add_written_urls(text)
        return Reading(
            content_type=BY_ENDING[ending].content_type,
            title=best_title(*self.titles, text=text),
            text=text,
            headings=self.headings,
            modified_at=self._modified_at,
            links=self.links.links,
            attachments=self.attachments,
            remark=self.remark,
        )

    def _learn(self) -> None:
        for text in self._texts[self._learnt :]:
            self._known.update(_phrases(text))
        self._learnt = len(self._texts)


def _phrases(text: str) -> Iterator[int]:
    words = _WORD.findall(text.casefold())
    return map(hash, chain(words, pairwise(words), zip(words, words[1:], words[2:], strict=False)))
