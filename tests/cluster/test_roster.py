import time
from collections import Counter

from intranet_crawler.cluster.messages import LOST_SECONDS, Report
from intranet_crawler.cluster.roster import Roster
from intranet_crawler.config.sites import Sites
from intranet_crawler.frontier.messages import Answered, Exchange, Follow, Lease, Locked

LOGGED_IN = Answered(exchange=Exchange(status=200, logged_in=True))


def roster_of(owner, sites=None, **workers):
    roster = Roster(owner, Sites(sites or {}))
    for name, capacity in workers.items():
        roster.hear(Report(worker=name, clock=0, capacity=capacity, edition="current"))
    return roster


def lend(roster, number, **fields):
    """Returns the process that got it."""
    lease = Lease(**{"id": number, "url": "http://wiki/", "address": "192.0.2.1", **fields})
    roster.assign(lease, roster.ready("current"))
    return next(m for m in (roster.owner, *roster.workers.values()) if number in m.leases or lease in m.waiting)


def test_shares_follow_capacity_and_no_worker_is_overfilled():
    roster = roster_of(10, small=10, large=40)
    assert Counter(lend(roster, n).name for n in range(30)) == {"": 5, "small": 5, "large": 20}
    assert Counter(lend(roster, n).name for n in range(30, 130)) == {"": 75, "small": 5, "large": 20}


def test_one_connection_goes_round_all_processes():
    roster, names = roster_of(256, a=256, b=256), []
    for number in range(6):
        member = lend(roster, number)
        roster.take_back(member, number, Answered(exchange=Exchange(status=200)))
        names.append(member.name)
    assert names == ["", "a", "b"] * 2


def test_a_worker_with_old_rules_gets_nothing():
    assert roster_of(1, a=5).ready("newer") == []


def test_only_a_lease_that_heartbeats_leave_out_is_lost():
    roster = roster_of(1, a=100)
    assert [lend(roster, n).name for n in range(3)] == ["", "a", "a"]
    lent_by = time.monotonic()
    worker = roster.hear(Report(worker="a", clock=1, capacity=100, edition="current", held=[2]))

    assert [lease.id for lease in roster.lost_leases(lent_by + LOST_SECONDS)] == [1]
    assert roster.take_back(worker, 1, Answered(exchange=Exchange(status=200))) is None
    assert [lease.id for lease in roster.lost_leases(lent_by + 100 * LOST_SECONDS)] == [2]
    assert not roster.workers


def test_a_request_in_memory_goes_to_the_process_that_made_it():
    roster = roster_of(5, a=1, b=5)
    roster.note_maker(roster.workers["a"], [Follow("http://wiki/", '"of-a"')])

    assert [lend(roster, n, request='"of-the-owner"').name for n in range(2)] == ["", ""]
    assert [lend(roster, n, request='"of-a"').name for n in (2, 3)] == ["a", "a"]
    assert list(roster.workers["a"].leases) == [2]
    assert [lease.id for lease in roster.dismiss(roster.workers["a"])] == [2, 3]


def test_a_password_is_proven_by_the_owner_and_then_by_one_worker_at_a_time():
    roster = roster_of(9, {"http://wiki": {"user": "reader", "password_env": "WIKI"}}, a=9, b=9)
    assert {lend(roster, n).name for n in range(3)} == {""}

    roster.take_back(roster.owner, 0, LOGGED_IN)
    assert [lend(roster, n).name for n in (3, 4, 5)] == ["a", "", ""]

    roster.take_back(roster.workers["a"], 3, Locked("wrong password", login_refused=True))
    assert lend(roster, 6).name == "b"
    roster.take_back(roster.workers["b"], 6, LOGGED_IN)
    assert [lend(roster, n).name for n in (7, 8, 9)] == ["b"] * 3
