"""Accounts and groups as OpenLDAP, 389 Directory Server and the like keep them (RFC 4519, RFC 2307)."""

import math
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from sansldap import FilterPresent, LDAPFilter

from intranet_crawler import clock
from intranet_crawler.config.sign_in import LdapOptions
from intranet_crawler.web.sign_in.ldap.accounts import UNREADABLE_POLICY, Account, Lockout, LoginName
from intranet_crawler.web.sign_in.ldap.connection import Connection, Entry, any_of, equal
from intranet_crawler.web.sign_in.people import Person

_GROUP_CLASSES = ("groupOfNames", "groupOfUniqueNames", "groupOfMembers", "posixGroup", "group")
_IS_A_GROUP = any_of(*(equal("objectClass", name) for name in _GROUP_CLASSES))
_IDS = ("entryUUID", "nsUniqueId")
_STATES = ("pwdAccountLockedTime", "pwdEndTime", "nsAccountLock", "shadowExpire")
_LOCKED_BY_AN_ADMINISTRATOR = "000001010000Z"  # any other time is a lockout, which must not end the owner's sessions
_POLICY_CONTROL = "1.3.6.1.4.1.42.2.27.8.5.1"  # by which the root entry says that there may be password policies
_DAY = 86400


class StandardDirectory:
    def __init__(self, connection: Connection, root: Entry, options: LdapOptions) -> None:
        self._connection = connection
        self._root = root
        self._options = options

    @property
    def domain_names(self) -> frozenset[str]:
        """Under dc=corp,dc=example, it is called CORP or corp.example."""
        labels = re.findall(r"(?:^|,)\s*dc=([^,]+)", self._options.base.lower())
        return frozenset({labels[0], ".".join(labels)} if labels else ())

    def has_people(self) -> bool:
        return self._connection.has_any(self._options.base, FilterPresent(self._options.user_attribute))

    def groups_among(self, names: Iterable[str]) -> frozenset[str]:
        groups = self._groups([equal("cn", name) for name in names])
        return frozenset(name for group in groups for name in group.texts("cn"))

    def names_of(self, sids: Iterable[str]) -> dict[str, str]:
        return {}

    def find(self, name: LoginName) -> Account | None:
        attribute = self._options.user_attribute
        # The domain's own names come first, since people can often edit their mail address.
        entries = self._people(equal(attribute, name.account)) if name.may_be_of(self.domain_names) else []
        if not entries and "@" in name.whole:
            entries = self._people(equal(attribute, name.whole)) or self._people(equal("mail", name.whole))
        return self._account(entries[0]) if len(entries) == 1 else None

    def lockout(self, account: Account | None) -> Lockout:
        threshold, window = self._policy()
        entry = self._connection.read(account.dn, ["pwdFailureTime"]) if account else None
        times = map(_unix_time, entry.texts("pwdFailureTime") if entry else [])
        return Lockout(threshold, window, sum(clock.now() < time + window for time in times))

    def person(self, account: Account) -> Person:
        entry = self._connection.read(account.dn, ["uid", "gidNumber"])
        terms = _naming_as_member(account.dn)
        if entry:
            terms += [equal("memberUid", uid) for uid in entry.texts("uid")]
            terms += [equal("gidNumber", number) for number in entry.texts("gidNumber")]
        groups: dict[str, Entry] = {}
        while terms:  # a level of nesting at a time; groups may hold each other
            new = {group.dn: group for group in self._groups(terms) if group.dn not in groups}
            groups |= new
            terms = [term for dn in new for term in _naming_as_member(dn)]
        names = frozenset(name for group in groups.values() for name in group.texts("cn"))
        return account.with_groups(names, self.domain_names)

    def _policy(self) -> tuple[int, float]:
        """The strictest of all, since only the server's configuration names the default one."""
        if _POLICY_CONTROL not in self._root.texts("supportedControl"):
            return 0, 0
        base = self._options.base
        top = next((each for each in self._root.texts("namingContexts") if _folded(base).endswith(_folded(each))), base)
        attributes = ["pwdLockout", "pwdMaxFailure", "pwdFailureCountInterval"]
        policies = self._connection.search(top, equal("objectClass", "pwdPolicy"), attributes)
        if not policies:
            return UNREADABLE_POLICY
        locking = [each for each in policies if each.text("pwdLockout") == "TRUE" and each.number("pwdMaxFailure")]
        threshold = min((policy.number("pwdMaxFailure") for policy in locking), default=0)
        return threshold, max((policy.number("pwdFailureCountInterval") or math.inf for policy in locking), default=0)

    def _groups(self, terms: list[LDAPFilter]) -> Iterator[Entry]:
        base = self._options.group_base or self._options.base
        return self._connection.search_for_any(base, _IS_A_GROUP, terms, ["cn"])

    def _people(self, wanted: LDAPFilter) -> list[Entry]:
        attributes = [self._options.user_attribute, "displayName", "cn", *_IDS, *_STATES]
        entries = self._connection.search(self._options.base, wanted, attributes)
        return [entry for entry in entries if entry.values(self._options.user_attribute)]

    def _account(self, entry: Entry) -> Account:
        name = entry.text(self._options.user_attribute)
        return Account(
            id=next(filter(None, map(entry.text, _IDS)), entry.dn),
            dn=entry.dn,
            name=name,
            display_name=entry.text("displayName") or entry.text("cn") or name,
            is_enabled=not (_is_disabled(entry) or _has_expired(entry)),
        )


def _folded(dn: str) -> str:
    return dn.lower().replace(" ", "")


def _naming_as_member(dn: str) -> list[LDAPFilter]:
    return [equal("member", dn), equal("uniqueMember", dn)]


def _is_disabled(entry: Entry) -> bool:
    is_locked = entry.text("pwdAccountLockedTime") == _LOCKED_BY_AN_ADMINISTRATOR
    return is_locked or entry.text("nsAccountLock").lower() == "true"


def _has_expired(entry: Entry) -> bool:
    ends = [_unix_time(time) for time in entry.texts("pwdEndTime")]
    if entry.number("shadowExpire") > 0:
        ends.append(entry.number("shadowExpire") * _DAY)
    return any(end <= clock.now() for end in ends)


def _unix_time(generalized_time: str) -> float:
    """Of a time such as 20240630120000.5Z, whose minutes and seconds may be left out (RFC 4517, 3.3.13)."""
    digits = re.split(r"\D", generalized_time)[0].ljust(14, "0")
    if digits < "1970":
        return 0
    return datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
