"""Accounts and groups as Active Directory and Samba keep them."""

import struct
from collections.abc import Iterable
from functools import cached_property

from sansldap import LDAPError, LDAPFilter

from intranet_crawler import clock
from intranet_crawler.web.sign_in.ldap.accounts import UNREADABLE_POLICY, Account, Lockout, LoginName
from intranet_crawler.web.sign_in.ldap.connection import Connection, Entry, all_of, any_of, equal
from intranet_crawler.web.sign_in.people import Person

CAPABILITY = "1.2.840.113556.1.4.800"  # by which the root entry says that this is Active Directory
_IS_A_PERSON = equal("sAMAccountType", "805306368")  # and not a computer or a trust
_IS_A_SECURITY_GROUP = any_of(equal("sAMAccountType", "268435456"), equal("sAMAccountType", "536870912"))
_DISABLED = 0x2  # in userAccountControl
_TICKS_IN_A_SECOND = 10**7
_SECONDS_FROM_1601_TO_1970 = 11_644_473_600


class ActiveDirectory:
    def __init__(self, connection: Connection, root: Entry, base: str) -> None:
        self._connection = connection
        self._base = base
        self._domain = root.text("defaultNamingContext")
        self._partitions = "CN=Partitions," + root.text("configurationNamingContext")

    @cached_property
    def domain_names(self) -> frozenset[str]:
        attributes = ["nETBIOSName", "dnsRoot"]
        entries = self._connection.search(self._partitions, equal("nCName", self._domain), attributes)
        return frozenset(name.lower() for entry in entries for each in attributes for name in entry.texts(each))

    def has_people(self) -> bool:
        return self._connection.has_any(self._base, _IS_A_PERSON)

    def groups_among(self, names: Iterable[str]) -> frozenset[str]:
        terms = (equal("sAMAccountName", name) for name in names)
        groups = self._connection.search_for_any(self._domain, _IS_A_SECURITY_GROUP, terms, ["sAMAccountName"])
        return frozenset(group.text("sAMAccountName") for group in groups)

    def names_of(self, sids: Iterable[str]) -> dict[str, str]:
        terms = (equal("objectSid", sid) for sid in sids)
        kind = any_of(_IS_A_PERSON, _IS_A_SECURITY_GROUP)
        entries = self._connection.search_for_any(self._domain, kind, terms, ["objectSid", "sAMAccountName"])
        return {_sid_text(entry.values("objectSid")[0]): entry.text("sAMAccountName") for entry in entries}

    def find(self, name: LoginName) -> Account | None:
        entries = self._people(equal("userPrincipalName", name.whole)) if "@" in name.whole else []
        if not entries and name.may_be_of(self.domain_names):
            entries = self._people(equal("sAMAccountName", name.account))
        return _account(entries[0]) if len(entries) == 1 else None

    def lockout(self, account: Account | None) -> Lockout:
        if account is None:
            return Lockout(*self._domain_policy())
        entry = self._read(account.dn, "msDS-ResultantPSO", "badPwdCount", "badPasswordTime")
        own_policy = entry.text("msDS-ResultantPSO")
        threshold, window = self._fine_grained_policy(own_policy) if own_policy else self._domain_policy()
        # The count is only reset by the next try, however long ago the last one was.
        still_counts = clock.now() < _unix_time(entry.number("badPasswordTime")) + window
        return Lockout(threshold, window, entry.number("badPwdCount") if still_counts else 0)

    def person(self, account: Account) -> Person:
        # Unlike memberOf, tokenGroups has the nested groups and the primary one.
        entry = self._read(account.dn, "tokenGroups", "objectSid", "sIDHistory")
        group_sids = entry.values("tokenGroups")
        if not group_sids:
            raise LDAPError(
                f"the groups of {account.name} cannot be read;"
                " add the user of INTRANET_SIGN_IN to the Windows Authorization Access Group"
            )
        terms = (equal("objectSid", sid) for sid in group_sids)
        attributes = ["sAMAccountName", "sIDHistory"]
        groups = list(self._connection.search_for_any(self._domain, equal("objectClass", "group"), terms, attributes))
        earlier_sids = [sid for each in (entry, *groups) for sid in each.values("sIDHistory")]
        return account.with_groups(
            frozenset(group.text("sAMAccountName") for group in groups),
            self.domain_names,
            frozenset(map(_sid_text, [*entry.values("objectSid"), *group_sids, *earlier_sids])),
        )

    def _people(self, wanted: LDAPFilter) -> list[Entry]:
        attributes = ["objectGUID", "sAMAccountName", "displayName", "userAccountControl", "accountExpires"]
        return self._connection.search(self._base, all_of(_IS_A_PERSON, wanted), attributes)

    def _domain_policy(self) -> tuple[int, float]:
        domain = self._read(self._domain, "lockoutThreshold", "lockOutObservationWindow")
        return domain.number("lockoutThreshold"), _seconds(domain.number("lockOutObservationWindow"))

    def _fine_grained_policy(self, dn: str) -> tuple[int, float]:
        policy = self._connection.read(dn, ["msDS-LockoutThreshold", "msDS-LockoutObservationWindow"])
        if policy is None or not policy.values("msDS-LockoutThreshold"):
            return UNREADABLE_POLICY  # by default it is only for administrators
        return policy.number("msDS-LockoutThreshold"), _seconds(policy.number("msDS-LockoutObservationWindow"))

    def _read(self, dn: str, *attributes: str) -> Entry:
        entry = self._connection.read(dn, list(attributes))
        if entry is None:
            raise LDAPError(f"{dn} cannot be read")
        return entry


def _account(entry: Entry) -> Account:
    if not (entry.values("userAccountControl") and entry.values("objectGUID")):
        raise LDAPError(f"the user of INTRANET_SIGN_IN may not read whether {entry.dn} is disabled")
    expires = entry.number("accountExpires")  # 0 is never
    has_expired = expires != 0 and _unix_time(expires) < clock.now()
    is_disabled = entry.number("userAccountControl") & _DISABLED
    name = entry.text("sAMAccountName")
    return Account(
        id=entry.values("objectGUID")[0].hex(),
        dn=entry.dn,
        name=name,
        display_name=entry.text("displayName") or name,
        is_enabled=not (is_disabled or has_expired),
    )


def _seconds(interval: int) -> float:
    return abs(interval) / _TICKS_IN_A_SECOND


def _unix_time(ticks: int) -> float:
    return ticks / _TICKS_IN_A_SECOND - _SECONDS_FROM_1601_TO_1970


def _sid_text(sid: bytes) -> str:
    """MS-DTYP, 2.4.2."""
    parts = struct.unpack_from(f"<{sid[1]}I", sid, 8)
    return "-".join(map(str, ["S", sid[0], int.from_bytes(sid[2:8]), *parts]))
