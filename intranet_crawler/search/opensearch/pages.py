"""The index's documents as the records that one viewer may see."""

from collections.abc import Collection

from intranet_crawler.batches import batches
from intranet_crawler.scope import urls
from intranet_crawler.search.fields import key_of
from intranet_crawler.search.opensearch.documents import PAGE_SOURCE, address_key, any_value, ascending, page_of
from intranet_crawler.search.opensearch.server import Json
from intranet_crawler.search.opensearch.session import Session
from intranet_crawler.search.opensearch.stores import Stores
from intranet_crawler.store.searchable import Page, SiteName

_PAGES_AT_ONCE = 20  # each may have a million characters


class IndexedPages:
    def __init__(self, session: Session, stores: Stores, visible: Json) -> None:
        self._session = session
        self._stores = stores
        self._filter = visible
        self._read: dict[int, Page | None] = {}

    def read_ahead(self, pages: Collection[int]) -> None:
        unread = [page for page in dict.fromkeys(pages) if page not in self._read]
        self._read |= dict.fromkeys(unread)
        for batch in batches(unread, _PAGES_AT_ONCE):
            for page_id, source in self._sources(batch, PAGE_SOURCE).items():
                self._read[page_id] = page_of(source, self._stores.asleep)

    def page(self, page_id: int) -> Page | None:
        self.read_ahead([page_id])
        return self._read[page_id]

    def titles(self, pages: Collection[int]) -> dict[int, str]:
        return {page_id: source["title"] for page_id, source in self._sources(pages, ["title"]).items()}

    def page_at(self, url: str) -> int | None:
        origin, path = urls.split(url)
        spellings = (url, self._stores.site_of_alias.get(origin, origin) + path)
        keys = list(map(address_key, spellings))
        ways = [any_value("page", map(key_of, spellings)), any_value("address", keys), any_value("redirects", keys)]
        query = {"bool": {"should": ways, "minimum_should_match": 1}}  # the more ways lead to it, the likelier
        found = self._session.rows(query, ["_score", ascending("page")], 1)
        return int(found[0][1]) if found else None

    def site_names(self) -> list[SiteName]:
        return self._stores.site_names

    def origins(self, servers: Collection[int]) -> dict[int, str]:
        return {server: self._stores.origins[server] for server in servers if server in self._stores.origins}

    def _sources(self, pages: Collection[int], fields: list[str]) -> dict[int, Json]:
        if not pages:
            return {}
        query = {"bool": {"filter": [any_value("page", pages), self._filter]}}
        found = self._session.search(
            {"query": query, "size": len(pages), "sort": [ascending("page")], "_source": fields}
        )
        return {hit["sort"][0]: hit["_source"] for hit in found["hits"]["hits"]}
