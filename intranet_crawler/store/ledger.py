"""The only writer of who may find each record. It is told what servers say, and what the operator wants."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from intranet_crawler.access import reach as reaching
from intranet_crawler.access.acl import UNREADABLE, AclChain
from intranet_crawler.access.decision import Cause, Evidence, Verdict
from intranet_crawler.access.permission import EVERYONE, NOBODY, Audience, Permission
from intranet_crawler.access.reach import Link, Node
from intranet_crawler.access.rules import Rule, merged
from intranet_crawler.scope import urls
from intranet_crawler.scope.places import KnownServer
from intranet_crawler.states import Role
from intranet_crawler.store import rules as stored
from intranet_crawler.store.evidence import StoredGraph
from intranet_crawler.store.feed import touch
from intranet_crawler.store.permissions import COLUMNS, forget_unused, permission_of, store_permission
from intranet_crawler.store.urls import StoredLink, UrlRow, UrlTable

# With these gone, a page is fetched and written in full as soon as it can be read.
_FORGET_VALIDATORS = "UPDATE pages SET etag = NULL, last_modified = NULL, body_hash = NULL WHERE id = ?"


class Ledger(StoredGraph):
    def __init__(self, db: sqlite3.Connection) -> None:
        self.rules = stored.stored_rules(db)
        super().__init__(db, self.rules + stored.removal_rules(db), stored.stored_places(db))
        self.times_hidden = 0
        self._urls = UrlTable(db)
        self._stored_permissions: set[Permission] = set()

    # What the operator wants

    def adopt(self, given: Sequence[Rule], is_ours: Callable[[KnownServer], object]) -> None:
        """The rules of a run's settings. `is_ours` says which servers the run is for."""
        in_use = {rule for rules in self._applied.values() for rule in rules.rules}
        ours = filter(is_ours, self.places.servers.values())
        on_ours = {rule for server in ours for rule in self.rules_of(server.origin + "/").rules}
        for_other_runs = {rule for rule in in_use - on_ours if not rule.is_ban}  # excluded records stay marked
        superseded = self.superseded_by(given)
        kept = (rule for rule in self.rules if rule not in superseded)
        rules = merged(kept, given, lapses=lambda rule: rule not in for_other_runs)
        if set(rules) != set(self.rules):
            self.rules = rules
            stored.store_rules(self.db, rules)
            self.heed_removals()

    def heed_removals(self) -> None:
        """Those that the store has now, and the addresses that came with them."""
        for name, address, is_current in stored.stored_names(self.db):
            if is_current:
                self.places.learn_addresses(name, [*self.places.addresses_of(name), address])
        self.apply(self.rules + stored.removal_rules(self.db))

    # What is learnt of servers. Each returns the origins that it bears on.

    def learn(self, server: KnownServer) -> set[str]:
        """The caller stores the server."""
        affected = self.add_address(server.host, server.address) if server.is_named and server.address else set()
        affected |= self.places.learn(server)
        self.review(affected)
        return affected

    def learn_addresses(self, name: str, addresses: Sequence[str]) -> set[str]:
        if set(addresses) == set(self.places.addresses_of(name)):
            return set()
        stored.store_addresses(self.db, name, addresses)
        affected = self.places.learn_addresses(name, addresses)
        self.review(affected)
        return affected

    def add_address(self, name: str, address: str) -> set[str]:
        return self.learn_addresses(name, [*self.places.addresses_of(name), address])

    # What servers say

    def note_read(self, row: UrlRow, *, needs_login: bool, acls: AclChain = ()) -> Node:
        """All that the store has of the URL is to be as it has just been read."""
        evidence = _evidence_of(row, needs_login, acls)
        node = self.node(row.id)
        if node is None:
            return self._add(row, evidence)
        return self._change(node, replace(node, evidence=evidence, redirect=None), row)

    def note_answer(self, row: UrlRow, *, needs_login: bool, acls: AclChain = ()) -> None:
        """For an answer that leaves the URL's record as it was, and so shows it to nobody new but by its ACLs."""
        node = self.node(row.id)
        if node is None:
            self.note_read(row, needs_login=needs_login, acls=acls)
            return
        before = node.evidence
        evidence = Evidence(needs_login or before.needs_login, acls or before.acls, before.withheld)
        self._change(node, replace(node, evidence=evidence, redirect=None), row)

    def note_acls(self, url_id: int, acls: AclChain) -> None:
        """For a file that was not read, as when it is in use or too large. Its record follows its ACLs all the same."""
        if node := self.node(url_id):
            self._change(node, replace(node, evidence=replace(node.evidence, acls=acls)))

    def note_redirect(self, row: UrlRow, *, needs_login: bool) -> None:
        """To the row's target."""
        node = self.node(row.id) or self._add(row, _evidence_of(row, needs_login), redirect=row.target)
        self._change(node, replace(node, redirect=row.target, redirect_needs_login=needs_login), row)

    def end_redirect(self, url_id: int) -> None:
        if node := self.node(url_id):
            self._change(node, replace(node, redirect=None))

    def withhold(self, url_id: int, cause: Cause) -> bool:
        """Hides a record until it has been read again. False if that cause hid it already."""
        node = self.node(url_id)
        if node is None or node.evidence.withheld == cause:
            return False
        needs_login = node.evidence.needs_login or cause == Cause.REFUSED
        self._change(node, replace(node, evidence=Evidence(needs_login, node.evidence.acls, cause)))
        return True

    def note_move(self, url_id: int) -> None:
        """The URL now stands under another name of its site."""
        self.db.execute(_FORGET_VALIDATORS, (url_id,))  # raw copies need its body again
        self.reconsider([url_id])

    # Links

    def set_links(self, source: int, links: list[StoredLink]) -> bool:
        """True if they differ from the stored ones."""
        before = self._urls.links_from(source)
        if before == links:
            return False
        if before:
            self._urls.delete_links(source)
        self._urls.add_links(source, links)
        reaching.reconsider(self, {link[0] for link in before} - {link[0] for link in links})
        if links and (node := self.node(source)):
            reaching.spread(self, node)
        return True

    def repoint_links(self, old: int, new: int) -> None:
        self._urls.repoint_links(old, new)
        self.db.execute("UPDATE evidence SET redirect = ? WHERE redirect = ?", (new, old))
        self.db.execute("UPDATE evidence SET is_unlinked = 0 WHERE id = ?", (new,))
        reaching.reconsider(self, [new])

    def forget(self, url_id: int) -> None:
        """For a URL that has no record, and is to lead nowhere."""
        self.set_links(url_id, [])
        self.end_redirect(url_id)
        self.db.execute("DELETE FROM evidence WHERE id = ?", (url_id,))

    # The results

    def set_reach(self, node: Node, reach: Audience, *, is_unlinked: bool) -> None:
        is_new = reach != node.reach
        node.reach = reach
        node.is_unlinked = is_unlinked
        self._save(node)
        if is_new:
            self.decide_records(node)

    def decide_records(self, node: Node) -> None:
        if node.coverage.ban and node.evidence.withheld != Cause.EXCLUDED:  # it outlasts the rule
            node.evidence = replace(node.evidence, withheld=Cause.EXCLUDED)
            self._save(node)
        for page_id, verdict, is_new in self.verdicts(node):
            if is_new:
                self._rewrite(page_id, verdict)

    def id_of(self, permission: Permission) -> int:
        if permission not in self._stored_permissions:
            store_permission(self.db, permission)
            self._stored_permissions.add(permission)
        return permission.id

    def forget_unused_permissions(self) -> None:
        forget_unused(self.db)
        self.db.execute("DELETE FROM acls WHERE id NOT IN (SELECT acls FROM evidence WHERE acls IS NOT NULL)")
        self._stored_permissions.clear()

    def _rewrite(self, page_id: int, verdict: Verdict) -> None:
        sql = f"SELECT {COLUMNS} FROM pages CROSS JOIN permissions ON permissions.id = permission WHERE pages.id = ?"
        before = permission_of(self.db.execute(sql, (page_id,)).fetchone())
        after = verdict.permission
        values = self.id_of(after), verdict.cause.value, page_id
        self.db.execute("UPDATE pages SET permission = ?, cause = ? WHERE id = ?", values)
        if before != after:
            touch(self.db, page_id)
        # A new ACL on a share's root is no reason to read every file again.
        if (before.audience, before.is_withdrawn) != (after.audience, after.is_withdrawn):
            self.db.execute(_FORGET_VALIDATORS, (page_id,))  # raw copies need its body again
            self.times_hidden += not after.is_public

    def _add(self, row: UrlRow, evidence: Evidence, redirect: int | None = None) -> Node:
        coverage = self.rules_of(row.url).coverage(row.url)
        node = Node(row.id, row.url, evidence, coverage, is_start=row.referrer is None, reach=EVERYONE)
        node.redirect = redirect
        node.redirect_needs_login = evidence.needs_login
        if node.hangs_on_links and not node.is_start:
            reach = reaching.by_known_links(self, node)
            node.reach = self._by_referrer(node, row) if reach is None else reach
            node.is_unlinked = reach is None
        self._save(node)
        reaching.spread(self, node)
        return self.node(row.id) or node  # its own links may have led back to it

    def _by_referrer(self, node: Node, row: UrlRow) -> Audience:
        """For a way that is no link: a canonical URL, a sitemap in an index, or a request of the user's code."""
        referrer = self.node(row.referrer) if row.referrer else None
        return Link(referrer, node).passes_on(referrer.reach) if referrer else NOBODY

    def _change(self, before: Node, node: Node, row: UrlRow | None = None) -> Node:
        if row:
            self._take_way_in(before, node, row)
        if node == before:
            return node
        self._save(node)
        if node.evidence != before.evidence:
            self._note_new_evidence(node)
        self.reconsider([node.id])
        if node.redirect != before.redirect:
            reaching.reconsider(self, filter(None, [before.redirect]))
            reaching.spread(self, self.node(node.id) or node)
        return self.node(node.id) or node

    def _take_way_in(self, before: Node, node: Node, row: UrlRow) -> None:
        node.is_start = row.referrer is None
        has_no_links = row.role != Role.PAGE or row.request is not None
        if node.is_start:
            node.reach = EVERYONE
            node.is_unlinked = False
        elif node.is_unlinked and has_no_links:
            node.reach = self._by_referrer(node, row)
        elif node.hangs_on_links and not before.hangs_on_links:
            node.reach = NOBODY  # it was not kept up meanwhile, and must not stand if nothing links here now

    def _note_new_evidence(self, node: Node) -> None:
        """The change feed is told even if the permission stays, since other rules than the stored ones may be asked."""
        if node.evidence.needs_login:
            self.db.execute("UPDATE pages SET access = 'login' WHERE id = ?1 OR container = ?1", (node.id,))
        if node.evidence.withheld:
            self.db.execute(_FORGET_VALIDATORS, (node.id,))
        for page_id, *_ in self.verdicts(node):
            touch(self.db, page_id)

    def _save(self, node: Node) -> None:
        evidence = node.evidence
        values = (
            node.id,
            evidence.needs_login,
            None if evidence.acls is None else self._id_of_acls(evidence.acls),
            evidence.withheld and evidence.withheld.value,
            node.is_start,
            stored.as_text(node.reach),
            node.is_unlinked,
            node.redirect,
            node.redirect_needs_login,
        )
        self.db.execute("INSERT OR REPLACE INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)

    def _id_of_acls(self, acls: AclChain) -> int:
        chain = msgspec.json.encode(acls)
        key = int.from_bytes(hashlib.sha256(chain).digest()[:8], signed=True)
        self.db.execute("INSERT OR IGNORE INTO acls VALUES (?, ?)", (key, chain.decode()))
        return key


def _evidence_of(row: UrlRow, needs_login: bool, acls: AclChain = ()) -> Evidence:
    origin, path = urls.split(row.url)
    if not urls.scheme_of(origin).has_shares:
        return Evidence(needs_login)
    # Only the list of shares has no ACL. An answer from a cache or a middleware comes without its own.
    return Evidence(needs_login, acls or (() if path == "/" else UNREADABLE))
