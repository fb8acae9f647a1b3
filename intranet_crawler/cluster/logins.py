"""Which process may send a site's password, so that twenty workers cannot lock an account that one would not."""

from intranet_crawler.config.sites import Sites
from intranet_crawler.frontier.messages import Lease, Outcome, is_login_refused

OWNER = ""  # in place of a worker's name


class LoginTurns:
    """The owner proves a login first. Each worker reads its own secret, so they then prove theirs one at a time."""

    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._any = any(site.has_login for site in sites.as_written.values())
        self._proven: set[tuple[str, str]] = set()  # process and pattern
        self._refused: set[tuple[str, str]] = set()  # worker and account
        self._trials: dict[int, str] = {}  # the account of each lease that is out with an unproven password

    def pattern(self, lease: Lease) -> str | None:
        return self._sites.login_pattern(lease.url) if self._any else None

    def allows(self, worker: str, pattern: str) -> bool:
        account = self._account(pattern)
        if (OWNER, pattern) not in self._proven or (worker, account) in self._refused:
            return False
        return (worker, pattern) in self._proven or account not in self._trials.values()

    def lent(self, worker: str, lease: Lease) -> None:
        if (pattern := self.pattern(lease)) and (worker, pattern) not in self._proven:
            self._trials[lease.id] = self._account(pattern)

    def returned(self, process: str, lease: Lease, outcome: Outcome) -> None:
        self._trials.pop(lease.id, None)
        if not (pattern := self.pattern(lease)):
            return
        if is_login_refused(outcome):
            self._proven.discard((process, pattern))
            self._refused.add((process, self._account(pattern)))
        elif outcome.exchange.logged_in and 0 < (outcome.exchange.status or 0) < 400:
            self._proven.add((process, pattern))

    def _account(self, pattern: str) -> str:
        return self._sites.as_written[pattern].user or pattern
