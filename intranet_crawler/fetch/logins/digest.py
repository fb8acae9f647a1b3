"""Digest authentication (RFC 7616, and the older RFC 2069 that devices still speak)."""

import hashlib
from secrets import token_hex

from intranet_crawler.fetch.logins.login import as_bytes
from intranet_crawler.fetch.logins.offers import Offer

_HASHES = {"SHA-512-256": "sha512_256", "SHA-256": "sha256", "SHA": "sha1", "MD5": "md5"}  # strongest first


def best_digest(offers: list[Offer]) -> Offer | None:
    usable = [offer for offer in offers if offer.scheme == "digest" and "nonce" in offer.parameters]
    return next((offer for name in _HASHES for offer in usable if _hash_name(offer) == name), None)


def _hash_name(offer: Offer) -> str:
    return offer.parameters.get("algorithm", "MD5").upper().removesuffix("-SESS")


class Digest:
    """Answers one challenge, for as many requests as the server takes its nonce."""

    def __init__(self, offer: Offer, user: str, password: str) -> None:
        self.uses = 0
        self._given = offer.parameters
        self._hash = _HASHES[_hash_name(offer)]
        # A session's key is made from the first cnonce (3.4.2). Some servers take the latest, so it never changes.
        is_session = self._given.get("algorithm", "").lower().endswith("-sess")
        self._session_cnonce = token_hex(16) if is_session else None
        # Header text stands for bytes, one character each.
        self._user = as_bytes(user).decode("latin-1")
        self._password = as_bytes(password).decode("latin-1")

    def authorization(self, method: str, path: str, body: bytes, cnonce: str | None = None) -> str:
        self.uses += 1
        given = self._given
        count = f"{self.uses:08x}"
        cnonce = cnonce or self._session_cnonce or token_hex(16)
        realm, nonce = given.get("realm", ""), given["nonce"]
        offered = [word.strip() for word in given.get("qop", "").lower().split(",")]
        qop = next((word for word in ("auth", "auth-int") if word in offered), None)
        secret = self._digest(self._user, realm, self._password)
        if self._session_cnonce:
            secret = self._digest(secret, nonce, cnonce)
        covered = [self._digest(body.decode("latin-1"))] if qop == "auth-int" else []
        request = self._digest(method, path, *covered)
        response = self._digest(secret, nonce, *([count, cnonce, qop] if qop else []), request)

        hashed = given.get("userhash", "").lower() == "true"
        user = self._digest(self._user, realm) if hashed else self._user
        quoted = {"username": user, "realm": realm, "nonce": nonce, "uri": path, "response": response}
        if "opaque" in given:
            quoted["opaque"] = given["opaque"]
        parts = [f'{name}="{_escape(value)}"' for name, value in quoted.items()]
        if "algorithm" in given:
            parts.append(f"algorithm={given['algorithm']}")
        if qop:
            parts.append(f'qop={qop}, nc={count}, cnonce="{cnonce}"')
        if hashed:
            parts.append("userhash=true")
        return "Digest " + ", ".join(parts)

    def _digest(self, *parts: str) -> str:
        return hashlib.new(self._hash, ":".join(parts).encode("latin-1", "replace")).hexdigest()


def _escape(value: str) -> str:
    return value.replace("\\", "\\\\").replace('"', '\\"')
