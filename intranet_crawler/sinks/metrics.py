"""A crawl's statistics as Prometheus metrics."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

Stats = Mapping[str, Any]

_GAUGES = {
    "servers_up": "Servers that answer",
    "servers_asleep": "Servers that do not answer",
    "queued": "URLs that wait to be fetched",
    "pages": "Pages that this pass has read or confirmed",
    "errors": "URLs that failed",
    "leases": "URLs that are being fetched or read",
    "sweep_position": "Connection attempts that the sweep has made",
    "sweep_total": "Connection attempts in the whole sweep",
    "workers": "Workers that share the crawl",
}
_COUNTERS = {
    "requests": ("downloader/request_count", "Requests sent by this process"),
    "response_bytes": ("downloader/response_bytes", "Bytes received by this process"),
    "download_failures": ("downloader/exception_count", "Requests that got no answer"),
    "items": ("item_scraped_count", "Items that passed the pipelines"),
}
_BY_STATUS = "downloader/response_status_count/"


class StatsCollector(Collector):
    def __init__(self, read_stats: Callable[[], Stats]) -> None:
        self._read_stats = read_stats

    def collect(self) -> Iterator[Metric]:
        stats = dict(self._read_stats())  # a copy, since the crawl goes on in another thread
        for name, meaning in _GAUGES.items():
            yield GaugeMetricFamily(f"intranet_{name}", meaning, stats.get(f"intranet/{name}", 0))
        for name, (key, meaning) in _COUNTERS.items():
            yield CounterMetricFamily(f"intranet_{name}", meaning, stats.get(key, 0))
        responses = CounterMetricFamily("intranet_responses", "Responses by status", labels=["status"])
        for key in sorted(key for key in stats if key.startswith(_BY_STATUS)):
            responses.add_metric([key.removeprefix(_BY_STATUS)], stats[key])
        yield responses
        if isinstance(started := stats.get("start_time"), datetime):
            yield GaugeMetricFamily("intranet_start_time_seconds", "When this run began", started.timestamp())


class MetricsServer:
    """Answers from a thread of its own, so that it also answers while the crawl is busy."""

    def __init__(self, address: str, port: int, read_stats: Callable[[], Stats]) -> None:
        registry = CollectorRegistry()
        registry.register(StatsCollector(read_stats))
        ProcessCollector(registry=registry)
        self._server, self._thread = start_http_server(port, address, registry)
        self.port = self._server.server_port

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()
