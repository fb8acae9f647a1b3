"""Files that are text already: plain text, XML and feeds, and pages saved as one MHTML file."""

import re

from msgspec.structs import replace

from intranet_crawler.documents.positions import Part
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.html.page import read_html
from intranet_crawler.extract.labels import declared_type
from intranet_crawler.extract.limits import MAX_TITLE_CHARS
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.markdown import split_at_headings
from intranet_crawler.extract.markup import first_element_text, text_of, unescape, without_comments
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.text import one_line, tidy_lines
from intranet_crawler.states import Reason, RefusedError
from intranet_crawler.text.decode import decode

_FEED = re.compile(r"\s*+(?:<\?[^>]*+>\s*+)*+<(rss|feed)[\s>]")
_FEED_TYPES = {"rss": "application/rss+xml", "feed": "application/atom+xml"}
# It may look like a URL, but leads nowhere.
_IDENTIFIER = re.compile(r"""<guid\s+isPermaLink=["']false["']\s*>[^<]*+|<id>[^<]*+""")
_HREF = re.compile(r"""[\s:]href\s*=\s*["']([^"'<>]+)["']""")


def read_text(source: Source) -> Reading:
    content, charset = decode(source.body, source.content_type)
    declared = declared_type(source)
    draft = Draft(source)
    if "markdown" in declared or source.url.lower().endswith((".md", ".markdown")):
        _add_markdown(content, draft)
    else:
        draft.add(content)
    reading = draft.finish("txt")
    reading.charset = charset
    if declared.startswith("text/") or declared.endswith("json"):
        reading.content_type = declared
    return reading


def _add_markdown(content: str, draft: Draft) -> None:
    for heading, text in split_at_headings(content):
        if heading:
            if draft.is_empty:
                draft.fallback_title = heading
            draft.add_heading(heading)
            draft.begin(Part.SECTION, name=heading)
        draft.add(text)


def read_xml(source: Source) -> Reading:
    content, charset = decode(source.body, source.content_type, markup=True)
    content = without_comments(content)
    feed = _FEED.match(content)
    text = tidy_lines(text_of(_IDENTIFIER.sub("", content) if feed else content))
    links = LinkList(source.url)
    for reference in _HREF.findall(content):
        if not reference.endswith((".xsl", ".xslt", ".css")):
            links.add(unescape(reference))
    links.add_written_urls(unescape(text) if feed else text)
    declared = declared_type(source)
    if feed:  # its entries hold HTML
        text = tidy_lines(text_of(text))
        declared = _FEED_TYPES[feed[1]]
    return Reading(
        content_type=declared if declared.endswith(("/xml", "+xml")) else "application/xml",
        charset=charset,
        title=one_line(first_element_text(content, "title"), MAX_TITLE_CHARS),
        text=text,
        links=links.links,
    )


def read_web_archive(source: Source) -> Reading:
    """Word's "single file web page", and what Confluence exports under the name .doc."""
    from intranet_crawler.extract.mail.parts import parse_mail, payload_of  # slow to import, and rarely needed

    for part in parse_mail(source.body).walk():
        if part.get_content_type() == "text/html":
            reading = read_html(replace(source, body=payload_of(part), content_type=str(part["Content-Type"])))
            reading.content_type = "multipart/related"
            return reading
    raise RefusedError(Reason.UNREADABLE, "It is a web archive with no page in it.")
