import sqlite3
from contextlib import closing

import pytest

from tests.commands.stores import LAB, WIKI, Store


@pytest.fixture
def export(rows, index):
    def run(*words):
        (tally,) = rows("export", "opensearch", *index.flags, *words)
        return tally["indexed"], tally["deleted"]

    return run


def test_chinese_and_english_are_found_with_no_plugin(export, index, store):
    texts = {
        "/simplified": "2024年差旅费报销流程",
        "/traditional": "請於月底前完成報銷",
        "/apart": "销售报告和报纸",
        "/english": "The running club meets at the Café, with a ＶＰＮ帐号",
    }
    for path, text in texts.items():
        store.page(WIKI + path, text=text)
    export()
    for words, paths in {
        "报销": {"/simplified", "/traditional"},
        "報銷": {"/simplified", "/traditional"},
        "差旅费": {"/simplified"},
        "纸": {"/apart"},
        "runs cafe": {"/english"},
        "vpn帐号": {"/english"},
    }.items():
        assert index.urls(words) == {WIKI + path for path in paths}, words


def test_only_changes_are_sent_and_private_pages_never(export, index, store):
    for number in range(450):
        store.page(f"{WIKI}/{number}", extra={"mine": [1, "two", {"three": 3}]})
    store.page(WIKI + "/private", access="login")
    assert export() == (450, 0)
    assert export() == (0, 0)
    store.page(WIKI + "/0", text="rewritten")
    store.page(WIKI + "/1", access="login")
    store.fail(WIKI + "/2", 404)
    assert export() == (1, 2)
    assert index.urls() == {f"{WIKI}/{number}" for number in range(450) if number not in (1, 2)}
    assert index.urls("rewritten") == {WIKI + "/0"}


def test_a_deleted_index_is_rebuilt_by_itself(export, index, store):
    store.page(WIKI + "/", text="報銷")
    export()
    index.call("DELETE")
    assert export() == (1, 0)
    assert export("--rebuild") == (1, 0)
    assert index.urls("报销") == {WIKI + "/"}


def test_two_stores_feed_one_index(export, index, store, tmp_path):
    store.page(WIKI + "/")
    with closing(Store(tmp_path / "other.db")) as other:
        other.page(LAB + "/")
    assert export() == export("-s", f"INTRANET_STORE={other.path}") == (1, 0)
    assert index.urls() == {WIKI + "/", LAB + "/"}


def test_a_restored_store_takes_back_what_it_no_longer_has(export, scrapy, index, store, tmp_path):
    store.page(WIKI + "/old")
    with closing(sqlite3.connect(tmp_path / "backup.db")) as backup:
        store.db.backup(backup)
    store.page(WIKI + "/new")
    export()
    result = scrapy("export", "opensearch", *index.flags, "-s", f"INTRANET_STORE={tmp_path / 'backup.db'}")
    assert result.status == 0
    assert "as after a restore" in result.err
    assert index.urls() == {WIKI + "/old"}


def test_a_refused_document_is_named_and_the_rest_go_in(scrapy, index, store):
    store.page(WIKI + "/first")
    store.page(WIKI + "/odd", extra={"_routing": "a name that the server keeps for itself"})
    store.page(WIKI + "/huge", text="more than this server takes " * 30_000)
    store.page(WIKI + "/last")
    result = scrapy("export", "opensearch", *index.flags)
    assert result.status == 1
    assert all(words in result.out for words in ("2 refused", "/odd", "/huge"))
    assert index.urls() == {WIKI + "/first", WIKI + "/last"}


@pytest.mark.parametrize("trouble", ["read-only", "closed"])
def test_an_index_that_takes_no_writes_loses_nothing(export, scrapy, index, store, trouble):
    def switch(on):
        if trouble == "closed":
            index.call("POST", "/_close" if on else "/_open")
        else:
            index.call("PUT", "/_settings", {"index.blocks.write": on})

    export()
    switch(True)
    store.page(WIKI + "/")
    assert scrapy("export", "opensearch", *index.flags).status == 1
    switch(False)
    assert export() == (1, 0)
