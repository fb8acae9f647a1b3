"""Sessions and tokens: secrets that stand for a person, for as long as their directory or provider vouches for them."""

import asyncio
import hashlib
import secrets
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
from msgspec.structs import replace

from intranet_crawler import clock
from intranet_crawler.store.sign_ins import Kind, StoredPerson, Token
from intranet_crawler.web.sign_in.people import IdentitySource, MustSignInError, Person, UnavailableError
from intranet_crawler.web.sign_in.shared_store import AnySignInStore

SESSION_SECONDS = 12 * 3600
FRESH_SECONDS = 5 * 60  # for which a person's groups are believed
_TOKEN_PREFIX = "ict_"  # by which a secret scanner can know one
_CLAIM_SECONDS = 25  # after which a process that died while it asked is no longer waited for


class Sessions:
    """Its methods block, but for `holder`."""

    def __init__(self, store: AnySignInStore, source: IdentitySource) -> None:
        self._store = store
        self._source = source
        # Of their own, so that a slow directory holds up nobody whose groups are still fresh.
        self._refreshers = ThreadPoolExecutor(8, "refresh")
        self._paused_until = 0.0

    def start(self, person: Person) -> str:
        self._store.drop_expired()
        earlier = self._store.person(person.id)
        if earlier and not person.refresh_token:  # their tokens rely on it
            person = replace(person, refresh_token=_decode(earlier).refresh_token)
        secret = new_secret()
        self._store.add_session(digest_of(secret), person.id, msgspec.json.encode(person), SESSION_SECONDS)
        return secret

    def end(self, secret: str) -> None:
        self._store.end_session(digest_of(secret))

    def make_token(self, person: Person, label: str, days: int) -> str | None:
        """None if they have one with that label."""
        self._store.drop_expired()
        secret = _TOKEN_PREFIX + new_secret()
        return secret if self._store.add_token(digest_of(secret), person.id, label, days * 86400) else None

    def tokens(self, person: Person) -> list[Token]:
        return self._store.tokens(person.id)

    def revoke_token(self, person: Person, label: str) -> None:
        self._store.revoke_token(person.id, label)

    async def holder(self, kind: Kind, secret: str) -> Person | None:
        """Raises UnavailableError if their groups are due to be looked up, and cannot be."""
        digest = digest_of(secret)
        stored = await asyncio.to_thread(self._store.holder, kind, digest)
        if stored is None:
            return None
        if _is_fresh(stored):
            return _decode(stored)
        return await asyncio.get_running_loop().run_in_executor(self._refreshers, self._fresh_holder, kind, digest)

    def _fresh_holder(self, kind: Kind, digest: bytes) -> Person | None:
        """Only one thread of one process asks, since a provider may revoke a refresh token that is used twice."""
        while stored := self._store.holder(kind, digest):
            person = _decode(stored)
            if _is_fresh(stored):
                return person
            if clock.monotonic() < self._paused_until:
                raise UnavailableError("the directory or provider did not answer a moment ago")
            if self._store.claim(person.id, stored.checked_at, _CLAIM_SECONDS):
                try:
                    return self._refresh(person)
                finally:
                    self._store.release(person.id)
            time.sleep(0.05)
        return None

    def _refresh(self, person: Person) -> Person | None:
        began = clock.monotonic()
        try:
            current = self._source.refresh(person)
        except MustSignInError:
            # Their tokens are kept, and work again once they have signed in.
            self._store.end_sessions_of(person.id)
            without_tokens = replace(person, refresh_token=None, access_token=None)
            self._store.update(person.id, msgspec.json.encode(without_tokens), checked_at=0)
            return None
        except UnavailableError:
            # The longer it took to fail, the longer others are spared the wait.
            self._paused_until = clock.monotonic() + 2 * (clock.monotonic() - began)
            raise
        if current is None:
            self._store.forget(person.id)
        else:
            self._store.update(person.id, msgspec.json.encode(current), clock.now())
        return current


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest_of(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


def _is_fresh(stored: StoredPerson) -> bool:
    return 0 <= clock.now() - stored.checked_at < FRESH_SECONDS


def _decode(stored: StoredPerson) -> Person:
    return msgspec.json.decode(stored.facts, type=Person)
