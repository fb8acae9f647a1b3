"""The last item pipeline, which writes a page's record and its links to the store."""

import time
from contextvars import ContextVar
from typing import Any, NamedTuple, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from intranet_crawler.components.services import services_of
from intranet_crawler.components.visit import Visit
from intranet_crawler.documents.content import Content
from intranet_crawler.documents.document import Document, Standing
from intranet_crawler.extract.reading import Reading
from intranet_crawler.frontier.messages import Read
from intranet_crawler.items import PageItem


class Passage(NamedTuple):
    """A record on its way through the pipelines, which may replace the item with any other."""

    visit: Visit
    member: Reading | None = None  # None for the URL's own record


current_passage: ContextVar[Passage | None] = ContextVar("current_passage", default=None)


class StorePipeline:
    """Items of other kinds, from a user's callbacks, pass through."""

    def __init__(self, crawler: Crawler) -> None:
        self._services = services_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        passage = current_passage.get()
        if passage is None or not isinstance(passage.visit.outcome, Read):
            return item
        visit, member = passage
        fields = ItemAdapter(item)
        if member:
            visit.member_documents.append(self._document(fields, visit, member))
            fields["published"] = visit.member_documents[-1].access.published
        else:
            self._store(fields, visit, passage.visit.outcome)
        return item

    def _store(self, fields: ItemAdapter, visit: Visit, outcome: Read) -> None:
        own = self._document(fields, visit, outcome.reading)
        if own.access.kind == "login":  # what a pipeline hides, it hides with all that is in it
            for member in visit.member_documents:
                member.access = own.access
        if outcome.refusal is None:  # after an error over one member, the earlier records of all stay
            outcome.documents = [own, *visit.member_documents]
        if stamp := visit.settle():
            fields.update(seq=stamp.seq, duplicate_of=stamp.duplicate_of, published=stamp.published)

    def _document(self, fields: ItemAdapter, visit: Visit, reading: Reading) -> Document:
        text, main_text = str(fields.get("text") or ""), str(fields.get("main_text") or "")
        if text is not reading.text and main_text is reading.main_text:
            # A pipeline that redacts `text` must not leave the secret in `main_text`.
            fields["main_text"] = main_text = _still_in(text, reading.main_text, reading.text)
        headings = [line for line in reading.headings if text is reading.text or line in text]
        is_public = fields.get("access") == "public" if "access" in fields else not visit.exchange.logged_in
        extra = {name: fields[name] for name in fields if name not in PageItem.fields}
        # What a pipeline struck from the text may stand in the description too.
        hints = reading.hints if text is reading.text else ""
        content = Content(text, main_text, headings, extra, hints)
        is_as_read = content == Content(reading.text, reading.main_text, reading.headings, hints=reading.hints)
        packed = reading.packed if is_as_read else None
        reading.packed = None  # or it would cross Redis twice
        site = self._services.config.sites.options(visit.lease.url, visit.lease.address)
        return Document(
            member=reading.member,
            access=site.access(needs_login=not is_public),
            reader=reading.reader,
            status=visit.exchange.status or 200,
            content_type=str(fields.get("content_type") or ""),
            charset=_optional(fields.get("charset")),
            language=_optional(fields.get("language")),
            title=str(fields.get("title") or ""),
            content=content,
            score=None if fields.get("score") is None else float(fields["score"]),
            content_hash=reading.content_hash,
            sketch=reading.sketch,
            fetched_at=time.time(),
            modified_at=reading.modified_at or visit.last_modified,
            is_dated_by_server=reading.modified_at is None,
            remark=reading.remark,
            standing=Standing.LOGIN_FORM if reading.login_form else Standing.CONTENT,
            packed=packed,
        )


def _still_in(text: str, old_main_text: str, old_text: str) -> str:
    """The lines of the new text, less those that were menus or footers in the old."""
    surroundings = set(old_text.split("\n")) - set(old_main_text.split("\n"))
    return "\n".join(line for line in text.split("\n") if line not in surroundings)


def _optional(value: object) -> str | None:
    return None if value is None else str(value)
