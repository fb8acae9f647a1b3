"""What goes into extraction and what comes out. Both cross a pipe, so they hold plain data only."""

import struct

from msgspec import Struct

from intranet_crawler.documents.content import Content
from intranet_crawler.documents.document import CopyBan
from intranet_crawler.documents.positions import Position
from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.states import Refusal

FRAME_HEADER = struct.Struct("<Q")  # the length of the message that follows


class Source(Struct, kw_only=True):
    url: str
    body: bytes
    content_type: str = ""  # the header as it was sent, with its charset
    disposition: str = ""  # the Content-Disposition header
    refresh: str = ""  # the Refresh header
    robots_tags: list[str] = []  # the X-Robots-Tag headers
    agent: str = "intranet-crawler"  # the name by which robots directives address us
    expect_sitemap: bool = False
    archives: bool = False  # whether to open them
    ocr: str = ""  # Tesseract's languages, if scans are to be read
    deadline: float = 0  # set by the reader process: when to stop and keep what there is, by time.monotonic


class Link(Struct, array_like=True, gc=False):
    url: str  # in normal form
    text: str = ""
    follow: bool = True  # false under rel=nofollow, or a nofollow for the whole page
    hazard: Hazard | None = None  # how the page marks it as acting; after screening, why it is left alone


class Attachment(Struct):
    """A file inside another, not yet read."""

    name: str
    body: bytes
    content_type: str = ""
    modified_at: float | None = None
    problem: str = ""  # why it has no body


class Reading(Struct, kw_only=True):
    content_type: str = ""  # what the content is, with no parameters
    charset: str | None = None
    title: str = ""
    text: str = ""  # a line for each block, no empty lines
    main_text: str = ""  # the lines of `text` that are not menus or footers
    headings: list[str] = []  # those of the main text
    hints: str = ""  # its description, keywords and alt texts, a line for each
    positions: list[Position] = []  # of its pages, slides, sheets and sections, by their starts in `text`
    modified_at: float | None = None  # when the content says that it last changed
    language: str | None = None
    links: list[Link] = []  # each URL once, in the page's order
    canonical: str | None = None
    content_hash: str = ""  # of title and text, so the same in any encoding
    sketch: bytes = b""  # see similarity.py
    noindex: bool = False
    noarchive: CopyBan = CopyBan.NONE
    nofollow: bool = False  # for the whole page, so no link has `follow`
    login_form: bool = False  # the page is little more than a password prompt
    asks_password: bool = False  # it has a password box, whatever else it has
    is_captcha: bool = False  # the page is little more than a test of whether its visitor is a person
    is_sent_as_page: bool = False  # it is HTML and its server says so, unlike a table that is sent as a workbook
    script_shell: bool = False  # the page is empty until its scripts have run
    refresh: str = ""  # where a meta tag or the Refresh header sends the browser, as it is spelt
    pages_by_post: bool = False  # it is a list whose further pages come only by POST, and so are not reached
    generator: str = ""  # what its meta tags say made it
    assets: list[str] = []  # its first scripts and style sheets, as it spells them
    routes: list[tuple[str, str]] = []  # reference and text of its links to `#/…` and `#!…`, as it spells them
    is_sitemap: bool = False  # then `links` are the pages that it lists
    sitemaps: list[str] = []  # the further sitemaps that a sitemap index lists
    lastmods: dict[str, float] = {}  # for a sitemap: when it says that each of its pages last changed
    member: str = ""  # its path inside an archive or a mail
    attachments: list[Attachment] = []  # they become members before the reading leaves its process
    members: list["Reading"] = []  # those of nested containers too
    remark: str = ""  # why it has no text, or what was left out
    reader: str = ""  # its label: see formats.py
    packed: bytes | None = None  # the texts as the store keeps them, which spares its busy process the work
    refusal: Refusal | None = None  # why nothing could be read; unread.py may still give it a title

    def add_remark(self, sentence: str) -> None:
        self.remark = f"{self.remark} {sentence}".lstrip()

    @property
    def content(self) -> Content:
        return Content(self.text, self.main_text, self.headings, hints=self.hints, positions=self.positions)
