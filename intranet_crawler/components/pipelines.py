"""The last item pipeline, which writes a page's record and its links to the store."""

import time
from contextvars import ContextVar
from typing import Any, NamedTuple

from itemadapter import ItemAdapter

from intranet_crawler.components.visit import Visit
from intranet_crawler.documents.content import Content
from intranet_crawler.documents.document import CopyBan, Document, PageKind
from intranet_crawler.documents.positions import after_edit, as_records
from intranet_crawler.extract.reading import Reading
from intranet_crawler.extract.titles import joined, title_lines
from intranet_crawler.frontier.messages import Read
from intranet_crawler.items import PageItem
from intranet_crawler.scope.urls import FETCHABLE


class Passage(NamedTuple):
    """A record on its way through the pipelines, which may replace the item with any other."""

    visit: Visit
    member: Reading | None = None  # None for the URL's own record


current_passage: ContextVar[Passage | None] = ContextVar("current_passage", default=None)


class StorePipeline:
    """Items of other kinds, from a user's callbacks, pass through."""

    def process_item(self, item: Any) -> Any:
        passage = current_passage.get()
        if passage is None or not isinstance(passage.visit.outcome, Read):
            return item
        visit, member = passage
        fields = ItemAdapter(item)
        if member:
            visit.member_documents.append(_document(fields, visit, member))
        else:
            self._store(fields, visit, passage.visit.outcome)
        return item

    def _store(self, fields: ItemAdapter, visit: Visit, outcome: Read) -> None:
        own = _document(fields, visit, outcome.reading)
        for member in visit.member_documents:  # what a pipeline hides, it hides with all that is in it
            member.needs_login |= own.needs_login
            member.noarchive |= own.noarchive
        if visit.is_edited:
            _strike_from_links(fields, outcome.reading, [own, *visit.member_documents])
        if outcome.refusal is None:  # after an error over one member, the earlier records of all stay
            outcome.documents = [own, *visit.member_documents]
        if stamp := visit.settle():
            fields.update(
                seq=stamp.seq, duplicate_of=stamp.duplicate_of, published=stamp.published, page_kind=stamp.page_kind
            )


def _document(fields: ItemAdapter, visit: Visit, reading: Reading) -> Document:
    content = _content(fields, reading)
    if fields.get("title") == reading.title and content.text != reading.text:
        fields["title"] = _edited_title(reading, content.text)
    visit.is_edited |= content.text != reading.text
    if "positions" in fields:
        fields["positions"] = as_records(content.positions)
    packed = reading.packed if content == reading.content else None
    reading.packed = None  # or it would cross Redis twice
    return Document(
        member=reading.member,
        needs_login=fields["access"] != "public" if "access" in fields else visit.exchange.logged_in,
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
        noarchive=reading.noarchive | (CopyBan.STORED_TEXT if fields.get("noarchive") else CopyBan.NONE),
        kind=PageKind.LOGIN_FORM if reading.login_form else PageKind.CONTENT,
        packed=packed,
    )


def _content(fields: ItemAdapter, reading: Reading) -> Content:
    """What a pipeline has struck from `text` must survive in no other field. Hints may hold it in any wording."""
    text = str(fields.get("text") or "")
    main_text = str(fields.get("main_text") or "")
    extra = {name: fields[name] for name in fields if name not in PageItem.fields}
    if text == reading.text:
        return Content(text, main_text, reading.headings, extra, reading.hints, reading.positions)
    if main_text == reading.main_text:
        fields["main_text"] = main_text = _still_in(text, reading.main_text, reading.text)
    headings = [line for line in reading.headings if line in text]
    return Content(text, main_text, headings, extra, positions=after_edit(reading.positions, reading.text, text))


def _edited_title(reading: Reading, text: str) -> str:
    """A title is often some lines of the text too, and then shares their fate."""
    old_lines, new_lines = reading.text.split("\n"), text.split("\n")
    place = title_lines(reading.title, old_lines)
    if place is None or title_lines(reading.title, new_lines) or reading.title in text:
        return reading.title
    return joined(new_lines[place]) if len(new_lines) == len(old_lines) else reading.title


def _strike_from_links(fields: ItemAdapter, reading: Reading, documents: list[Document]) -> None:
    """A link keeps its text only if that still stands in one of the texts. `tel:` and the like are text themselves."""
    text = " ".join(word for document in documents for word in document.content.text.split())
    leads_nowhere = (link.url for link in reading.links if not link.url.startswith(FETCHABLE))
    dropped = {url for url in leads_nowhere if url.partition(":")[2] not in text}
    blanked = {link.url for link in reading.links if " ".join(link.text.split()) not in text}
    reading.links = [link for link in reading.links if link.url not in dropped]
    for link in reading.links:
        if link.url in blanked:
            link.text = ""
    in_item = fields.get("links")
    if in_item and all(isinstance(link, dict) for link in in_item):  # or else a pipeline has made them its own
        kept = (link for link in in_item if link.get("url") not in dropped)
        fields["links"] = [link | {"text": ""} if link.get("url") in blanked else link for link in kept]


def _still_in(text: str, old_main_text: str, old_text: str) -> str:
    """The lines of the new text, less those that were menus or footers in the old."""
    surroundings = set(old_text.split("\n")) - set(old_main_text.split("\n"))
    return "\n".join(line for line in text.split("\n") if line not in surroundings)


def _optional(value: object) -> str | None:
    return None if value is None else str(value)
