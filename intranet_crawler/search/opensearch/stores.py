"""The stores that feed an index, by their catalogues, and the one filter that keeps a search to its viewer."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from intranet_crawler.access.permission import Viewer
from intranet_crawler.access.rules import Rule, RuleBook
from intranet_crawler.scope import paths
from intranet_crawler.scope.places import Places
from intranet_crawler.search.fields import key_of
from intranet_crawler.search.opensearch.catalogue import Catalogue, rule_key
from intranet_crawler.search.opensearch.documents import any_value, place_key
from intranet_crawler.search.opensearch.server import Json
from intranet_crawler.store.searchable import SiteName
from intranet_crawler.store.visibility import Addresses

_VIEWERS_KEPT = 128


class ViewerFilter(NamedTuple):
    visible: Json
    stale_anchor_text: list[Json]  # the pages whose link text may come from one that is not for everyone


class _UnappliedRule(NamedTuple):
    """A restriction or exclusion of our settings that a store has yet to hear of."""

    rule: Rule
    store: str
    sites: list[str]  # those of that store which it covers

    def keeps_out(self, viewer: Viewer) -> bool:
        return self.rule.is_ban or not (viewer.is_operator or viewer.is_among(self.rule.audience))

    def query(self, field: str) -> Json:
        """For that store's documents with its place in that field. Its successor may have the same sites."""
        places = paths.keys_of_place(self.rule.target.path)
        on_any_site = [any_value(field, (place_key(site, place) for site in self.sites)) for place in places]
        return {"bool": {"filter": [_of_stores([self.store]), *on_any_site]}}


class Stores:
    """At one moment. Threads may share it."""

    def __init__(self, catalogues: Sequence[Catalogue], rules: Sequence[Rule], addresses: Addresses) -> None:
        """`rules` are those of the settings, with the `addresses` of their names."""
        servers = [server for each in catalogues for server in each.servers]
        self.site_names = [SiteName(key_of(each.site), each.site, each.address, each.origin) for each in servers]
        self.origins = {name.server: name.origin for name in self.site_names}
        self.site_of_alias = {each.origin: each.site for each in servers if each.alias_of}
        self.asleep = {(each.store, origin) for each in catalogues for origin in each.asleep}
        self.filter_for = lru_cache(_VIEWERS_KEPT)(self._filter_for)
        self._permissions = {permission.id: permission for each in catalogues for permission in each.permissions}
        self._in_known_store = _of_stores(each.store for each in catalogues)
        self._unapplied: list[_UnappliedRule] = []
        self._undecided: list[Json] = []
        for each in catalogues:
            if news := [rule for rule in rules if rule_key(rule) not in each.rules]:
                self._unapplied += _unapplied(each, news, addresses)
                self._undecided.append(_on_unlisted_servers(each))

    def _filter_for(self, viewer: Viewer) -> ViewerFilter:
        """It names the stores and permissions that pass, so that a page that is ahead of its catalogue stays hidden."""
        passed = [key for key, permission in self._permissions.items() if viewer.may_see(permission)]
        closed = [each.query("folded_places") for each in self._unapplied if each.keeps_out(viewer)]
        allowed = [self._in_known_store, any_value("permission", passed)]
        visible = {"bool": {"filter": allowed, "must_not": closed + self._undecided}}
        return ViewerFilter(visible, [each.query("anchor_places") for each in self._unapplied])


def _of_stores(stores: Iterable[str]) -> Json:
    return any_value("store", map(key_of, stores))


def _on_unlisted_servers(catalogue: Catalogue) -> Json:
    """Without a server's names and addresses, there is no telling whether a rule covers it."""
    listed = any_value("server", {key_of(server.origin) for server in catalogue.servers})
    return {"bool": {"filter": _of_stores([catalogue.store]), "must_not": listed}}


def _unapplied(catalogue: Catalogue, news: Sequence[Rule], addresses: Addresses) -> Iterator[_UnappliedRule]:
    places = Places(catalogue.servers)
    for name, found in addresses.items():
        places.learn_addresses(name, found)
    book = RuleBook(news, places)
    on_sites = {server.site: book.of_server(server.site) for server in catalogue.servers}
    for rule in news:
        if covered := [site for site, bearing in on_sites.items() if rule in bearing.restrictions | bearing.bans]:
            yield _UnappliedRule(rule, catalogue.store, covered)
