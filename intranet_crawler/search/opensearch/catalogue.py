"""What a search needs of a store besides its pages. Each store keeps that in one document of the positions index."""

import base64
import sqlite3
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from intranet_crawler.access.permission import Permission
from intranet_crawler.access.rules import Rule
from intranet_crawler.documents.content import zstd
from intranet_crawler.scope.places import KnownServer
from intranet_crawler.search.fields import key_of
from intranet_crawler.store import searchable
from intranet_crawler.store.rules import stored_rules
from intranet_crawler.store.servers import ServerTable

T = TypeVar("T")

# The table of Han variants has a document too, so that stores with different releases of OpenCC spell alike.
VARIANTS_ID = "variants"
POSITIONS_MAPPING = {"dynamic": False, "properties": {"stamp": {"type": "long"}, "packed": {"type": "binary"}}}


class Catalogue(Struct):
    store: str
    permissions: list[Permission]  # of the pages that it sends
    servers: list[KnownServer]  # that have such pages, and their aliases
    asleep: list[str]  # the origins among those that did not answer at the last try
    rules: list[int]  # the `rule_key` of each rule that it has applied


def positions_of(index: str) -> str:
    return f"{index}-positions"


def is_sent(permission: Permission, *, sends_readers: bool) -> bool:
    """An ACL may let someone find a file that no group alone may."""
    may_be_found = permission.audience or (permission.acl_check and permission.acl_check.audience)
    return bool(may_be_found) if sends_readers else permission.is_public


def rule_key(rule: Rule) -> int:
    return key_of(str(rule))


def catalogue_of(db: sqlite3.Connection, store: str, *, sends_readers: bool) -> Catalogue:
    in_use = searchable.permissions_in_use(db)
    sent = [(origin, each) for origin, each in in_use if is_sent(each, sends_readers=sends_readers)]
    sites = {origin for origin, _ in sent}
    return Catalogue(
        store=store,
        permissions=list(dict.fromkeys(permission for _, permission in sent)),
        servers=ServerTable(db).known(sites),
        asleep=sorted(sites & searchable.asleep(db)),
        rules=sorted(map(rule_key, stored_rules(db))),
    )


def as_document(value: object) -> dict[str, Any]:
    """Its stamp tells a reader whether it has changed."""
    packed = base64.b64encode(zstd.compress(msgspec.msgpack.encode(value, order="deterministic"))).decode()
    return {"stamp": key_of(packed), "packed": packed}


def from_document(document: dict[str, Any], kind: type[T]) -> T:
    return msgspec.msgpack.decode(zstd.decompress(base64.b64decode(document["packed"])), type=kind)
