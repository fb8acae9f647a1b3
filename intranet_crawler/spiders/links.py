"""The link extractor of the default rule."""

from scrapy.http import Response
from scrapy.link import Link

from intranet_crawler.components.visit import visit_of
from intranet_crawler.extract import reading
from intranet_crawler.frontier.messages import Read
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate


class PageLinkExtractor:
    """The links that extraction has already found, in a page, a document, a sitemap or an FTP folder.

    It leaves out links to servers that no target covers; the store still notes them.
    """

    def extract_links(self, response: Response) -> list[Link]:
        visit = visit_of(response.request)
        if visit is None or not isinstance(visit.outcome, Read):
            return []
        return self.choose([link for link in visit.outcome.reading.links if link.follow], visit.frontier.gate)

    def choose(self, links: list[reading.Link], gate: Gate) -> list[Link]:
        fetchable = (link for link in links if link.url.startswith(urls.FETCHABLE))
        return [
            Link(link.url, link.text) for link in fetchable if not gate.refuse_server(urls.split(link.url)[0], None)
        ]
