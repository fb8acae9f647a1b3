import socket
from contextlib import closing
from urllib.request import ProxyHandler, build_opener

import pytest
from prometheus_client.parser import text_string_to_metric_families
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.statscollectors import StatsCollector

from intranet_crawler.components.metrics import Metrics
from intranet_crawler.errors import ConfigError
from intranet_crawler.sinks.metrics import MetricsServer
from intranet_crawler.spiders.intranet import IntranetSpider


def scrape(port):
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics", timeout=30) as response:
        families = text_string_to_metric_families(response.read().decode())
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


def extension(port):
    crawler = Crawler(IntranetSpider, {"INTRANET_METRICS_PORT": port})
    crawler.spider = IntranetSpider.from_crawler(crawler, targets="127.0.0.1")
    crawler.addons.load_settings(crawler.settings)
    crawler.stats = StatsCollector(crawler)
    return Metrics.from_crawler(crawler)


def test_each_scrape_has_the_current_numbers():
    stats = {"intranet/queued": 7, "downloader/request_count": 3, "downloader/response_status_count/404": 2}
    with closing(MetricsServer("127.0.0.1", 0, lambda: stats)) as server:
        first = scrape(server.port)
        stats["intranet/queued"] = 0
        assert (first["intranet_queued",], scrape(server.port)["intranet_queued",]) == (7, 0)
    assert (first["intranet_requests_total",], first["intranet_responses_total", "404"]) == (3, 2)


def test_nothing_listens_without_a_port():
    with pytest.raises(NotConfigured):
        extension(None)


@pytest.mark.parametrize("port", ["http", "65536", -1, True])
def test_a_wrong_port_is_named(port):
    with pytest.raises(ConfigError, match=f"INTRANET_METRICS_PORT.*{port}"):
        extension(port)


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ConfigError, match="in use"):
        extension(taken.getsockname()[1])
