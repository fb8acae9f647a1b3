"""Against a real scrapyd."""

import json
import os
import sys
import zipfile
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from intranet_crawler.search.index.folder import folder_of, open_index, state_of
from intranet_crawler.store.reports.status import status
from tests.support.product import PROJECT, wait_for
from tests.support.serving import free_port, is_listening
from tests.support.site import binary_tree

BIN = Path(sys.executable).parent


class Scrapyd:
    def __init__(self, product):
        self.home, port = product.folder / "scrapyd", free_port()
        self.url = f"http://127.0.0.1:{port}/"
        self.home.mkdir()
        example = (PROJECT / "deploy/scrapyd.conf").read_text()
        (self.home / "scrapyd.conf").write_text(example.replace("6800", str(port)))
        product.spawn([BIN / "scrapyd"], cwd=self.home, env=os.environ)
        wait_for(lambda: is_listening(port), "scrapyd")

    def call(self, path, **fields):
        form = urlencode({"project": "intranet_crawler", **fields}, doseq=True).encode() if fields else None
        with build_opener(ProxyHandler({})).open(self.url + path, form, 60) as reply:
            answer = json.load(reply)
        assert answer["status"] == "ok", answer
        return answer

    def finish(self, job):
        wait_for(lambda: job in [row["id"] for row in self.call("listjobs.json")["finished"]], "the job")
        return (self.home / f"logs/intranet_crawler/intranet/{job}.log").read_text()


def test_a_deployed_job_takes_arguments_and_resumes_after_a_cancel(product, serve, checkout):
    scrapyd, site = Scrapyd(product), serve(binary_tree(63), delay=0.15)
    config = checkout / "scrapy.cfg"
    config.write_text(config.read_text().replace("http://localhost:6800/", scrapyd.url))
    files = set(checkout.rglob("*"))
    environment = {**os.environ, "no_proxy": "*", "PYTHONDONTWRITEBYTECODE": "1"}
    product.spawn([BIN / "scrapyd-deploy"], cwd=checkout, env=environment).finish()

    assert set(checkout.rglob("*")) == files
    with zipfile.ZipFile(next(scrapyd.home.rglob("*.egg"))) as egg:
        web = "intranet_crawler/web"
        assert {f"{web}/templates/search.html", f"{web}/static/style.css"} <= set(egg.namelist())

    job = {"spider": "intranet", "targets": site.url, "deny": "n63$", "setting": f"INTRANET_STORE={product.store}"}
    first = scrapyd.call("schedule.json", **job)["jobid"]
    wait_for(lambda: len(site.paths) > 5, "the crawl")
    scrapyd.call("cancel.json", job=first)
    assert "Traceback" not in scrapyd.finish(first)
    stopped = product.read(status)
    assert 0 < stopped["pages"] < 62 and not stopped["running"]

    site.delay = 0
    assert "Resuming pass 1" in scrapyd.finish(scrapyd.call("schedule.json", **job)["jobid"])
    assert set(product.pages()) == site.urls() - {f"{site.url}/n63"}
    assert len(site.paths) == 62
    assert state_of(open_index(folder_of(product.store)).searcher()).is_filled  # by a process that ran from the egg
