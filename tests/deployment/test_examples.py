"""The commands in deploy/ and the Makefile, run as they are written but for their paths."""

import re
import shlex
import signal
import ssl
import subprocess
import sys
from contextlib import closing
from http.client import HTTPSConnection
from pathlib import Path

import pytest
import trustme

from intranet_crawler.store.reports.status import status
from tests.cluster.redis_server import RedisServer
from tests.support.product import PROJECT, wait_for
from tests.support.programs import require
from tests.support.serving import free_port
from tests.support.site import binary_tree


def example(name, product):
    text = (
        (PROJECT / "deploy" / name).read_text().replace("/opt/intranet-crawler/bin", str(Path(sys.executable).parent))
    )
    return re.sub(r"/(etc|var/lib)/intranet-crawler", str(product.folder), text)


def start_unit(name, product, *options):
    text = example(name, product).replace("\\\n", "")
    unit = dict(re.findall(r"^(\w+)=(.*)", text, re.MULTILINE))
    environment = product.env | dict(re.findall(r"^Environment=(\w+)=(.*)", text, re.MULTILINE))
    return product.spawn([*shlex.split(unit["ExecStart"]), *options], cwd=unit["WorkingDirectory"], env=environment)


@pytest.fixture
def site(product, serve):
    site = serve(binary_tree(3))
    (product.folder / "targets.txt").write_text(site.url)
    (product.folder / "settings.toml").write_text(example("settings.toml", product))
    return site


def test_the_nightly_job_prints_only_when_something_is_wrong(product, site):
    table = example("intranet-crawler.cron", product)
    environment = {"PATH": "/usr/bin:/bin", **dict(re.findall(r"^(\w+)=(.*)", table, re.MULTILINE))}
    crawl, check = re.findall(r"^\d+ \d+ \* \* \* crawler (.*)", table, re.MULTILINE)

    def mail(command):
        return product.spawn(["/bin/sh", "-c", command], env=environment).finish()

    assert "crawl.db" in mail(check)
    assert mail(crawl) == mail(check) == ""
    assert set(product.pages()) == site.urls()
    assert [(product.folder / name).stat().st_mode & 0o777 for name in ("crawl.db", "last-crawl.log")] == [0o640] * 2


def test_the_services_keep_running_and_stop_cleanly(product, site):
    with (product.folder / "settings.toml").open("a") as settings:
        settings.write(f'REDIS_URL = "{RedisServer(product).url}"\n')
    worker, owner = (start_unit(f"intranet-crawler{role}.service", product) for role in ("-worker", ""))
    wait_for(lambda: "Starting pass" in owner.log and product.read(status)["ended_at"], "the first pass")
    wait_for(lambda: "has joined" in owner.log, "the worker")
    product.command("remove", f"{site.url}/n3").finish(seconds=20)  # the store is free between passes

    for service in (worker, owner):
        assert service.poll() is None
        service.send_signal(signal.SIGTERM)
        assert "Traceback" not in service.finish()
    assert set(product.pages()) == site.urls(["/", "/n2"])


def test_the_search_service_answers_over_https(product, site):
    product.crawl(site)
    authority, port = trustme.CA(), free_port()
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(product.folder / "cert.pem")
    certificate.private_key_pem.write_to_path(product.folder / "key.pem")
    service = start_unit("intranet-crawler-serve.service", product, "--bind", "127.0.0.1", "--port", str(port))
    wait_for(lambda: "Serving" in service.log, "the web pages")
    context = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
    with closing(HTTPSConnection("127.0.0.1", port, context=context)) as connection:
        connection.request("GET", "/api/search?q=site:127.0.0.1")
        assert connection.getresponse().status == 200
    service.send_signal(signal.SIGTERM)
    assert "Traceback" not in service.finish()


def test_make_crawl_passes_targets_as_one_word_and_needs_them():
    make = [require("make", "make"), "--dry-run", "--no-print-directory", "crawl"]
    given = ["TARGETS=*.corp.example http://wiki/?a=1&b='2'", "ARGS=-a dry_run=1"]
    command = subprocess.check_output([*make, *given], cwd=PROJECT, text=True).splitlines()[-1]
    assert shlex.split(command)[3:] == ["-a", "targets=*.corp.example http://wiki/?a=1&b='2'", "-a", "dry_run=1"]

    refused = subprocess.run(make, cwd=PROJECT, text=True, capture_output=True, env={}, check=False)
    assert refused.returncode == 2 and "make crawl TARGETS=" in refused.stderr
