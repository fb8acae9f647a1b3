import time

from tests.commands.stores import LAB, WIKI


def test_a_site_is_listed_once_with_its_other_names(rows, store):
    wiki = store.server(WIKI, address="192.0.2.10", software="nginx", owner="IT")
    store.server("http://192.0.2.10", alias_of=wiki)
    store.server("http://docs", alias_of=wiki)
    store.server("http://never.corp.example", first_seen=None)
    store.page(WIKI + "/")
    store.server(LAB)
    lab, wiki = rows("hosts")
    assert (lab["url"], lab["port"], lab["names"], lab["pages"]) == (LAB, 8080, [], 0)
    assert wiki.items() >= {"protocol": "http", "server": "nginx", "owner": "IT", "pages": 1, "state": "up"}.items()
    assert wiki["names"] == ["wiki.corp.example", "docs"]


def test_new_and_missing_compare_with_the_pass_before(rows, store):
    steady, missing, long_gone, new = (f"http://192.0.2.{n}" for n in range(1, 5))
    for origin in (steady, missing, long_gone):
        store.tally(origin, 1, up=origin != long_gone)
    store.start_pass()
    for origin in (steady, missing, long_gone, new):
        store.tally(origin, 1, up=origin in (steady, new))
    assert [row["change"] for row in rows("hosts")] == [None, "missing", None, "new"]


def test_up_hours_are_shares_by_local_hour(rows, scrapy, store):
    server = store.server(LAB)
    for day, hour, up in [(5, 9, 1), (6, 9, 1), (5, 10, 1), (6, 10, 0), (5, 23, 0)]:
        moment = time.mktime((2026, 1, day, hour, 59, 0, 0, 0, -1))
        store.db.execute("INSERT INTO sightings VALUES (?, ?, ?)", (server, int(moment // 3600), up))
    shares = rows("hosts")[0]["up_hours"]
    assert len(shares) == 24
    assert {hour: share for hour, share in enumerate(shares) if share is not None} == {9: 1, 10: 0.5, 23: 0}
    assert "09-11" in scrapy("hosts").out


def test_a_title_cannot_drive_the_terminal(scrapy, store):
    store.server(LAB, title="Lab\x1b[2J\u202e\nnotes")
    _heading, line = scrapy("hosts").out.splitlines()
    assert line.endswith("Lab[2J notes")
