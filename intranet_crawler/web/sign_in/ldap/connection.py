"""One LDAP connection, always over verified TLS. Filters are objects and never text, so nothing needs escaping."""

import re
import socket
import ssl
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import urlsplit

import sansldap
from sansldap import FilterAnd, FilterEquality, FilterOr, LDAPFilter, LDAPResult, LDAPResultCode, SearchScope

from intranet_crawler.batches import batches

TIMEOUT = 5  # seconds, for each step
_PORTS = {"ldap": 389, "ldaps": 636}
_TERMS_IN_A_SEARCH = 200
# Servers differ in how they say that an account is locked, disabled or expired.
_REFUSALS = (
    LDAPResultCode.INVALID_CREDENTIALS,
    LDAPResultCode.INAPPROPRIATE_AUTHENTICATION,
    LDAPResultCode.CONSTRAINT_VIOLATION,
    LDAPResultCode.UNWILLING_TO_PERFORM,
    LDAPResultCode.INVALID_DN_SYNTAX,
)
# Active Directory's codes for a password that has expired or must be changed. It gives them only for the right one.
_OUTDATED_PASSWORD = re.compile(r"\bdata (532|773)\b")


class OutdatedPasswordError(Exception):
    pass


class Entry:
    def __init__(self, dn: str, attributes: list[sansldap.PartialAttribute]) -> None:
        self.dn = dn
        self._values = {attribute.name.lower(): attribute.values for attribute in attributes}

    def values(self, attribute: str) -> list[bytes]:
        return self._values.get(attribute.lower(), [])

    def texts(self, attribute: str) -> list[str]:
        return [value.decode(errors="replace") for value in self.values(attribute)]

    def text(self, attribute: str) -> str:
        return next(iter(self.texts(attribute)), "")

    def number(self, attribute: str) -> int:
        return int(self.text(attribute) or 0)


def equal(attribute: str, value: str | bytes) -> LDAPFilter:
    return FilterEquality(attribute, value.encode() if isinstance(value, str) else value)


def all_of(*filters: LDAPFilter) -> LDAPFilter:
    return FilterAnd(list(filters))


def any_of(*filters: LDAPFilter) -> LDAPFilter:
    return FilterOr(list(filters))


class Connection:
    """Every method may raise OSError or LDAPError."""

    def __init__(self, url: str, trust: ssl.SSLContext) -> None:
        parts = urlsplit(url)
        self._client = sansldap.LDAPClient()
        self._socket = socket.create_connection((parts.hostname, parts.port or _PORTS[parts.scheme]), TIMEOUT)
        try:
            if parts.scheme == "ldap":
                self._start_tls()
            self._socket = trust.wrap_socket(self._socket, server_hostname=parts.hostname)
        except BaseException:
            self._socket.close()
            raise

    def close(self) -> None:
        with self._socket, suppress(OSError, sansldap.LDAPError):
            self._client.unbind()
            self._socket.sendall(self._client.data_to_send())

    def bind(self, name: str, password: str) -> bool:
        """Raises OutdatedPasswordError."""
        if not (name and password):  # a server may take that for an anonymous bind, and say yes (RFC 4513, 5.1)
            return False
        self._client.bind_simple(name, password)
        result, _ = self._exchange()
        if result.result_code in _REFUSALS:
            if _OUTDATED_PASSWORD.search(result.diagnostics_message):
                raise OutdatedPasswordError
            return False
        _expect_success(result, "a bind")
        return True

    def read(self, dn: str, attributes: list[str]) -> Entry | None:
        self._client.search_request(dn, SearchScope.BASE, attributes=attributes)
        result, entries = self._exchange()
        if result.result_code != LDAPResultCode.NO_SUCH_OBJECT:
            _expect_success(result, f"reading {dn!r}")
        return entries[0] if entries else None

    def search(self, base: str, wanted: LDAPFilter, attributes: list[str]) -> list[Entry]:
        """All that match, or an error: with a part of someone's groups, a denial could be missed."""
        self._client.search_request(base, filter=wanted, attributes=attributes)
        result, entries = self._exchange()
        _expect_success(result, f"a search under {base!r}")
        return entries

    def has_any(self, base: str, wanted: LDAPFilter) -> bool:
        self._client.search_request(base, size_limit=1, filter=wanted, attributes=["objectClass"])
        result, entries = self._exchange()
        if result.result_code == LDAPResultCode.SIZE_LIMIT_EXCEEDED:
            return True
        _expect_success(result, f"a search under {base!r}")
        return bool(entries)

    def search_for_any(
        self, base: str, kind: LDAPFilter, terms: Iterable[LDAPFilter], attributes: list[str]
    ) -> Iterator[Entry]:
        """In several searches if need be, since servers limit the size of a filter and of an answer."""
        for some in batches(terms, _TERMS_IN_A_SEARCH):
            yield from self.search(base, all_of(kind, any_of(*some)), attributes)

    def _start_tls(self) -> None:
        self._client.extended_request(sansldap.ExtendedOperations.LDAP_START_TLS.value)
        result, _ = self._exchange()
        _expect_success(result, "StartTLS")
        # Anyone on the path could have added to that answer the start of a forged yes to our bind.
        self._client = sansldap.LDAPClient()

    def _exchange(self) -> tuple[LDAPResult, list[Entry]]:
        """Sends the pending request and reads its answer. Referrals to other servers are not followed."""
        self._socket.sendall(self._client.data_to_send())
        entries = []
        while data := self._socket.recv(2**16):
            for message in self._client.receive(data):
                if isinstance(message, sansldap.SearchResultEntry):
                    entries.append(Entry(message.object_name, message.attributes))
                elif isinstance(message, sansldap.SearchResultDone | sansldap.BindResponse | sansldap.ExtendedResponse):
                    return message.result, entries
        raise ConnectionError("the server hung up")


def _expect_success(result: LDAPResult, what: str) -> None:
    if result.result_code != LDAPResultCode.SUCCESS:
        code = result.result_code.name.replace("_", " ").lower()
        details = result.diagnostics_message.strip("\0\n ")
        raise sansldap.LDAPError(f"{what} failed: {code}" + (f" ({details})" if details else ""))
