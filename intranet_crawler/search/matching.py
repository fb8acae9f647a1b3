"""A query's words and filters, as queries of the index."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from tantivy import Occur, Query

from intranet_crawler.documents.access import Viewer
from intranet_crawler.scope.urls import parse_origin, split
from intranet_crawler.search.filters import content_types, names_host, site_targets
from intranet_crawler.search.index.folder import State
from intranet_crawler.search.index.schema import ANYONE, key_of, schema
from intranet_crawler.search.query import Filter, Phrase, is_compound, may_come_apart
from intranet_crawler.search.terms import pairs_of, phrase_terms
from intranet_crawler.store import searchable

Weights = Mapping[str, float]  # by field


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def without(query: Query, unwanted: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query), *((Occur.MustNot, each) for each in unwanted)])


def narrowed(query: Query, *conditions: Query) -> Query:
    """The conditions add nothing to the score."""
    return all_of([query, *(Query.const_score_query(condition, 0) for condition in conditions)])


def having(field: str, values: Iterable[int | str]) -> Query:
    return Query.term_set_query(schema(), field, list(values))


def with_words(phrases: Iterable[Phrase], weights: Weights, *, loosely: bool = False) -> Query:
    """`loosely` lets CJK words that were typed without spaces between them stand apart on the page."""
    parts: list[Query] = []
    for phrase in phrases:
        if loosely and may_come_apart(phrase):
            parts += (_in_pieces(word, weights) for word in phrase.words)
        else:
            parts.append(in_a_row(phrase.words, weights))
    return all_of(parts)


def in_a_row(words: Iterable[str], weights: Weights) -> Query:
    terms = phrase_terms(words)
    if not terms:
        return Query.empty_query()
    return any_of(Query.boost_query(_in_field(field, terms), weight) for field, weight in weights.items())


def _in_field(field: str, terms: Sequence[tuple[int, str]]) -> Query:
    if len(terms) == 1:
        return Query.term_query(schema(), field, terms[0][1], index_option="freq")
    return Query.phrase_query(schema(), field, list(terms))


def _in_pieces(word: str, weights: Weights) -> Query:
    if not is_compound(word):
        return in_a_row([word], weights)
    # Wherever the words part, each character is in a pair with one of its neighbours. That needs no dictionary.
    pairs = [in_a_row([pair], weights) for pair in pairs_of(word)]
    inner = [any_of(pairs[n : n + 2]) for n in range(1, len(pairs) - 2)]
    return all_of([pairs[0], *inner, pairs[-1]])


def visible_to(viewer: Viewer, db: sqlite3.Connection, state: State) -> Query:
    """The index may be behind, so what the store has hidden or deleted since is left out by name."""
    hidden = searchable.deleted_since(db, state.position.seq)
    if viewer.sees_everything:
        return without(having("audience", [ANYONE]), [having("url", map(key_of, hidden))])
    unpublished = searchable.unpublished_since(db, state.position.seq)
    hidden += (url for url, access in unpublished.items() if not viewer.may_see(access))
    return without(having("audience", viewer.audiences), [having("url", map(key_of, hidden))])


def with_withdrawn_link_text(db: sqlite3.Connection, state: State) -> Query:
    """The entries that may still hold words from a page that has since been hidden or deleted."""
    lenders = [*searchable.deleted_since(db, state.links_seq), *searchable.unpublished_since(db, state.links_seq)]
    return having("lenders", map(key_of, lenders))


def passing(filters: Sequence[Filter], db: sqlite3.Connection) -> Query:
    """Filters of one name are alternatives."""
    clauses = [(Occur.Must, Query.all_query())]
    for negated, occur in ((False, Occur.Must), (True, Occur.MustNot)):
        if sites := [each.value for each in filters if each.name == "site" and each.negated == negated]:
            clauses.append((occur, _on_sites(sites, db)))
        if kinds := [each.value for each in filters if each.name == "type" and each.negated == negated]:
            clauses.append((occur, having("content_type", (t for kind in kinds for t in content_types(kind)))))
    return Query.boolean_query(clauses)


def _on_sites(sites: list[str], db: sqlite3.Connection) -> Query:
    """A site is also meant by the names of its aliases."""
    servers: list[int] = []
    places: list[str] = []
    targets = [site_targets(site) for site in sites]
    for site in searchable.site_names(db):
        name = parse_origin(site.known_as)
        if any(names_host(value, name.host) for value in sites):
            servers.append(site.server)
        for target in (target for each in targets for target in each.matching(name, site.address)):
            if target.url and target.path != "/":
                places.append(site.origin + split(target.url)[1])
            else:
                servers.append(site.server)
    return any_of([having("server", servers), having("places", map(key_of, places))])
