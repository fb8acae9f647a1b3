"""The store's records as one viewer may see them, and the filter that keeps an index to the same ones."""

import sqlite3
from collections.abc import Collection

from intranet_crawler.access.permission import PUBLIC, Permission, Viewer
from intranet_crawler.search.engine import PermissionFilter
from intranet_crawler.store import searchable
from intranet_crawler.store.permissions import passed_and_closed
from intranet_crawler.store.searchable import Page, SiteName
from intranet_crawler.store.visibility import GivenRules

_WORTH_SAVING = 200  # ids; each of a search's queries takes a millisecond to look up that many


class StoredPages:
    def __init__(self, db: sqlite3.Connection, viewer: Viewer, rules: GivenRules | None) -> None:
        self._db = db
        self._viewer = viewer
        self._overrides = rules.overrides(db) if rules else {}
        self._passed, self._closed = passed_and_closed(db, viewer)

    def page(self, page_id: int) -> Page | None:
        page = searchable.page(self._db, page_id)
        return page if page and self._may_see(page_id, page.permission) else None

    def read_ahead(self, pages: Collection[int]) -> None:
        """The store reads one as quickly as several."""

    def titles(self, pages: Collection[int]) -> dict[int, str]:
        found = {page_id: searchable.title_and_permission(self._db, page_id) for page_id in pages}
        return {page_id: each[0] for page_id, each in found.items() if each and self._may_see(page_id, each[1])}

    def page_at(self, url: str) -> int | None:
        return searchable.page_at(self._db, url)

    def site_names(self) -> list[SiteName]:
        return searchable.site_names(self._db)

    def origins(self, servers: Collection[int]) -> dict[int, str]:
        return searchable.origins(self._db, servers)

    def permission_filter(self, seq: int) -> PermissionFilter:
        """For an index that has followed the change feed up to `seq`."""
        changed = searchable.unpublished_since(self._db, seq)
        closed_since = {page.id for page in changed if page.permission in self._closed}
        opened = frozenset(page for page, each in self._overrides.items() if self._viewer.may_see(each.permission))
        hidden = frozenset(closed_since.union(self._overrides) - opened)
        deleted = frozenset(searchable.deleted_since(self._db, seq))
        is_shorter = len(self._passed) + _WORTH_SAVING < len(self._closed)
        return PermissionFilter(self._closed, opened, hidden, deleted, self._passed if is_shorter else None)

    def withdrawn_since(self, seq: int) -> list[str]:
        """The URLs of the pages that were published at `seq`, perhaps, and are no longer."""
        restricted = [each.url for each in self._overrides.values() if each.permission != PUBLIC]
        return searchable.hidden_or_deleted_since(self._db, seq) + restricted

    def _may_see(self, page_id: int, stored: Permission) -> bool:
        override = self._overrides.get(page_id)
        return self._viewer.may_see(override.permission if override else stored)
