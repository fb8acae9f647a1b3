"""The link extractor of the default rule."""

from scrapy.http import Response
from scrapy.link import Link

from intranet_crawler.components.visit import visit_of


class PageLinkExtractor:
    """The links that extraction has already found, in a page, a document, a sitemap or an FTP folder.

    It leaves out those that the frontier has seen, since most links on most pages are the site's menus.
    """

    def extract_links(self, response: Response) -> list[Link]:
        visit = visit_of(response.request)
        if visit is None or visit.outcome.reading is None:
            return []
        has_seen = visit.desk.has_seen
        return [Link(k.url, k.text) for k in visit.outcome.reading.links if k.follow and not has_seen(k.url)]
