"""Trying a password at the directory, within limits that keep us from being used to guess it or to lock the account."""

from ipaddress import ip_network

from intranet_crawler.scope.urls import parse_address
from intranet_crawler.store.sign_ins import Limit
from intranet_crawler.text.wording import harmless
from intranet_crawler.web.sign_in import logger
from intranet_crawler.web.sign_in.ldap.accounts import Lockout, LoginName
from intranet_crawler.web.sign_in.ldap.directory import Directory
from intranet_crawler.web.sign_in.people import Person
from intranet_crawler.web.sign_in.sessions import digest_of
from intranet_crawler.web.sign_in.shared_store import AnySignInStore

_ACCOUNT_TRIES, _ACCOUNT_SECONDS = 5, 15 * 60
_ADDRESS_TRIES, _ADDRESS_SECONDS = 20, 5 * 60  # against trying one password on every account
_CLOCK_SKEW = 60  # seconds
_LONGEST_PAUSE = 86400  # beyond it, the directory's own count of failures keeps the account from being locked
_LONGEST_PASSWORD = 1024


class TooManyTriesError(Exception):
    pass


class Passwords:
    def __init__(self, directory: Directory, store: AnySignInStore) -> None:
        self._directory = directory
        self._store = store

    def check(self, typed_name: str, password: str, address: str) -> Person | None:
        """Blocks. A name that nobody has is treated as any other, so that the answers do not tell which exist."""
        name = LoginName.parse(typed_name)
        if name is None or not _can_be_a_password(password):
            return None
        from_address = _address_limit(address)
        if not self._store.has_room(from_address):
            raise TooManyTriesError
        account, lockout = self._directory.find(name)
        # By the name too, or tries at OTHER\bob would pause bob only if there is no bob.
        for_account = [_account_limit(f"name {name.folded}", lockout)]
        if account:
            for_account.append(_account_limit(f"account {account.id}", lockout))
        # Counted first, or tries made at the same moment would all get through.
        if not self._store.count_try([from_address, *for_account]):
            raise TooManyTriesError
        person = self._directory.authenticate(account, password) if account else None
        if person is None:
            # What was typed is not logged: it may be a password in the wrong box.
            who = harmless(account.name) if account else "an unknown name"
            logger.info("Failed sign-in as %s from %s", who, address)
            return None
        self._store.take_back_tries(from_address, 1)
        for limit in for_account:
            self._store.take_back_tries(limit, _ACCOUNT_TRIES)
        return person


def _can_be_a_password(password: str) -> bool:
    # A server written in C would stop reading at a NUL, and might then see an empty password.
    has_bad_character = any(each == "\0" or "\ud800" <= each <= "\udfff" for each in password)
    return 0 < len(password) <= _LONGEST_PASSWORD and not has_bad_character


def _address_limit(address: str) -> Limit:
    parsed = parse_address(address)
    if parsed and parsed.version == 6:  # one machine can take any address of its network
        address = str(ip_network((int(parsed), 64), strict=False))
    return Limit(digest_of(f"address {address}"), _ADDRESS_TRIES, _ADDRESS_SECONDS)


def _account_limit(key: str, lockout: Lockout) -> Limit:
    if not lockout.threshold:
        return Limit(digest_of(key), _ACCOUNT_TRIES, _ACCOUNT_SECONDS, from_last_try=True)
    # The last try that the directory allows is left to the account's owner, at their own computer.
    allowed = max(lockout.threshold - 1, 1)
    most = min(allowed, _ACCOUNT_TRIES)
    seconds = min(max(lockout.window + _CLOCK_SKEW, _ACCOUNT_SECONDS), _LONGEST_PAUSE)
    left_at_directory = allowed - lockout.failures
    return Limit(digest_of(key), most, seconds, from_last_try=True, known_elsewhere=most - left_at_directory)
