"""What one viewer may find, as a filter for the index and as the store's last word on a page."""

import sqlite3

from tantivy import Query

from intranet_crawler.access.permission import PUBLIC, Permission, Viewer
from intranet_crawler.search.index.folder import State
from intranet_crawler.search.index.queries import Bounds, having, without
from intranet_crawler.search.index.schema import key_of
from intranet_crawler.store import searchable
from intranet_crawler.store.permissions import closed_to
from intranet_crawler.store.visibility import GivenRules


class Sight:
    def __init__(self, db: sqlite3.Connection, viewer: Viewer, rules: GivenRules | None) -> None:
        self._db = db
        self._viewer = viewer
        self._overrides = rules.overrides(db) if rules else {}
        self._closed = closed_to(db, viewer)

    def may_see(self, page_id: int, stored: Permission) -> bool:
        override = self._overrides.get(page_id)
        return self._viewer.may_see(override.permission if override else stored)

    def bounds(self, state: State) -> Bounds:
        """The index may be behind, so what has been hidden or deleted since is left out by name."""
        since = state.position.seq
        deleted = searchable.deleted_since(self._db, since)
        changed = searchable.unpublished_since(self._db, since)
        hidden = {page.id for page in changed if page.permission in self._closed} - self._overrides.keys()
        hidden |= {page for page, each in self._overrides.items() if not self._viewer.may_see(each.permission)}
        excluded = [having("url", map(key_of, deleted))] if deleted else []
        excluded += [having("page", hidden)] if hidden else []
        return self.bounds_as_indexed() & Bounds(excluded=tuple(excluded))

    def bounds_as_indexed(self) -> Bounds:
        if not self._closed:
            return Bounds()
        closed = having("permission", self._closed)
        opened = [page for page, each in self._overrides.items() if self._viewer.may_see(each.permission)]
        return Bounds(excluded=(without(closed, having("page", opened)) if opened else closed,))

    def stale_entries(self, state: State) -> Query | None:
        """Those that may still depend on a page that has since been hidden or deleted: see index/relations.py."""
        sources = searchable.hidden_or_deleted_since(self._db, state.relations_position.seq)
        sources += (each.url for each in self._overrides.values() if each.permission != PUBLIC)
        return having("lenders", map(key_of, sources)) if sources else None
