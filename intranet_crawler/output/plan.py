"""What a crawl would do, for `dry_run`."""

from collections.abc import Iterator, Sequence

from intranet_crawler.scope.gate import Scope
from intranet_crawler.scope.targets import Target, TargetSet
from intranet_crawler.text.wording import count, duration


def plan_lines(scope: Scope, ports: Sequence[int], attempts: int, rate: float) -> Iterator[str]:
    yield "In scope:"
    yield from (f"  {target.text}: {_reach(target)}" for target in TargetSet(scope.targets))
    for heading, values in (("Excluded", scope.exclude), ("Allowed URLs", scope.allow), ("Denied URLs", scope.deny)):
        if values:
            yield f"{heading}: {', '.join(values)}"
    if attempts:
        before = " before exclusions" if scope.exclude else ""
        yield f"Ports swept, where a target names none: {', '.join(map(str, ports))}"
        size, length = count(attempts, "attempt"), duration(attempts / rate)
        yield f"Sweep: up to {size}{before} at {rate:g} a second, about {length}"
    else:
        yield "No sweep."
    yield "This was a dry run: nothing was contacted."


def _reach(target: Target) -> str:
    if target.url:
        return f"a start page, and everything below {target.folder} on its server"
    port = f"port {target.port}" if target.port else "any port"
    if target.size > 1:
        return f"{target.size:,} addresses from {target.first} to {target.last} and their names, on {port}"
    if target.suffix:
        return f"every name that ends in {target.suffix}, on {port}"
    return f"that name, on {port}" if target.name else f"that address and its names, on {port}"
