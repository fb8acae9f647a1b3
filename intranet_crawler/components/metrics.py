"""The extension that serves Prometheus metrics."""

import logging
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from intranet_crawler.components.services import services_of
from intranet_crawler.errors import ConfigError

if TYPE_CHECKING:
    from intranet_crawler.sinks.metrics import MetricsServer

logger = logging.getLogger(__name__)


class Metrics:
    def __init__(self, crawler: Crawler, server: "MetricsServer") -> None:
        self._server = server
        crawler.signals.connect(self.engine_stopped, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        config = services_of(crawler).config
        address = config.metrics_address
        port = config.metrics_port
        if not port:
            raise NotConfigured
        from intranet_crawler.sinks.metrics import MetricsServer

        try:
            server = MetricsServer(address, port, crawler.stats.get_stats)
        except (OSError, UnicodeError) as error:
            raise ConfigError(
                f"cannot serve metrics on {address} port {port}: {getattr(error, 'strerror', error)};"
                " change INTRANET_METRICS_PORT or INTRANET_METRICS_BIND"
            ) from None
        logger.info("Metrics are at http://%s:%d/metrics", f"[{address}]" if ":" in address else address, port)
        return cls(crawler, server)

    def engine_stopped(self) -> None:
        self._server.close()
