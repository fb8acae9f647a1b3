"""The directory as sign-in uses it: find an account, try its password, and read its groups."""

import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager

from sansldap import LDAPError

from intranet_crawler import clock
from intranet_crawler.access.permission import Viewer, bare_name
from intranet_crawler.config.sign_in import LdapOptions
from intranet_crawler.errors import ConfigError
from intranet_crawler.fetch.logins.secrets import read_authorities, read_secret
from intranet_crawler.web.sign_in.ldap import active_directory
from intranet_crawler.web.sign_in.ldap.accounts import Account, Lockout, LoginName, Schema
from intranet_crawler.web.sign_in.ldap.connection import Connection, Entry, OutdatedPasswordError
from intranet_crawler.web.sign_in.ldap.standard import StandardDirectory
from intranet_crawler.web.sign_in.people import Person, UnavailableError, cause_of

# Longer than Windows remembers a wrong password by default, so that we never lock our own account.
_PAUSE_AFTER_REFUSAL = 35 * 60
_ROOT_ATTRIBUTES = [
    *("supportedCapabilities", "defaultNamingContext", "configurationNamingContext"),  # for Active Directory
    *("supportedControl", "namingContexts"),
]


class _RefusedError(UnavailableError):
    """The directory does not take the account with which we look people up."""


class Directory:
    """Its methods block, and raise UnavailableError. Each makes a connection of its own, so threads can share it."""

    def __init__(self, options: LdapOptions) -> None:
        self._options = options
        try:
            self._password = read_secret("password", options.password_env, options.password_file)
            self._trust = read_authorities(options.ca_file)
        except ConfigError as error:
            raise ConfigError(f"INTRANET_SIGN_IN: {error}") from None
        self._servers = options.servers
        self._binding = threading.Lock()
        self._refused_until = 0.0

    def check(self) -> None:
        try:
            with self._connection() as connection:
                schema = self._schema_at(connection)
                for base in filter(None, (self._options.base, self._options.group_base)):
                    if connection.read(base, ["objectClass"]) is None:
                        raise ConfigError(f"INTRANET_SIGN_IN: the directory has no {base}, or user may not read it")
                if not schema.has_people():
                    raise ConfigError(
                        f"INTRANET_SIGN_IN: there are no people under {self._options.base}, or user may not read them"
                    )
        except _RefusedError as error:
            raise ConfigError(str(error)) from None

    def unknown_groups(self, names: Collection[str]) -> list[str]:
        """Of the names in `readers` or `admins`, those that can admit nobody."""
        with self._schema() as schema:
            domains = schema.domain_names
            groups = schema.groups_among(bare_name(name, domains) for name in names)
        member_of_all = Viewer(groups, domains=domains)
        return sorted(name for name in names if not member_of_all.is_among(frozenset({name})))

    def names_of(self, sids: Iterable[str]) -> dict[str, str]:
        with self._schema() as schema:
            return schema.names_of(sids)

    def look_up(self, typed_name: str) -> Person | None:
        name = LoginName.parse(typed_name)
        if name is None:
            return None
        with self._schema() as schema:
            account = schema.find(name)
            return schema.person(account) if account and account.is_enabled else None

    def refresh(self, person: Person) -> Person | None:
        found = self.look_up(person.name)
        return found if found and found.id == person.id else None

    def find(self, name: LoginName) -> tuple[Account | None, Lockout]:
        with self._schema() as schema:
            account = schema.find(name)
            return account, schema.lockout(account)

    def authenticate(self, account: Account, password: str) -> Person | None:
        """Raises OutdatedPasswordError."""
        if not account.is_enabled:
            return None
        with self._connection() as connection:
            if not connection.bind(account.dn, password):
                return None
        with self._schema() as schema:
            return schema.person(account)

    @contextmanager
    def _schema(self) -> Iterator[Schema]:
        with self._connection() as connection:
            yield self._schema_at(connection)

    def _schema_at(self, connection: Connection) -> Schema:
        self._bind_as_ourselves(connection)
        root = connection.read("", _ROOT_ATTRIBUTES) or Entry("", [])
        if active_directory.CAPABILITY not in root.texts("supportedCapabilities"):
            return StandardDirectory(connection, root, self._options)
        if not self._options.user:
            raise _RefusedError("INTRANET_SIGN_IN: Active Directory needs user, the account that looks people up")
        return active_directory.ActiveDirectory(connection, root, self._options.base)

    def _bind_as_ourselves(self, connection: Connection) -> None:
        user = self._options.user
        if not user:
            return
        with self._binding:  # or a changed password would be tried by several threads at once
            if clock.monotonic() >= self._refused_until:
                try:
                    if connection.bind(user, self._password):
                        return
                except OutdatedPasswordError:
                    raise _RefusedError(f"INTRANET_SIGN_IN: the password of {user} has to be changed") from None
                self._refused_until = clock.monotonic() + _PAUSE_AFTER_REFUSAL
        hint = "; write it as name@corp.example, or as a distinguished name" if set(user).isdisjoint("@\\=") else ""
        raise _RefusedError(f"INTRANET_SIGN_IN: the directory refuses the user {user} or its password{hint}")

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        url, connection = self._connect()
        try:
            with closing(connection):
                yield connection
        except (OSError, LDAPError) as error:
            self._try_last(url)
            raise UnavailableError(f"the directory cannot be asked: {url}: {cause_of(error)}") from None

    def _connect(self) -> tuple[str, Connection]:
        failures = []
        for url in self._servers:
            try:
                return url, Connection(url, self._trust)
            except (OSError, LDAPError) as error:
                failures.append(f"{url}: {cause_of(error)}")
                self._try_last(url)
        raise UnavailableError(f"the directory cannot be reached: {'; '.join(failures)}")

    def _try_last(self, url: str) -> None:
        self._servers = sorted(self._servers, key=lambda each: each == url)
