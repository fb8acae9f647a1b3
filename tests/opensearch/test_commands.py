"""`search --opensearch` and `serve --opensearch`, where there is no store."""

import json
from contextlib import closing
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.commands.stores import WIKI
from tests.support.product import Product
from tests.web import reading_room
from tests.web.campus import Pages
from tests.web.reading_room import BOOK, HR, LAB, PAY, SHARE


def test_search_finds_a_page_until_it_is_removed(scrapy, rows, index, store, tmp_path):
    def found():
        absent = f"INTRANET_STORE={tmp_path / 'absent.db'}"
        return [row["url"] for row in rows("search", "--opensearch", "merger", *index.flags, "-s", absent)]

    store.page(WIKI + "/plan", text="The merger")
    before = scrapy("search", "--opensearch", "merger", *index.flags)
    assert before.status == 1 and "export opensearch" in before.err
    rows("export", "opensearch", *index.flags)
    assert found() == [WIKI + "/plan"]
    assert scrapy("remove", WIKI + "/plan", *index.flags).status == 0
    assert found() == []


@pytest.fixture
def both(index, tmp_path):
    """The pages of one store: from the store itself, and from the index that it has fed."""
    (tmp_path / "elsewhere").mkdir()
    with closing(Product(tmp_path)) as owner, closing(Product(tmp_path / "elsewhere")) as storeless:
        reading_room.fill(owner.store)
        owner.command("export", "opensearch", *index.flags, "-s", "INTRANET_OPENSEARCH_READERS=1").finish()
        groups = "--groups-header", "X-Groups"
        yield Pages(owner, *groups), Pages(storeless, *groups, "--opensearch", *index.flags)
        assert not list(storeless.folder.glob("crawl*"))


def api(pages, path, headers, **parameters):
    response = pages.request(path, headers=headers, **parameters)
    return response.status, json.loads(response.text, object_hook=lambda fields: fields | {"score": None})


def call_tool(pages, name, headers, **arguments):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    request = Request(pages.url + "mcp", json.dumps(message).encode(), {"Content-Type": "application/json", **headers})
    with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
        return json.load(response)["result"].get("structuredContent")


def test_the_pages_the_api_and_the_tools_answer_as_from_the_store(both):
    def told(pages, headers):
        queries = ["telescop booked", "secretrise", "secretrize", "centrifuge", "microscope", "senate", "secretname"]
        urls = [BOOK, PAY, SHARE, f"{LAB}/", f"{WIKI}/unkept", f"{WIKI}/all.zip#2024/May%20minutes.txt", WIKI + "/no"]
        return [
            *(api(pages, "/api/search", headers, q=query, match="best") for query in queries),
            *(api(pages, "/api/page", headers, url=url, q="telescope") for url in urls),
            api(pages, "/api/complete", headers, q="secr"),
            pages.get("/", headers=headers),
            pages.get("/page", headers=headers, url=BOOK, q="telescope"),
            call_tool(pages, "search", headers, query="secretrise"),
            call_tool(pages, "fetch", headers, url=PAY),
        ]

    from_store, from_index = both
    for headers in ({}, HR):
        answers = told(from_index, headers)
        assert answers == told(from_store, headers)
        assert ("paid in May" in str(answers)) == bool(headers)
    assert from_index.request("/servers").status == 404


def test_a_deleted_index_is_a_fault_that_the_log_names(both, index):
    _, pages = both
    index.call("DELETE")
    response = pages.request("/search", q="telescope")
    assert response.status == 503 and "cannot be read" in response.text
    assert f"there is no index {index.name}" in pages.run.log


@pytest.mark.parametrize("command", [("search", "--opensearch", "notice"), ("export", "opensearch")])
def test_a_mistaken_address_names_the_setting(scrapy, index, store, command):
    store.page(f"{WIKI}/notice")
    mistakes = {
        f"{index.url}/{index.name}": "without an index's name",
        index.url.replace("http:", "https:"): "http:// or https://",
    }
    for url, hint in mistakes.items():
        result = scrapy(*command, "-s", f"INTRANET_OPENSEARCH_URL={url}")
        assert result.status == 1 and hint in result.err
