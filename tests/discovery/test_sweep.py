import asyncio
import contextlib
import errno
import socket
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.discovery import sweep
from intranet_crawler.discovery.sweep import Sweep
from intranet_crawler.scope.sweep_plan import SweepPlan
from intranet_crawler.scope.targets import TargetSet


def attempts(targets, ports):
    plan = SweepPlan(TargetSet(targets), ports)
    return [f"{plan[index].host} {plan[index].port}" for index in range(plan.total)]


def test_a_plan_goes_through_all_hosts_before_the_next_port():
    targets = ["192.0.2.1-2", "wiki", "hr:81", "*.corp.example", "http://pay/", "::1"]
    hosts = ["wiki", "192.0.2.1", "192.0.2.2", "::1"]
    assert attempts(targets, [80, 21]) == [f"{host} {port}" for port in (80, 21) for host in hosts] + ["hr 81"]


def test_a_huge_plan_is_counted_and_indexed():
    plan = SweepPlan(TargetSet(["2001:db8::/32"]), [80, 443])
    assert plan.total == 2**97
    assert plan[2**96 + 5] == ("2001:db8::5", 443, False)
    with pytest.raises(IndexError):
        plan[plan.total]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 9), st.sampled_from([None, 80, 81])), max_size=8))
def test_overlapping_targets_are_each_tried_once(ranges):
    targets = [f"192.0.2.{first}-{first + more}" + (f":{port}" if port else "") for first, more, port in ranges]
    expected = {
        f"192.0.2.{first + step} {port}"
        for first, more, own in ranges
        for step in range(more + 1)
        for port in ([own] if own else [80, 443])
    }
    assert sorted(attempts(targets, [80, 443])) == sorted(expected)


class Names:
    def __init__(self):
        self.asked = []

    async def addresses(self, name):
        self.asked.append(name)
        return ["192.0.2.1", "127.0.0.1"] if name == "wiki" else []


class Network:
    """Ports of the test's own. A sweep is permitted no others."""

    def __init__(self, stack):
        self._stack = stack
        self.ports, self.found, self.visited = [], [], []
        self.resolver = Names()
        self.may_answer = asyncio.Event()
        self.may_answer.set()

    async def serve(self, count=1):
        async def answer(reader, writer):
            self.visited.append(writer.get_extra_info("sockname")[1])
            with contextlib.closing(writer):
                await reader.read(4096)
                await self.may_answer.wait()
                writer.write(b"HTTP/1.1 404 Not Found\r\n\r\n")

        for _ in range(count):
            server = await self._stack.enter_async_context(await asyncio.start_server(answer, "127.0.0.1", 0))
            self.ports.append(server.sockets[0].getsockname()[1])
        return self.ports[-count:]

    def closed_port(self):
        reserved = self._stack.enter_context(socket.socket())
        reserved.bind(("127.0.0.1", 0))
        self.ports.append(reserved.getsockname()[1])
        return reserved

    def sweep(self, targets=("127.0.0.1",), **options):
        defaults = {
            "rate": 1000,
            "permit": lambda _, address, port: address == "127.0.0.1" and port in self.ports,
            "on_found": self.found.append,
        }
        plan = SweepPlan(TargetSet(targets), self.ports)
        return Sweep(plan, user_agent="agent", resolver=self.resolver, **defaults | options)

    @property
    def found_ports(self):
        return sorted(found.origin.port for found in self.found)


def in_network(scenario):
    async def run():
        async with asyncio.timeout(60), contextlib.AsyncExitStack() as stack:
            await scenario(Network(stack))

    asyncio.run(run())


def test_open_ports_are_reported_and_others_are_not():
    async def scenario(network):
        network.closed_port()
        ports = await network.serve(3)
        job = network.sweep()
        await job.run()
        assert (network.found_ports, job.position) == (sorted(ports), 4)

    in_network(scenario)


def test_a_port_that_swallows_attempts_times_out(monkeypatch):
    async def scenario(network):
        full = network.closed_port()
        full.listen(0)
        with socket.create_connection(full.getsockname()):
            job = network.sweep()
            await job.run()
        assert (network.found, job.position) == ([], 1)

    monkeypatch.setattr(sweep, "CONNECT_TIMEOUT", 0.05)
    in_network(scenario)


def test_a_name_is_looked_up_once_and_swept_at_its_permitted_address():
    async def scenario(network):
        await network.serve(2)
        job = network.sweep(["wiki", "typo"])
        await job.run()
        assert [(found.origin.host, found.address) for found in network.found] == [("wiki", "127.0.0.1")] * 2
        assert (job.unresolved, sorted(network.resolver.asked)) == (["typo"], ["typo", "wiki"])

    in_network(scenario)


def test_refused_attempts_open_no_connection_and_use_none_of_the_rate():
    async def scenario(network):
        *_, last = await network.serve(5)
        await network.sweep(rate=0.001, permit=lambda _, __, port: port == last).run()
        assert network.visited == [last]

    in_network(scenario)


def test_printer_ports_are_left_alone(monkeypatch):
    async def scenario(network):
        monkeypatch.setattr(sweep, "RAW_PRINTER_PORTS", await network.serve())
        await network.sweep().run()
        assert network.visited == []

    assert {515, 9100, 9109} <= sweep.RAW_PRINTER_PORTS
    in_network(scenario)


def test_the_rate_is_kept(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    clock.monotonic = lambda: clock.now
    times = []

    def refuse(*_):
        times.append(clock.now)
        raise ConnectionRefusedError(errno.ECONNREFUSED, "refused")

    async def sleep(seconds):
        clock.now += seconds

    monkeypatch.setattr(sweep, "time", clock)
    monkeypatch.setattr(sweep, "new_socket", refuse)
    monkeypatch.setattr(asyncio, "sleep", sleep)
    plan = SweepPlan(TargetSet(["127.0.0.0/24"]), [80])
    asyncio.run(Sweep(plan, rate=50, user_agent="", resolver=None, permit=lambda *_: True, on_found=print).run())
    assert times == pytest.approx([number / 50 for number in range(256)], abs=0.011)


@pytest.mark.parametrize("code", [errno.EMFILE, errno.ENOBUFS])
def test_a_shortage_here_is_not_a_closed_port(monkeypatch, code):
    real, failures = sweep.new_socket, [OSError(code, "short")] * 2

    def new_socket(address, bind_address):
        if failures:
            raise failures.pop()
        return real(address)

    async def scenario(network):
        ports = await network.serve(2)
        await network.sweep().run()
        assert network.found_ports == sorted(ports)

    monkeypatch.setattr(sweep, "new_socket", new_socket)
    in_network(scenario)


def test_a_cancelled_sweep_resumes_at_its_first_unfinished_attempt():
    async def scenario(network):
        network.closed_port()
        ports = await network.serve()
        network.closed_port()
        network.may_answer.clear()
        job = network.sweep()
        running = asyncio.create_task(job.run())
        while not (network.visited and job.position):
            await asyncio.sleep(0.01)
        running.cancel()
        await asyncio.wait([running])
        assert (job.position, network.found) == (1, [])
        network.may_answer.set()
        await network.sweep(start_at=2).run()
        assert network.found == []
        await network.sweep(start_at=job.position).run()
        assert network.found_ports == ports

    in_network(scenario)


def test_a_server_that_could_not_be_reported_stays_unfinished():
    def fail(_):
        raise RuntimeError("the store is full")

    async def scenario(network):
        await network.serve()
        job = network.sweep(on_found=fail)
        with pytest.raises(RuntimeError, match="full"):
            await job.run()
        assert job.position == 0

    in_network(scenario)
