"""The link extractor of the default rule."""

from scrapy.http import Response
from scrapy.link import Link

from intranet_crawler.components.visit import visit_of
from intranet_crawler.scope import urls


class PageLinkExtractor:
    """The links that extraction has already found, in a page, a document, a sitemap or an FTP folder.

    It leaves out those that the frontier has seen, since most links on most pages are the site's menus. With
    `in_scope_only`, it also leaves out links to servers that no target covers; the store still notes them.
    """

    def __init__(self, *, in_scope_only: bool = False) -> None:
        self._in_scope_only = in_scope_only

    def extract_links(self, response: Response) -> list[Link]:
        visit = visit_of(response.request)
        if visit is None or visit.outcome.reading is None:
            return []
        has_seen, gate = visit.frontier.has_seen, visit.frontier.gate
        links = [link for link in visit.outcome.reading.links if link.follow and not has_seen(link.url)]
        if self._in_scope_only:
            fetchable = (link for link in links if link.url.startswith(urls.FETCHABLE))
            links = [link for link in fetchable if not gate.refuse_server(urls.split(link.url)[0], None)]
        return [Link(link.url, link.text) for link in links]
