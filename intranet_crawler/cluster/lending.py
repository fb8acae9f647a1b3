"""Between the frontier and the roster: leases out to the workers, and their reports back in."""

import logging
import uuid

from intranet_crawler.cluster.messages import Report, Result
from intranet_crawler.cluster.roster import ABANDONED, Member, Roster
from intranet_crawler.cluster.rules import capacity_of, rules_of
from intranet_crawler.config.crawl import Config
from intranet_crawler.frontier.local import LocalFrontier
from intranet_crawler.frontier.messages import Answered, Lease, Read, is_login_refused

logger = logging.getLogger(__name__)


class Lending:
    def __init__(self, frontier: LocalFrontier, run: str) -> None:
        self.roster = Roster(capacity_of(frontier.config), frontier.config.sites)
        self._frontier = frontier
        self._rules = rules_of(frontier.config, frontier.gate, run)
        self._run = run
        self._rules_are_for: object = frontier.pass_id, frontier.gate.edition

    def share(self) -> None:
        """Lends for as long as a worker has room. The owner's own share waits for its engine."""
        self._update_rules()
        if self._frontier.pass_id is None:
            return
        ready = self.roster.ready(self._rules.edition)
        for worker in ready:
            while worker.waiting and worker.has_room:
                self.roster.hand_over(worker, worker.waiting.popleft())
        owner = self.roster.owner
        while any(worker.has_room for worker in ready) and len(owner.waiting) <= owner.capacity:
            lease = self._frontier.lease()
            if lease is None:
                return
            self.roster.assign(lease, ready)

    def take(self, report: Report) -> None:
        self._update_rules()
        worker = self.roster.hear(report)
        if report.held is not None and worker.edition != self._rules.edition:
            self._send_rules(worker)
        for result in report.released:
            if lease := worker.leases.get(result.lease_id):
                self._frontier.release(lease, result.outcome)
        for result in report.settled:
            self._settle(worker, result)
        self.roster.note_maker(worker, (offer.follow for offer in report.offers))
        for offer in report.offers if self._frontier.pass_id else ():
            self._frontier.offer(offer.follow, offer.parent)
        if report.leaving:
            logger.info("Worker %s has left", worker.name)
            self._abandon(self.roster.dismiss(worker))

    def start_over(self, config: Config) -> None:
        """For new settings. To the workers that is a new run, so they give back what they have not begun."""
        self.roster.forget_leases(config.sites)
        self._run = uuid.uuid4().hex
        self._rules_are_for = None

    def give_up_lost(self, now: float) -> None:
        self._abandon(self.roster.lost_leases(now))

    def _settle(self, worker: Member, result: Result) -> None:
        outcome = result.outcome
        lease = self.roster.take_back(worker, result.lease_id, outcome)
        if lease is None:
            return
        if is_login_refused(outcome) and not lease.login_refused:
            # The owner's login has worked, so only the owner's own failure may close the site.
            logger.warning(
                "Worker %s was refused its login at %s; check its copy of the secret", worker.name, lease.url
            )
            outcome = ABANDONED
        follows = outcome.follows if isinstance(outcome, Answered | Read) else []
        self.roster.note_maker(worker, follows)
        # A link that comes a second time is a menu's, and would come with every page.
        if repeated := self._frontier.seen_among([follow.url for follow in follows]):
            worker.next_dispatch().seen += repeated
        self._frontier.settle(lease, outcome)

    def _abandon(self, leases: list[Lease]) -> None:
        for lease in leases:
            self._frontier.settle(lease, ABANDONED)

    def _update_rules(self) -> None:
        current = self._frontier.pass_id, self._frontier.gate.edition
        if self._frontier.pass_id is not None and current != self._rules_are_for:
            self._rules = rules_of(self._frontier.config, self._frontier.gate, self._run)
            for worker in self.roster.workers.values():
                self._send_rules(worker)
        self._rules_are_for = current

    def _send_rules(self, worker: Member) -> None:
        dispatch = worker.next_dispatch()
        dispatch.rules, dispatch.seen = self._rules, []
