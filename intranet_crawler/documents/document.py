"""What a URL gives: its own document, and those of its members if it is an archive or a mail."""

from enum import IntFlag, StrEnum

from msgspec import Struct

from intranet_crawler.documents.content import Content


class PageKind(StrEnum):
    """What a document is to its site. Search puts the others below content. These are stored."""

    CONTENT = "content"
    LIST = "list"  # it quotes other pages and leads to them: a tag, a category, a further page of results
    HISTORY = "history"  # an earlier version
    TOOL = "tool"  # another view of a page, a form about it, or an empty page of a calendar
    LOGIN_FORM = "login-form"


class CopyBan(IntFlag):
    """What of a page's text its site asks not to be shown. These are stored."""

    NONE = 0
    STORED_TEXT = 1
    SNIPPET = 2  # it comes with the other


class Document(Struct, kw_only=True):
    """As the item pipelines left it. Its URL, depth and links are the frontier's."""

    member: str = ""  # its path inside the URL's file; empty for the URL's own document
    needs_login: bool  # false only where a guest was seen to get it
    reader: str  # the name and version of what read it
    status: int
    content_type: str
    charset: str | None
    language: str | None
    title: str
    content: Content
    score: float | None
    content_hash: str
    sketch: bytes
    fetched_at: float
    modified_at: float | None = None
    is_dated_by_server: bool = False  # by Last-Modified, which also moves when a file is only copied
    remark: str = ""  # why it has no text, or what its reader left out
    noarchive: CopyBan = CopyBan.NONE
    kind: PageKind = PageKind.CONTENT
    packed: bytes | None = None  # `content`, where a reader process has packed it already


class Validators(Struct, frozen=True):
    """What lets the next pass tell that a URL has not changed."""

    etag: str | None = None
    last_modified: str | None = None
    body_hash: bytes | None = None
