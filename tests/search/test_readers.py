"""A page that a viewer may not find changes nothing that they are told."""

from contextlib import ExitStack

import pytest
from msgspec.structs import replace

from intranet_crawler.config.curation import Curation
from intranet_crawler.documents.access import Access, Viewer
from intranet_crawler.search.completion import complete
from intranet_crawler.search.index import folder as folders
from tests.search.conftest import WIKI

FOR_HR = Access("login", published=False, readers=("hr",))
HR = Viewer(frozenset({"hr"}))
STAFF = Viewer(frozenset({"staff", "*", ""}))
SECRET = "http://hr.corp.example/plan"
QUERIES = [
    "merger",
    "mergre",
    "meger",
    "merker",
    "notice",
    "layoffs",
    "layofs",
    "裁员计划",
    "plan-b",
    SECRET,
    "site:hr",
    "pin",
]


def told(shelf, viewer):
    curation = Curation(pinned={"pin": [SECRET]})
    answers = [shelf.search(query, match="best", viewer=viewer, curation=curation) for query in QUERIES]
    answers += [shelf.search("notice", viewer=viewer, similar_to=url) for url in (WIKI + "/open", SECRET + "2")]
    without_scores = [replace(each, hits=[replace(hit, score=0) for hit in each.hits]) for each in answers]
    return without_scores, complete(shelf.db, shelf.index, "mer", viewer)


@pytest.mark.parametrize("index_is_behind", [False, True])
def test_nothing_leaks(shelf, index_is_behind):
    shelf.add("/open", "A notice on the meter, with a plan and 计划", title="Notice")
    before = told(shelf, STAFF)
    shelf.add(SECRET, "Notice of a merger. Plan B is 裁员计划", title="Merger", links={"/open": "Layoffs"})
    shelf.add(SECRET + "2", "A notice on the meter, with a plan and 计划", title="Notice")
    assert told(shelf, STAFF) != before
    with ExitStack() as stack:
        if index_is_behind:
            stack.enter_context(folders.writer_lock(folders.folder_of(shelf.path), shelf.path, wait=False))
        for url in (SECRET, SECRET + "2"):
            shelf.pages.set_access(shelf.row(url).id, FOR_HR)
        assert told(shelf, STAFF) == before
        assert shelf.search("mergre", match="best", viewer=HR).corrected == "merger"
        assert complete(shelf.db, shelf.index, "mer", HR) == ["Merger"]
