"""A worker's desk in this process, with the test as its owner."""

import asyncio
import pickle
import time
from contextlib import asynccontextmanager

import pytest
from scrapy.settings import Settings

from intranet_crawler.cluster.codec import Codec, GarbageError
from intranet_crawler.cluster.messages import STALE_SECONDS, Dispatch, Report
from intranet_crawler.cluster.rules import rules_of, under_rules
from intranet_crawler.cluster.worker import WorkerFrontier
from intranet_crawler.components.install import install
from intranet_crawler.components.redis import open_channel
from intranet_crawler.config.crawl import parse_config
from intranet_crawler.errors import ConfigError
from intranet_crawler.frontier.messages import Abandoned, Answered, Exchange, Lease
from intranet_crawler.scope.gate import Gate
from tests.support.config import configure


def config_of(**values):
    settings = Settings({"INTRANET_TARGETS": "wiki", **values})
    install(settings)
    return parse_config(settings)


def lease(number):
    return Lease(id=number, url=f"http://wiki/{number}", address="192.0.2.1")


@asynccontextmanager
async def working(redis):
    owner, own = (open_channel(Settings({"REDIS_URL": redis.url}), "test") for _ in range(2))
    frontier = WorkerFrontier(config_of(), own, lambda config: asyncio.sleep(0), lambda: False)
    await owner.claim("the test")
    await frontier.open(lambda: None)
    try:
        async with asyncio.timeout(30):
            yield owner, frontier
    finally:
        await frontier.close()
        await owner.close()


async def until(condition):
    while not (answer := condition()):
        await asyncio.sleep(0.01)
    return answer


async def next_of(owner, field):
    while True:
        for report in await owner.reports.pop(1):
            if results := getattr(report, field):
                return [(result.lease_id, result.outcome) for result in results]


def test_a_stale_lease_is_given_back_unstarted(redis):
    async def scenario():
        async with working(redis) as (owner, frontier):
            queue = owner.dispatches(frontier.name)
            await queue.push(Dispatch(leases=[lease(1)], clock=time.monotonic() - STALE_SECONDS))
            await queue.push(Dispatch(leases=[lease(2)], clock=time.monotonic()))
            assert await until(frontier.lease) == lease(2)
            assert await next_of(owner, "settled") == [(1, Abandoned())]

    asyncio.run(scenario())


def test_a_slow_reading_frees_the_connection_and_its_result_outlasts_an_outage(redis, caplog):
    async def scenario():
        async with working(redis) as (owner, frontier):
            frontier.release(lease(1), Answered(exchange=Exchange(status=200)))
            assert await next_of(owner, "released") == [(1, Answered(exchange=Exchange(status=200)))]
            redis.kill()
            frontier.settle(lease(1), Answered(exchange=Exchange(status=200, size=5)))
            await until(lambda: "out of reach" in caplog.text)
            redis.start()
            await owner.redis.connection_pool.disconnect()
            await owner.claim("the test")
            assert await next_of(owner, "settled") == [(1, Answered(exchange=Exchange(status=200, size=5)))]

    asyncio.run(scenario())


def test_a_result_that_cannot_be_encoded_becomes_an_error(redis):
    async def scenario():
        async with working(redis) as (owner, frontier):
            frontier.settle(lease(1), Answered(exchange=Exchange(status=200, software="\ud800")))
            [(_, outcome)] = await next_of(owner, "settled")
            assert outcome.refusal.reason == "error"

    asyncio.run(scenario())


def test_a_worker_follows_the_owners_shared_settings_and_needs_none_of_its_folders(tmp_path):
    file = tmp_path / "ours.toml"
    file.write_text('title = "Ours"\n[[rules]]\nkind = "tool"\nwhat = "a print view"\nmatch = "print"')
    shared = {
        "INTRANET_APPLICATIONS": str(tmp_path),
        "INTRANET_SITES": '{"wiki": {"application": "ours"}}',
        "INTRANET_KEYWORDS": "leave, pay",
        "DOWNLOAD_MAXSIZE": "1000",
    }
    owner = configure(DNS_TIMEOUT=1, **shared)
    codec = Codec(Dispatch)
    rules = codec.loads(codec.dumps(Dispatch(rules=rules_of(owner, Gate(owner.scope), "run")))).rules
    file.unlink()

    own = configure({"worker": 1}, REDIS_URL="redis://localhost", DNS_TIMEOUT=2, DOWNLOAD_TIMEOUT=3, **shared)
    config = under_rules(own, rules)
    assert config.shared() == owner.shared()
    assert config.applications.by_name["ours"].rule_for("/print").what == "a print view"
    assert (config.keywords, config.max_size, config.timeout, config.dns_timeout) == (("leave", "pay"), 1000, 120, 2)


def test_a_proxys_password_stays_with_the_owner():
    owner = config_of(INTRANET_PROXY="http://me:hunter2@proxy:3128", INTRANET_KEYWORDS="leave")
    rules = rules_of(owner, Gate(owner.scope), "run")
    assert "hunter2" not in repr(rules)
    with pytest.raises(ConfigError, match="set INTRANET_PROXY here"):
        under_rules(config_of(), rules)

    config = under_rules(config_of(INTRANET_PROXY="http://me:own@proxy:3128", USER_AGENT="mine"), rules)
    assert (config.proxy, config.user_agent, config.keywords) == ("http://me:own@proxy:3128", "mine", ("leave",))


@pytest.mark.parametrize("data", [b"", b"text", pickle.dumps({"url": "x"}), Codec(Dispatch).dumps(Dispatch())])
def test_only_the_expected_message_is_decoded(data):
    with pytest.raises(GarbageError):
        Codec(Report).loads(data)
