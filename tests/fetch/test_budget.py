import asyncio
import errno
import gc
import resource
import tempfile

import pytest

from intranet_crawler.fetch.budget import SMALL, Budget, Claim
from intranet_crawler.fetch.messages import FetchRequest, ShortageError
from intranet_crawler.states import RefusedError
from tests.fetch.lab import Last, reply

LARGE = bytes(2 * SMALL)


def test_a_large_body_waits_for_room_outside_its_time_limit_and_a_small_one_does_not(lab):
    server = lab.serve({"/large": reply(LARGE), "/small": "small"})
    budget = Budget(3 * SMALL)
    first = Claim(budget)

    def fetch(path, claim):
        request = FetchRequest(url=server.url + path, address="127.0.0.1", timeout=0.5, claim=claim)
        return asyncio.create_task(lab.fetcher.fetch(request))

    async def scenario():
        await fetch("/large", first)
        second = fetch("/large", Claim(budget))
        assert (await fetch("/small", Claim(budget))).body == b"small"
        await asyncio.sleep(0.6)
        assert not second.done()
        first.close()
        assert (await second).body == LARGE

    lab.run(scenario())


def test_a_claim_never_waits_for_itself():
    async def scenario():
        claim = Claim(Budget(SMALL))
        await claim.take(5 * SMALL)
        await claim.take(5 * SMALL)

    asyncio.run(asyncio.wait_for(scenario(), 5))


def test_a_full_disk_is_named(lab, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with pytest.raises(RefusedError, match="TMPDIR"):
        lab.get(lab.serve(reply(LARGE)).url + "/")


@pytest.mark.parametrize("scheme", ["http", "ftp", "smb"])
def test_our_own_lack_of_open_files_is_not_the_servers_fault(lab, scheme):
    url = lab.serve("page").url.replace("http", scheme) + "/"
    lab.fetcher._transport(FetchRequest(url=url, address=""))  # its import needs files too
    gc.collect()  # and so may the finalizer of an earlier test's Kerberos context
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)

    async def with_no_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        try:
            await lab.fetcher.fetch(FetchRequest(url=url, address="127.0.0.1"))
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)

    with pytest.raises(ShortageError):
        lab.run(with_no_files())


def test_a_large_body_that_ends_with_its_tls_connection_comes_whole(lab):
    body = bytes(12 * SMALL + 1)
    server = lab.serve(Last(b"HTTP/1.0 200 OK\r\n\r\n" + body), tls=True)
    assert [len(lab.get(server.url + "/").body) for _ in range(5)] == [len(body)] * 5
