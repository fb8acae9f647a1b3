"""A file's reading while it is put together from the file's parts."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, islice, pairwise

from msgspec.structs import replace

from intranet_crawler.documents.positions import Part, Position
from intranet_crawler.extract.formats import BY_ENDING
from intranet_crawler.extract.limits import MAX_HEADINGS, MAX_LINK_TEXT_CHARS, MAX_SECTIONS, MAX_TEXT_CHARS
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.reading import Attachment, Reading, Source
from intranet_crawler.extract.text import one_line, tidy_lines
from intranet_crawler.extract.titles import GAP, SizedLine, file_title
from intranet_crawler.extract.written_dates import likely_seconds, parse_date

_WORD = re.compile(r"\w+")
_HINT_CHARS = 1000
_OPENING_LINES = 40


class Draft:
    def __init__(self, source: Source) -> None:
        self.titles: list[str] = []  # from its properties, the likeliest first
        self.opening: list[SizedLine] = []  # the lines of its first page or slide, from the top
        self.fallback_title = ""  # for want of either: a heading that opens it
        self.headings: list[str] = []
        self.links = LinkList(source.url)
        self.attachments: list[Attachment] = []
        self.remark = ""
        self._modified_at: float | None = None
        self._texts: list[str] = []
        self._hints: list[str] = []
        self._positions: list[Position] = []
        self._open: dict[Part, Position] = {}  # their ends are not known yet
        self._sections = 0
        self._lines: set[str] = set()  # of the texts learnt so far
        self._size = 0  # with a line break after each text
        self._known: set[int] = set()  # hashes of every one, two and three words in the texts learnt so far
        self._learnt = 0

    @property
    def is_empty(self) -> bool:
        return not self._texts

    @property
    def is_full(self) -> bool:
        """It has more than a record keeps, which is remarked on when it is cut."""
        return self._size > MAX_TEXT_CHARS + 1

    def add(self, text: str) -> None:
        if not self.is_full and (lines := tidy_lines(text)):
            self._texts.append(lines)
            self._size += len(lines) + 1

    def begin(self, kind: Part, number: int = 0, name: str = "") -> None:
        """The text that is added from now on lies in this part. A section runs on over pages, but not over slides."""
        if kind in (Part.PAGE, Part.SECTION):
            self._end(kind)
        else:
            self.end_parts()
        if kind is Part.SECTION:
            self._sections += 1
        if kind is not Part.SECTION or (name and self._sections <= MAX_SECTIONS):
            self._open[kind] = Position(kind, self._size, 0, number, one_line(name, MAX_LINK_TEXT_CHARS))

    def end_parts(self) -> None:
        """The text that is added from now on lies in no page, slide, sheet or section."""
        for kind in list(self._open):
            self._end(kind)

    def add_missing(self, text: str) -> None:
        """Only the lines that say something new, however another reader has spaced or broken them."""
        for line in tidy_lines(text).splitlines():
            if self.is_full:
                return
            self._learn()
            if line not in self._lines and not self._known.issuperset(_phrases(line)):
                self.add(line)

    def add_heading(self, heading: str) -> None:
        if len(self.headings) < MAX_HEADINGS and (line := one_line(heading, MAX_LINK_TEXT_CHARS)):
            self.headings.append(line)

    def add_hint(self, hint: str) -> None:
        """Words that find the file and are no part of its text: its subject, keywords or description."""
        self._hints.append(one_line(hint, _HINT_CHARS))

    def add_opening(self, lines: Iterable[SizedLine]) -> None:
        """No more lines are asked for than a title is looked for in."""
        self.opening += islice((line for line in lines if line.text.strip() or line == GAP), _OPENING_LINES)

    def note_damage(self) -> None:
        self.remark = self.remark or "A part of it is damaged, and was left out."

    def note_doubt(self) -> None:
        self.remark = "Some text was left out: it may be hidden text, and the file does not let that be checked."

    def date(self, moment: datetime | str) -> None:
        """The first date that makes sense is kept."""
        if self._modified_at is None:
            self._modified_at = parse_date(moment) if isinstance(moment, str) else likely_seconds(moment)

    def finish(self, ending: str) -> Reading:
        text = "\n".join(self._texts)
        self.links.add_written_urls(text)
        self.end_parts()
        title = file_title(self.titles, self.opening, self.fallback_title, text)
        return Reading(
            content_type=BY_ENDING[ending].content_type,
            title=title,
            text=text,
            headings=self.headings,
            hints="\n".join(dict.fromkeys(filter(None, self._hints))),
            positions=sorted(self._positions, key=lambda each: (each.start, each.kind is Part.SECTION)),
            modified_at=self._modified_at,
            links=self.links.links,
            attachments=self.attachments,
            remark=self.remark,
        )

    def _end(self, kind: Part) -> None:
        position = self._open.pop(kind, None)
        if position and position.start < self._size:
            self._positions.append(replace(position, end=self._size - 1))

    def _learn(self) -> None:
        text = "\n".join(self._texts[self._learnt :])
        self._lines.update(text.splitlines())
        self._known.update(_phrases(text))
        self._learnt = len(self._texts)


def _phrases(text: str) -> Iterator[int]:
    words = _WORD.findall(text.casefold())
    return map(hash, chain(words, pairwise(words), zip(words, words[1:], words[2:], strict=False)))
