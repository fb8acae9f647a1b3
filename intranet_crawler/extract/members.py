"""The files inside an archive, a mail or a PDF file, each read as a document of its own."""

import time
from collections.abc import Callable
from itertools import count
from urllib.parse import quote

from msgspec.structs import replace

from intranet_crawler.extract import formats
from intranet_crawler.extract.limits import (
    MAX_CONTAINER_NESTING,
    MAX_MEMBER_PATH_CHARS,
    MAX_MEMBERS,
    MAX_MEMBERS_TEXT_CHARS,
    MAX_UNPACKED_BYTES,
    MB,
)
from intranet_crawler.extract.reading import Attachment, Reading, Source
from intranet_crawler.extract.text import one_line
from intranet_crawler.extract.written_dates import is_likely_date
from intranet_crawler.scope.archives import NOT_OPENED
from intranet_crawler.states import Reason

# A member has no place on the server, so its relative links must lead nowhere.
_NOWHERE = "member:/"
_NAMED_IN_REMARK = 3


class Members:
    """The limits hold for one downloaded file, with all that is nested in it."""

    def __init__(self, container: Reading, source: Source, read: Callable[[Source], Reading]) -> None:
        self._container = container
        self._source = source
        self._read = read
        self._labels = dict.fromkeys(container.reader.split())
        self._links = {link.url for link in container.links}
        self._paths: set[str] = set()
        self._left_out: list[str] = []
        self._bytes = 0
        self._characters = 0

    def read(self) -> None:
        """Turns the container's attachments into its members. It takes over their links and their labels."""
        container = self._container
        self._read_attachments(container, nesting=1)
        container.reader = " ".join(self._labels)
        if self._left_out:
            examples = " ".join(self._left_out[:_NAMED_IN_REMARK])
            container.add_remark(f"Files left out: {len(self._left_out):,}. {examples}")

    def _read_attachments(self, parent: Reading, nesting: int) -> None:
        attachments = parent.attachments
        parent.attachments = []
        for attachment in attachments:
            path = self._new_path(parent.member, attachment.name)
            self._bytes += len(attachment.body)
            if problem := attachment.problem or self._limit_passed(nesting):
                self._left_out.append(f"{path}: {problem}")
            elif member := self._read_one(attachment, path):
                member.modified_at = member.modified_at or parent.modified_at
                member.noarchive |= parent.noarchive
                self._take(member)
                self._read_attachments(member, nesting + 1)

    def _read_one(self, attachment: Attachment, path: str) -> Reading | None:
        outer = self._source
        member = self._read(
            Source(
                url=_NOWHERE + quote(path),
                body=attachment.body,
                content_type=attachment.content_type,
                agent=outer.agent,
                archives=outer.archives,
                ocr=outer.ocr,
                deadline=outer.deadline,
            )
        )
        if refusal := member.refusal:
            if refusal.rule == NOT_OPENED.rule:
                self._labels[formats.ARCHIVES_OFF] = None
            if refusal.rule or refusal.reason != Reason.MEDIA:  # a logo is no loss
                self._left_out.append(f"{path}: {refusal.detail.rstrip('.')}.")
            return None
        if member.noindex or member.is_sitemap:
            return None
        member.member = path
        if member.modified_at is None and attachment.modified_at and is_likely_date(attachment.modified_at):
            member.modified_at = attachment.modified_at
        return member

    def _take(self, member: Reading) -> None:
        container = self._container
        container.members.append(member)
        self._characters += len(member.text)
        self._labels.update(dict.fromkeys(member.reader.split()))
        for link in member.links:
            if not link.url.startswith(_NOWHERE) and link.url not in self._links:
                self._links.add(link.url)
                container.links.append(replace(link, follow=link.follow and not container.nofollow))
        member.links = []

    def _new_path(self, folder: str, name: str) -> str:
        """Two attachments may have one name."""
        name = one_line(name, MAX_MEMBER_PATH_CHARS) or "attachment"
        path = f"{folder}/{name}" if folder else name
        stem, dot, ending = path.rpartition(".") if "." in name else (path, "", "")
        numbered = (f"{stem} ({number}){dot}{ending}" for number in count(2))
        while path in self._paths:
            path = next(numbered)
        self._paths.add(path)
        return path

    def _limit_passed(self, nesting: int) -> str | None:
        if nesting > MAX_CONTAINER_NESTING:
            return f"It is nested more than {MAX_CONTAINER_NESTING} deep."
        if len(self._paths) > MAX_MEMBERS:
            return f"It comes after the first {MAX_MEMBERS:,} files."
        if self._bytes > MAX_UNPACKED_BYTES:
            return f"It comes after the first {MAX_UNPACKED_BYTES // MB} MB."
        if self._characters > MAX_MEMBERS_TEXT_CHARS:
            return f"It comes after the first {MAX_MEMBERS_TEXT_CHARS:,} characters."
        # In the time for OCR it is the scans that give up, so that no other member is lost to them.
        if not self._source.ocr and self._source.deadline and time.monotonic() > self._source.deadline:
            return "The time ran out; INTRANET_READ_TIMEOUT sets it."
        return None
