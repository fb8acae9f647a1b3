"""`crawl`, `search` and `serve` with a model, as users run them."""

import json
import re
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from intranet_crawler.search.index.folder import writer_lock
from intranet_crawler.store.vectors import path_of
from tests.support.models import MULTILINGUAL, model_folder
from tests.support.product import wait_for
from tests.support.site import html

ROUTES = {
    "/": html("/leave", "/pay", title="Home"),
    "/leave": html(title="Leave", text="Staff have thirty days of annual leave."),
    "/pay": html(title="Pay", text="Salaries rise in May."),
}


def flags(settings):
    return [word for name, value in settings.items() for word in ("-s", f"{name}={value}")]


def start_serving(product, settings):
    run = product.command("serve", "--port", "0", *flags(settings))
    wait_for(lambda: "Serving" in run.log or run.poll() is not None, "serve")
    root = re.search(r"Serving .* at (\S+)", run.log)[1]

    def get(path, query, language="en", **more):
        request = Request(f"{root}{path}?{urlencode({'q': query, **more})}", headers={"Accept-Language": language})
        with build_opener(ProxyHandler({})).open(request) as answer:
            return answer.read().decode()

    return run, get


def titles(get, query):
    return [each["title"] for each in json.loads(get("api/search", query, match="best"))["results"]]


def test_a_crawl_embeds_and_serve_answers(product, serve):
    model_folder(MULTILINGUAL)
    settings = {"INTRANET_EMBEDDING_MODEL": MULTILINGUAL}
    product.store.touch(0o600)
    site = serve(ROUTES)
    assert "Search by meaning covers 3 of 3 passages (100%)" in product.crawl(site, **settings)
    path = path_of(product.store)
    assert (path.parent.stat().st_mode & 0o777, path.stat().st_mode & 0o777) == (0o700, 0o600)
    _, get = start_serving(product, settings)
    assert titles(get, "员工每年有多少天假期")[0] == "Leave"
    assert json.loads(get("api/search", "vacation", match="best"))["only_related"]
    assert "No page has these words" in get("", "vacation") and "related page" in get("", "vacation")
    assert "没有页面包含这些词" in get("", "vacation", language="zh")
    mixed = get("", "salaries vacation")
    assert "Related in meaning" in mixed and "No page has these words" not in mixed
    stored = json.loads(get("api/page", "假期", url=site.url + "/leave"))
    assert "thirty days" in stored["text"][slice(*stored["passage"])]
    assert "Meaning  3 of 3 passages embedded" in product.command("status").finish()


def test_a_missing_model_stops_each_command_at_the_start(product, serve):
    site = serve(ROUTES)
    settings = {"INTRANET_EMBEDDING_MODEL": "/opt/no-such-model"}
    runs = [product.start(site, **settings)]
    runs += [product.command(*command, *flags(settings)) for command in (["search", "leave"], ["serve"])]
    for run in runs:
        assert "/opt/no-such-model is not a folder; give" in run.finish(2) and "Traceback" not in run.log
    assert site.hits == [] and not product.store.exists()


def test_words_work_while_the_server_is_down_and_meaning_follows(product, serve, embedding_server):
    settings = {"INTRANET_EMBEDDING_MODEL": "mini", "INTRANET_EMBEDDING_URL": embedding_server.url}
    embedding_server.stop()
    assert "does not answer" in product.crawl(serve(ROUTES), **settings)
    _, get = start_serving(product, settings)
    assert (titles(get, "annual"), titles(get, "vacation")) == (["Leave"], [])
    embedding_server.start()
    wait_for(lambda: titles(get, "vacation")[:1] == ["Leave"], "the vectors")
    embedding_server.stop()
    assert (titles(get, "annual"), titles(get, "vacation")) == (["Leave"], [])


def test_the_indexer_ends_with_a_stopped_or_killed_crawl_and_search_does_the_rest(product, serve, embedding_server):
    settings = {"INTRANET_EMBEDDING_MODEL": "mini", "INTRANET_EMBEDDING_URL": embedding_server.url}
    notes = {f"/{n}": html(title=f"Note {n}", text=f"Minutes of meeting {n}") for n in range(100)}
    site = serve({**ROUTES, **notes, "/": html(*notes, "/leave", "/pay")})
    product.crawl(site)
    embedding_server.delay = 0.6
    crawl = product.start(site, **settings)
    wait_for(lambda: "Finishing the vectors" in crawl.log, "the end of the pass")
    crawl.terminate()
    assert "100%" not in crawl.finish()
    embedding_server.delay = 0.1
    asked = len(embedding_server.hits)
    crawl = product.start(site, **settings)
    wait_for(lambda: len(embedding_server.hits) > asked + 3, "more passages")
    crawl.kill()

    def is_free():
        with writer_lock(path_of(product.store).parent, product.store, wait=False) as is_ours:
            return is_ours

    wait_for(is_free, "the indexer's end")
    assert b"annual leave" not in b"".join(hit.body for hit in embedding_server.hits)
    embedding_server.delay = 0
    log = product.command("search", "vacation", *flags(settings)).finish()
    assert "related in meaning" in log and " 1. Leave" in log
