"""Real crawls, with real workers and a real Redis."""

import base64
import json
import signal
from collections import Counter
from itertools import pairwise

import pytest

from intranet_crawler.store.reports.status import status
from tests.support.product import wait_for
from tests.support.serving import free_port
from tests.support.site import Reply, binary_tree, html


def hits_by(name, *sites):
    return [hit for site in sites for hit in site.hits if hit.headers["user-agent"] == name]


def wait_until_idle(*workers):
    wait_for(lambda: all("Waiting for the owner" in run.log for run in workers), "the workers to start")


def test_killing_a_worker_then_redis_then_the_owner_loses_nothing(product, serve, redis, worker):
    sites = [serve(binary_tree(90, tag), delay=0.1) for tag in "abc"]
    doomed, survivor = worker("doomed"), worker("survivor")
    wait_until_idle(doomed, survivor)
    owner = product.start(*sites, REDIS_URL=redis.url)
    wait_for(lambda: min(len(hits_by(name, *sites)) for name in ("doomed", "survivor")) > 5, "shared work")
    wait_for(lambda: len(product.read(status)["workers"]) == 2, "status to list the workers")

    doomed.kill_group()
    redis.kill()
    wait_for(lambda: "out of reach" in owner.log and "out of reach" in survivor.log, "the outage")
    before = len(hits_by("survivor", *sites))
    redis.start()
    wait_for(lambda: len(hits_by("survivor", *sites)) > before + 5, "the worker to go on")
    owner.kill_group()
    product.crawl(*sites, REDIS_URL=redis.url)

    assert "Traceback" not in survivor.finish()
    assert set(product.pages()) == set().union(*(site.urls() for site in sites))
    assert product.read(status)["pages"] == 270


def test_a_dead_workers_page_is_fetched_by_another_process(product, serve, redis, worker):
    def hang_on_the_worker(hit):
        return Reply(html(title=hit.path, text=hit.path), delay=60 if hit.headers["user-agent"] == "doomed" else 0.1)

    paths = [f"/{n}" for n in range(40)]
    site = serve({"/": html(*paths), **dict.fromkeys(paths, hang_on_the_worker)})
    doomed = worker("doomed")
    wait_until_idle(doomed)
    owner = product.start(site, REDIS_URL=redis.url)
    wait_for(lambda: any(hit.path in paths for hit in hits_by("doomed", site)), "the worker to take a page")
    doomed.kill_group()

    assert "has gone silent" in owner.finish()
    assert set(product.pages()) == site.urls()


def test_pace_holds_across_workers_and_a_stopped_one_gives_its_leases_back(product, serve, redis, worker):
    slow = serve({**binary_tree(14), "/robots.txt": Reply("User-agent: *\nCrawl-delay: 0.2", type="text/plain")})
    busy = serve(binary_tree(120, "busy"), delay=0.05)
    redis.client.set("intranet:ended", "an earlier run")
    leaver, stayer = worker("leaver", INTRANET_STORE="leaver.db"), worker("stayer", INTRANET_STORE="stayer.db")
    wait_until_idle(leaver, stayer)
    owner = product.start(slow, busy, REDIS_URL=redis.url)
    wait_for(lambda: len(hits_by("leaver", busy)) > 5, "the worker's share")
    redis.client.lpush("intranet:results", b"\x80\x04not a message")
    leaver.send_signal(signal.SIGTERM)

    logs = leaver.finish() + stayer.finish() + owner.finish()
    assert "has left" in logs and "gone silent" not in logs and "not a message" in logs
    assert "Traceback" not in logs and "Warning" not in logs
    assert set(product.pages()) == slow.urls() | busy.urls()
    assert max(Counter(busy.paths).values()) == 1 and busy.peak <= 2
    assert hits_by("stayer", slow) and len(hits_by("stayer", busy)) > 10
    assert min(b.at - a.at for a, b in pairwise(slow.hits)) >= 0.2
    assert [path.name for path in product.folder.glob("*.db")] == ["crawl.db"]
    assert not redis.client.exists("intranet:owner")


def test_start_urls_are_taken_within_scope(product, serve, redis):
    pages = {path: html(title=path, text=path) for path in ("/", "/plain", "/json", "/form?q=1", "/posted")}
    site, outside = serve(pages), serve({"/": html()})
    redis.client.lpush(
        "intranet:start_urls",
        f"{site.url}/plain",
        json.dumps({"url": f"{site.url}/json", "meta": {"job": 7}}),
        json.dumps({"url": f"{site.url}/form", "q": "1"}),
        json.dumps({"url": f"{site.url}/posted", "method": "post", "a": "b"}),
        json.dumps({"url": f"{site.url}/proxied", "meta": {"proxy": outside.url}}),
        f"{outside.url}/",
        "{broken",
        b"\xff",
    )
    log = product.crawl(site, REDIS_URL=redis.url)

    assert set(site.paths) == set(pages) and not outside.hits
    assert [hit.body for hit in site.hits if hit.method == "POST"] == [b"a=b"]
    assert product.reason(f"{outside.url}/") == "out-of-scope"
    assert log.count("Dropped an entry") == 3 and not redis.client.exists("intranet:start_urls")


def test_two_names_share_one_redis_and_one_name_has_one_owner(product, serve, redis, worker):
    watched = serve({"/": html(text="front"), "/late": html(text="pushed between passes")})
    other = serve(binary_tree(7))
    watcher = worker("watcher")
    owner = product.start(watched, REDIS_URL=redis.url, watch=2)
    wait_for(lambda: "Starting pass" in owner.log and product.read(status)["ended_at"], "the first pass")
    redis.client.sadd("intranet:start_urls", f"{watched.url}/late")

    rival = product.start(other, REDIS_URL=redis.url, INTRANET_STORE="rival.db")
    product.crawl(other, REDIS_URL=redis.url, INTRANET_STORE="other.db", INTRANET_NAME="other")

    assert "set another INTRANET_NAME" in rival.finish(status=1)
    assert sorted(other.paths) == sorted(other.routes) and not hits_by("watcher", other)
    wait_for(lambda: f"{watched.url}/late" in product.pages(), "the pushed URL")
    assert watcher.poll() is None


def test_a_workers_wrong_or_missing_secret_costs_no_page(product, serve, redis, worker):
    routes, right = binary_tree(80), "Basic " + base64.b64encode(b"reader:right-secret").decode()

    def guarded(hit):
        if hit.headers.get("authorization") == right:
            return routes.get(hit.path)
        return Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="staff"'})

    site = serve({"*": guarded}, delay=0.05)
    workers = {"missing": worker("missing")}
    for name in ("wrong", "right"):
        product.env["WIKI_PASSWORD"] = f"{name}-secret"
        workers[name] = worker(name)
    wait_until_idle(*workers.values())
    login = {"auth": "basic", "user": "reader", "password_env": "WIKI_PASSWORD"}
    log = product.crawl(site, REDIS_URL=redis.url, INTRANET_SITES={site.url: login})

    assert set(product.pages()) == site.urls(routes)
    assert "WIKI_PASSWORD is not set" in workers["missing"].finish(status=2) and not hits_by("missing", site)
    assert sum("authorization" in hit.headers for hit in hits_by("wrong", site)) == 1
    assert "check its copy of the secret" in log
    assert sum(hit.status == 200 for hit in hits_by("right", site)) > 5


def test_the_owner_needs_redis_at_the_start(product, serve):
    site = serve({"/": html()})
    log = product.start(site, REDIS_URL=f"redis://:hunter2@127.0.0.1:{free_port()}").finish(status=1)

    assert "error: cannot use Redis at 127.0.0.1" in log
    assert "hunter2" not in log and "Traceback" not in log and not site.hits


@pytest.mark.parametrize("login", ["", ":wrong@"])
@pytest.mark.parametrize("is_worker", [False, True])
def test_a_missing_or_wrong_password_for_redis_is_named(product, serve, redis, login, is_worker):
    role = "-aworker=1" if is_worker else f"-atargets={serve({'/': html()}).url}"
    redis.client.config_set("requirepass", "hunter2")
    url = f"redis://{login}127.0.0.1:{redis.port}"
    log = product.command("crawl", "intranet", role, f"-sREDIS_URL={url}").finish(status=1)

    assert "its password is missing or wrong" in log


def test_the_owner_copies_what_workers_fetch_by_its_stored_rules(product, serve, redis, worker):
    site = serve(binary_tree(30), delay=0.05)
    wait_until_idle(worker("one"))
    product.crawl(serve({}), INTRANET_SITES={site.url + "/n29": {"publish": False}})
    product.crawl(site, REDIS_URL=redis.url, INTRANET_FILES_DIR="files")

    copies = {path.name for path in (product.folder / "files").glob("*/*")}
    assert hits_by("one", site) and len(copies) == 29 and "n29@.html" not in copies


def test_workers_follow_the_owners_new_settings_and_wait_for_a_secret(product, serve, redis, worker):
    first, second = (serve(binary_tree(200, tag), delay=0.1) for tag in "ab")
    file = product.folder / "settings.toml"
    file.write_text(f'INTRANET_TARGETS = ["{first.url}"]\n')
    helper = product.start(worker=1, watch=1, REDIS_URL=redis.url, USER_AGENT="helper")
    wait_until_idle(helper)
    product.env["OWNERS_ONLY"] = "letmein"
    owner = product.start(watch=3600, REDIS_URL=redis.url, INTRANET_SETTINGS=file)
    wait_for(lambda: hits_by("helper", first), "the worker's share")

    both = f'INTRANET_TARGETS = ["{first.url}", "{second.url}"]\n'
    file.write_text(both + '[INTRANET_SITES."http://127.0.0.9"]\nuser = "crawler"\npassword_env = "OWNERS_ONLY"\n')
    wait_for(lambda: "Waiting, since" in helper.log, "the worker to miss the secret")
    file.write_text(both)
    for run in (owner, helper):
        run.send_signal(signal.SIGHUP)
    wait_for(lambda: hits_by("helper", second), "the worker to follow")
    wait_for(lambda: "The next pass" in owner.log and len(product.pages()) == 400, "every page")
    assert helper.poll() is None and "Traceback" not in helper.log + owner.log
