"""A file that a person may not open changes nothing that they are told."""

import pytest

from intranet_crawler import clock
from intranet_crawler.access.acl import OPEN, UNDISCLOSED
from intranet_crawler.store import searchable
from intranet_crawler.store.passes import DAY
from tests.support.acls import DOMAIN, acl, person

SHARE = "smb://files/dept/"
SECRET = SHARE + "redundancies.txt"
BOARD = f"{DOMAIN}-1101"
CLERK, DIRECTOR = person(), person(BOARD)
ROOT = (UNDISCLOSED, OPEN)


def add_secret(shelf, file_acl, **fields):
    shelf.add(SECRET, "memo on dismissals", "redundancies.txt", acls=(*ROOT, file_acl), **fields)


@pytest.fixture(params=["staff", "*"])
def share(shelf, request):
    names = {SHARE + "menu.txt": "menu.txt", SECRET: "redundancies.txt"}
    shelf.add(SHARE, "\n".join(names.values()), "/dept/", links=names, acls=ROOT)
    shelf.add(SHARE + "menu.txt", "memo on lunch", "menu.txt", acls=(*ROOT, OPEN))
    add_secret(shelf, acl(BOARD))
    shelf.restrict(SHARE, request.param)
    return shelf


def told(shelf, viewer):
    queries = ["redundancies", "redundancise", "dept", "memo", "dept -redundancies"]
    answers = [shelf.search(query, match="best", viewer=viewer) for query in queries]
    shown = [(each.total, each.corrected, [(hit.url, hit.snippet) for hit in each.hits]) for each in answers]
    return shown, shelf.complete("redun", viewer=viewer), searchable.size(shelf.db, viewer, {})


def test_no_answer_names_or_counts_a_file_that_a_person_may_not_open(share):
    assert share.found("redundancies", viewer=DIRECTOR) == [SECRET]
    with_the_file = told(share, CLERK)
    assert share.found("dept", viewer=CLERK) == [SHARE, f"{SHARE}menu.txt"]
    share.delete(SECRET)
    share.add(SHARE, "menu.txt", "/dept/", links={SHARE + "menu.txt": "menu.txt"}, acls=ROOT)
    assert told(share, CLERK) == with_the_file


def test_a_new_acl_hides_at_once_and_keeps_the_validators(share):
    assert share.search("memo", viewer=DIRECTOR).total == 2
    share.db.execute("UPDATE pages SET etag = 'known'")
    page = share.row(SECRET).id
    share.pages.ledger.note_acls(page, (*ROOT, acl(f"{DOMAIN}-1102")))
    assert share.search("memo", viewer=DIRECTOR).total == 1
    assert share.pages.get(page).validators.etag == "known"


def test_a_published_file_with_an_acl_lends_no_link_text(shelf):
    shelf.add("/canteen", "lunch")
    shelf.add(SECRET, "memo", links={"/canteen": "redundancies"}, acls=(UNDISCLOSED, acl(BOARD), acl(BOARD)))
    shelf.restrict(SHARE, "*")
    assert shelf.found("memo") == [SECRET]
    assert shelf.found("memo", viewer=CLERK) == shelf.found("redundancies", viewer=CLERK) == []


def test_the_permission_of_an_old_acl_is_forgotten_after_a_while(share, monkeypatch):
    def count_after(days):
        monkeypatch.setattr(clock, "now", lambda: 1e9 + days * DAY)
        share.pages.ledger.forget_unused_permissions()
        return share.db.execute("SELECT count(*) FROM permissions WHERE acl_check IS NOT NULL").fetchone()[0]

    add_secret(share, acl(f"{DOMAIN}-1102"))
    assert [count_after(days) for days in (0, 1, 30)] == [2, 2, 1]
    add_secret(share, acl(BOARD))
    assert share.found("dismissals", viewer=DIRECTOR) == [SECRET]
