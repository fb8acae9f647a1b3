"""Sessions, tokens and failed tries in an index of the search server, for `serve` processes on several machines.

It has the methods of `SignInStore`. A person is one document with all their credentials, so that a change to them is
atomic, and each credential has a further one that leads to its holder. All are read by id, which needs no refresh.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import msgspec
from msgspec import Struct

from intranet_crawler import clock
from intranet_crawler.errors import StoreError
from intranet_crawler.search.opensearch.backend import SharedIndex
from intranet_crawler.search.opensearch.documents import document_id
from intranet_crawler.search.opensearch.server import Reply, SearchServerError, reason_of
from intranet_crawler.store.sign_ins import Kind, Limit, SignInStore, StoredPerson, Token
from intranet_crawler.text.wording import harmless
from intranet_crawler.web.sign_in import logger

_DEFINITION = {
    "settings": {"auto_expand_replicas": "0-1"},
    "mappings": {"dynamic": False, "properties": {"expires_at": {"type": "long"}}},
}
_MOST_CONFLICTS = 50
_CONFLICT = 409


class _Credential(Struct):
    kind: Kind
    label: str | None
    created_at: float
    expires_at: float


class _Person(Struct):
    facts: bytes = b""
    checked_at: float = 0
    claimed_until: float = 0
    credentials: dict[bytes, _Credential] = {}  # by digest

    @property
    def expires_at(self) -> float:
        return max((each.expires_at for each in self.credentials.values()), default=0)

    def tokens(self) -> list[Token]:
        tokens = (each for each in self.credentials.values() if each.kind == Kind.TOKEN)
        return [Token(each.label or "", each.created_at, each.expires_at) for each in tokens]

    def drop(self, is_ended: Callable[[_Credential], bool]) -> None:
        self.credentials = {digest: each for digest, each in self.credentials.items() if not is_ended(each)}


class _Holder(Struct):
    person_id: str = ""
    expires_at: float = 0


class _Tries(Struct):
    count: int = 0
    expires_at: float = 0


T = TypeVar("T")
D = TypeVar("D", _Person, _Holder, _Tries)


class SharedSignInStore:
    def __init__(self, shared: SharedIndex) -> None:
        self._shared = shared
        self._index = f"{shared.name}-sign-in"
        try:
            self._find(_path(_Holder, ""))  # so that nobody has to wait for the index to be made
        except StoreError as error:
            logger.warning("Nobody can sign in for now: %s", harmless(str(error)))

    def drop_expired(self) -> None:
        expired = {"query": {"range": {"expires_at": {"lte": math.floor(clock.now())}}}}
        self._call("POST", "/_delete_by_query?conflicts=proceed", expired, accept=(404,))

    def holder(self, kind: Kind, digest: bytes) -> StoredPerson | None:
        person = self._read(_Person, self._read(_Holder, digest.hex()).person_id)
        credential = person.credentials.get(digest)
        return StoredPerson(person.facts, person.checked_at) if credential and credential.kind == kind else None

    def person(self, person_id: str) -> StoredPerson | None:
        person = self._read(_Person, person_id)
        return StoredPerson(person.facts, person.checked_at) if person.credentials else None

    def claim(self, person_id: str, checked_at: float, seconds: float) -> bool:
        def claim(person: _Person) -> bool:
            if not person.credentials or person.checked_at != checked_at or person.claimed_until > clock.now():
                return False
            person.claimed_until = clock.now() + seconds
            return True

        return self._edit(_Person, person_id, claim)

    def release(self, person_id: str) -> None:
        def release(person: _Person) -> None:
            person.claimed_until = 0

        self._edit(_Person, person_id, release)

    def update(self, person_id: str, facts: bytes, checked_at: float) -> None:
        def update(person: _Person) -> None:
            person.facts, person.checked_at = facts, checked_at

        self._edit(_Person, person_id, update)

    def forget(self, person_id: str) -> None:
        self._edit(_Person, person_id, lambda person: person.credentials.clear())

    def add_session(self, digest: bytes, person_id: str, facts: bytes, seconds: float) -> None:
        def add(person: _Person) -> None:
            person.facts, person.checked_at = facts, clock.now()
            person.credentials[digest] = _Credential(Kind.SESSION, None, clock.now(), clock.now() + seconds)

        self._edit(_Person, person_id, add)
        self._name_holder(digest, person_id, seconds)

    def end_session(self, digest: bytes) -> None:
        def end(person: _Person) -> None:
            if digest in person.credentials and person.credentials[digest].kind == Kind.SESSION:
                del person.credentials[digest]

        self._edit(_Person, self._read(_Holder, digest.hex()).person_id, end)

    def end_sessions_of(self, person_id: str) -> None:
        self._edit(_Person, person_id, lambda person: person.drop(lambda each: each.kind == Kind.SESSION))

    def add_token(self, digest: bytes, person_id: str, label: str, seconds: float) -> bool:
        def add(person: _Person) -> bool:
            if not person.credentials or any(token.label == label for token in person.tokens()):
                return False
            person.credentials[digest] = _Credential(Kind.TOKEN, label, clock.now(), clock.now() + seconds)
            return True

        self._name_holder(digest, person_id, seconds)
        return self._edit(_Person, person_id, add)

    def tokens(self, person_id: str) -> list[Token]:
        return sorted(self._read(_Person, person_id).tokens(), key=lambda token: -token.created_at)

    def revoke_token(self, person_id: str, label: str) -> None:
        self._edit(_Person, person_id, lambda person: person.drop(lambda each: each.label == label))

    def has_room(self, limit: Limit) -> bool:
        return max(self._read(_Tries, limit.key.hex()).count, limit.known_elsewhere) < limit.most

    def count_try(self, limits: Sequence[Limit]) -> bool:
        if not all(map(self.has_room, limits)):
            return False
        for number, limit in enumerate(limits):
            if not self._edit(_Tries, limit.key.hex(), partial(_count_try, limit)):  # another try took the last place
                for counted in limits[:number]:
                    self.take_back_tries(counted, 1)
                return False
        return True

    def take_back_tries(self, limit: Limit, number: int) -> None:
        def take_back(tries: _Tries) -> None:
            tries.count -= number
            if tries.count <= 0:
                tries.expires_at = 0

        self._edit(_Tries, limit.key.hex(), take_back)

    def _name_holder(self, digest: bytes, person_id: str, seconds: float) -> None:
        def name(holder: _Holder) -> None:
            holder.person_id, holder.expires_at = person_id, clock.now() + seconds

        self._edit(_Holder, digest.hex(), name)

    def _find(self, path: str) -> Reply:
        """It makes the index if there is none, since a write would make one with no mapping."""
        found = self._call("GET", path, accept=(404,))
        if "index_not_found" in reason_of(found.body):
            self._call("PUT", "", _DEFINITION, accept=(400,))  # another process may have been quicker
        return found

    def _read(self, kind: type[D], key: str) -> D:
        return _unexpired(kind, self._find(_path(kind, key)))

    def _edit(self, kind: type[D], key: str, change: Callable[[D], T]) -> T:
        """It begins again if someone else has written the document meanwhile. One that has expired is deleted."""
        path = _path(kind, key)
        for _ in range(_MOST_CONFLICTS):
            found = self._find(path)
            document = _unexpired(kind, found)
            result = change(document)
            if document == _unexpired(kind, found) or self._replace(path, found, document):
                return result
        raise StoreError(f"cannot keep sessions in the index {self._index}: too many changes at once")

    def _replace(self, path: str, found: Reply, document: D) -> bool:
        """False if the stored one is no longer the one that was found."""
        exists = found.status != 404
        unchanged = "if_seq_no={_seq_no}&if_primary_term={_primary_term}".format_map(found.body) if exists else ""
        if document.expires_at > clock.now():
            source = {"expires_at": math.ceil(document.expires_at), "value": msgspec.json.encode(document).decode()}
            reply = self._call("PUT", f"{path}?{unchanged or 'op_type=create'}", source, accept=(_CONFLICT,))
            return reply.status != _CONFLICT
        return not exists or self._call("DELETE", f"{path}?{unchanged}", accept=(_CONFLICT,)).status != _CONFLICT

    def _call(self, method: str, path: str, body: object = None, *, accept: tuple[int, ...]) -> Reply:
        try:
            with self._shared.brief_session(self._index) as session:
                return session.call(method, path, body, accept=accept)
        except SearchServerError as error:
            raise StoreError(f"cannot keep sessions in the index {self._index}: {error}") from None


AnySignInStore = SignInStore | SharedSignInStore


def _path(kind: type, key: str) -> str:
    return f"/_doc/{kind.__name__.strip('_').lower()}-{document_id(key)}"


def _unexpired(kind: type[D], found: Reply) -> D:
    """An empty one in place of one that is missing."""
    if found.status == 404:
        return kind()
    document = msgspec.json.decode(found.body["_source"]["value"], type=kind)
    if isinstance(document, _Person):
        document.drop(lambda each: each.expires_at <= clock.now())
    return document if document.expires_at > clock.now() else kind()


def _count_try(limit: Limit, tries: _Tries) -> bool:
    count = max(tries.count, limit.known_elsewhere)
    if count >= limit.most:
        return False
    if limit.from_last_try or not tries.count:
        tries.expires_at = clock.now() + limit.seconds
    tries.count = count + 1
    return True
