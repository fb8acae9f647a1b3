"""What every kind of directory says about an account, and the forms of its name."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, Self

from intranet_crawler.web.sign_in.people import Person

_LONGEST_NAME = 256
UNREADABLE_POLICY = (3, 1800.0)  # the threshold and the window to assume for a lockout policy that we may not read


@dataclass(frozen=True)
class LoginName:
    """`name`, `CORP\\name` or `name@corp.example`."""

    whole: str
    account: str
    domain: str | None  # in lower case

    @classmethod
    def parse(cls, typed: str) -> Self | None:
        whole = typed.strip()
        if len(whole) > _LONGEST_NAME or not whole.isprintable():
            return None
        found = re.fullmatch(r"(?:([^\\@]+)\\)?([^\\@]+)", whole)
        if found:
            return cls(whole, found[2], found[1] and found[1].lower())
        account, _, domain = whole.rpartition("@")
        return cls(whole, account, domain.lower()) if account and domain and "\\" not in whole else None

    def may_be_of(self, domain_names: frozenset[str]) -> bool:
        return self.domain is None or self.domain in domain_names

    @property
    def folded(self) -> str:
        """The same for the spellings that a directory takes for one account."""
        return " ".join(unicodedata.normalize("NFKC", self.account).casefold().split())


@dataclass(frozen=True)
class Lockout:
    """When the directory locks an account."""

    threshold: int = 0  # the number of wrong passwords that does it; 0 is never
    window: float = 0  # seconds after which it forgets them
    failures: int = 0  # that it now holds against this account, from us or from anywhere else


@dataclass(frozen=True)
class Account:
    id: str
    dn: str
    name: str
    display_name: str
    is_enabled: bool

    def with_groups(
        self, groups: frozenset[str], domains: frozenset[str], sids: frozenset[str] = frozenset()
    ) -> Person:
        return Person(
            id=self.id, name=self.name, display_name=self.display_name, groups=groups, sids=sids, domains=domains
        )


class Schema(Protocol):
    """How one kind of directory is asked, over one connection."""

    @property
    def domain_names(self) -> frozenset[str]: ...

    def has_people(self) -> bool: ...

    def groups_among(self, names: Iterable[str]) -> frozenset[str]:
        """Those that count for their members, as the directory spells them."""

    def names_of(self, sids: Iterable[str]) -> dict[str, str]:
        """By SID, of the accounts and groups that it knows."""

    def find(self, name: LoginName) -> Account | None:
        """None also if the name fits several accounts."""

    def lockout(self, account: Account | None) -> Lockout:
        """For None, what would hold for a new account."""

    def person(self, account: Account) -> Person: ...
