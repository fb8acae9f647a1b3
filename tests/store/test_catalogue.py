from contextlib import closing

import pytest

from intranet_crawler.access.decision import Cause
from intranet_crawler.documents.document import Validators
from intranet_crawler.store import records
from intranet_crawler.store.catalogue import Catalogue
from tests.commands.stores import WIKI, Store
from tests.support.documents import document

ARCHIVE = WIKI + "/forms.zip"


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "crawl.db")) as store:
        put(store, {"a b.txt": "one", "sub/c.txt": "two"})
        yield store


def put(store, members):
    documents = [document("list"), *(document(text, member=path) for path, text in members.items())]
    Catalogue(store.db).put(store.url(ARCHIVE, state="fetched"), documents, Validators())


def feed(store, after=0):
    return [(row["url"].removeprefix(ARCHIVE), row.get("text")) for row in records.changes(store.db, after)]


def test_members_have_records_and_only_those_that_change_reach_the_feed(store):
    assert feed(store) == [("", "list"), ("#a%20b.txt", "one"), ("#sub/c.txt", "two")]
    put(store, {"a b.txt": "one", "d.txt": "three"})
    assert feed(store, after=3) == [("#d.txt", "three"), ("#sub/c.txt", None)]


def test_members_are_hidden_and_deleted_with_their_container(store):
    catalogue, row = Catalogue(store.db), store.url(ARCHIVE)
    catalogue.ledger.withhold(row.id, Cause.REFUSED)
    assert [record["published"] for record in records.pages(store.db)] == [False] * 3
    catalogue.delete(row, store.pass_id, "http-404")
    assert list(records.pages(store.db)) == []
