"""Every benchmark, or those named: python -m benchmarks [NAME ...]

All traffic stays on loopback. docs/internals/performance.md has the method and the figures.
"""

import json
import sys

from benchmarks import crawls, meaning, owner_intake, permissions, search

BENCHMARKS = {
    "peers": crawls.against_peers,
    "scale": crawls.at_scale,
    "memory": crawls.memory,
    "slow": crawls.slow_servers,
    "focus": crawls.focus,
    "search": lambda: search.measure(1_000_000),
    "meaning": meaning.measure,
    "permissions": permissions.measure,
    "intake": owner_intake.measure,
}

chosen = sys.argv[1:] or list(BENCHMARKS)
if unknown := set(chosen) - set(BENCHMARKS):
    sys.exit(f"no benchmark is called {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
for name in chosen:
    print(name, json.dumps(BENCHMARKS[name](), indent=2), flush=True)
