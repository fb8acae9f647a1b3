"""The attempts of a sweep, numbered, so that it can stop anywhere and go on from there."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address
from itertools import accumulate
from typing import NamedTuple

from intranet_crawler.scope.targets import Target, TargetSet

# LPD and JetDirect. A printer prints whatever arrives on these.
RAW_PRINTER_PORTS = frozenset([515, *range(9100, 9110)])

_IPV6_START = 1 << 33  # both families share one number line, with a gap so that their ranges never join

_Span = tuple[int, int]  # the first address, and the one after the last


class Attempt(NamedTuple):
    host: str
    port: int
    is_name: bool


class SweepPlan:
    """All hosts on one port, then all on the next, so that no machine gets a burst."""

    def __init__(self, targets: TargetSet, ports: Sequence[int]) -> None:
        by_port: dict[int | None, list[Target]] = defaultdict(list)
        for target in targets:
            if target.is_swept:
                by_port[target.port].append(target)
        on_every_port = by_port.pop(None, [])
        self._blocks = [_Block(on_every_port, list(dict.fromkeys(ports)))]
        for port in sorted(filter(None, by_port)):
            self._blocks.append(_Block(by_port[port], [port], done=on_every_port if port in ports else ()))
        self._starts = [0, *accumulate(block.total for block in self._blocks)]
        self.total = self._starts[-1]  # too large for len() with an IPv6 prefix

    def __getitem__(self, index: int) -> Attempt:
        if not 0 <= index < self.total:
            raise IndexError(index)
        at = bisect_right(self._starts, index) - 1
        return self._blocks[at].attempt(index - self._starts[at])


class _Block:
    """Some hosts on some ports, less the hosts that another block has `done`."""

    def __init__(self, targets: Sequence[Target], ports: Sequence[int], done: Sequence[Target] = ()) -> None:
        self._ports = ports
        self._names = sorted({t.name for t in targets if t.name} - {t.name for t in done if t.name})
        self._spans = _without(_merged(targets), _merged(done))
        self._starts = list(accumulate((end - start for start, end in self._spans), initial=len(self._names)))
        self.total = self._starts[-1] * len(ports)

    def attempt(self, index: int) -> Attempt:
        turn, host = divmod(index, self._starts[-1])
        if host < len(self._names):
            return Attempt(self._names[host], self._ports[turn], is_name=True)
        at = bisect_right(self._starts, host) - 1
        number = self._spans[at][0] + host - self._starts[at]
        address = IPv4Address(number) if number < _IPV6_START else IPv6Address(number - _IPV6_START)
        return Attempt(str(address), self._ports[turn], is_name=False)


def _merged(targets: Iterable[Target]) -> list[_Span]:
    starts = ((int(t.first) + (_IPV6_START if t.first.version == 6 else 0), t.size) for t in targets if t.first)
    spans: list[_Span] = []
    for start, size in sorted(starts):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], start + size)
        else:
            spans.append((start, start + size))
    return spans


def _without(spans: list[_Span], holes: list[_Span]) -> list[_Span]:
    left = []
    for first, end in spans:
        start = first
        for hole_start, hole_end in holes[bisect_right(holes, start, key=lambda hole: hole[1]) :]:
            if hole_start >= end:
                break
            if start < hole_start:
                left.append((start, hole_start))
            start = hole_end
        if start < end:
            left.append((start, end))
    return left
