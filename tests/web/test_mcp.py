import json
from http.client import HTTPConnection

import pytest

from tests.search.conftest import WIKI
from tests.support.assistant import call, talk
from tests.web.reading_room import BOOK, HR, PAGES, PAY, SHARE

PING = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"})


def post(room, body, headers=()):
    connection = HTTPConnection(room.authority, timeout=30)
    try:
        connection.request("POST", "/mcp", body, {"Content-Type": "application/json", **dict(headers)})
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_an_assistant_searches_and_reads_on(room, mode, version):
    async def conversation(client):
        assert client.protocol_version == version
        tools = (await client.list_tools()).tools
        assert {tool.name: tool.input_schema["required"] for tool in tools} == {"search": ["query"], "fetch": ["url"]}
        found = await client.call_tool("search", {"query": "where is the telescope booked", "site": None})
        assert json.loads(found.content[0].text) == found.structured_content
        best = found.structured_content["results"][0]
        assert (best["link"], best["page"]) == (f"{BOOK}#page=500", 500)
        assert best["snippet"] == PAGES[499]
        long = (await client.call_tool("search", {"query": "sheet"})).structured_content["results"][0]
        assert len(long["snippet"]) > 600
        part = (await client.call_tool("fetch", {"url": best["link"], "length": 5000})).structured_content
        assert f"[Page 500]\n{PAGES[499]}\n[Page 501]" in part["text"]
        following = await client.call_tool("fetch", {"url": BOOK, "offset": part["next_offset"], "length": 5000})
        rest = "\n".join(PAGES)[part["next_offset"] :]
        assert following.structured_content["text"].startswith(f"[Page 506]\n{rest[:50]}")

    talk(room.url, conversation, mode=mode)


def test_an_assistant_finds_what_its_groups_may(room):
    async def conversation(client):
        asked = [("search", {"query": "secretrise may"}), ("fetch", {"url": PAY}), ("fetch", {"url": PAY + "x"})]
        return [(await client.call_tool(*each)).model_dump_json() for each in asked]

    found, fetched, _ = talk(room.url, conversation, HR)
    assert "secrettitle" in found and "secretrise" in fetched
    for headers in ({"X-Groups": "staff"}, None):
        found, fetched, missing = talk(room.url, conversation, headers)
        assert "secret" not in found and fetched == missing


def test_what_the_pages_withhold_is_withheld(room):
    assert call(room.url, "fetch", {"url": f"{WIKI}/unkept"}).is_error
    assert call(room.url, "fetch", {"url": SHARE}).structured_content["text"] == ""
    (unkept,) = call(room.url, "search", {"query": "centrifuge"}).structured_content["results"]
    assert len(unkept["snippet"]) < 230


def test_a_file_on_a_share_has_a_link_that_a_browser_opens(room):
    (result,) = call(room.url, "search", {"query": "cleaning"}).structured_content["results"]
    assert result["stored_text_link"].startswith(f"{room.url}page?url=smb")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [({}, "query"), ({"query": "a", "limit": 0}, "limit"), ({"query": "a", "after": "May"}, "2024"), ({"q": "a"}, "q")],
)
def test_a_wrong_argument_is_explained_to_the_model(room, arguments, said):
    result = call(room.url, "search", arguments)
    assert result.is_error and said in result.content[0].text


@pytest.mark.parametrize(
    ("body", "headers", "status", "code"),
    [
        ("{", {}, 400, -32700),
        ('{"params": {"a":' + "[" * 50_000, {}, 400, -32700),
        (f"[{PING}]", {}, 400, -32600),
        (PING, {"MCP-Protocol-Version": "1999-01-01"}, 400, -32022),
        (PING, {"Mcp-Method": "tools/list"}, 400, -32020),
        (PING.replace("ping", "resources/list"), {}, 200, -32601),
        (PING.replace("ping", "tools/call"), {}, 200, -32602),
    ],
    ids=range(7),
)
def test_a_wrong_message_gets_the_protocols_error(room, body, headers, status, code):
    got, text = post(room, body, headers)
    assert (got, json.loads(text)["error"]["code"]) == (status, code)


def test_only_json_that_is_posted_from_no_other_site_is_answered(room):
    assert post(room, PING, {"Origin": room.url.rstrip("/")})[0] == 200
    assert post(room, PING, {"Origin": "http://other.example"})[0] == 403
    assert post(room, PING, {"Content-Type": "text/plain"})[0] == 415
    assert post(room, '{"jsonrpc": "2.0", "method": "notifications/initialized"}') == (202, "")
    assert room.request("/mcp").status == 405
