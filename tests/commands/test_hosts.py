import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from intranet_crawler import clock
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


def test_new_and_missing_go_by_each_servers_own_visits(rows, store):
    steady, missing, long_gone, new = (f"http://192.0.2.{n}" for n in range(1, 5))
    for origin in (steady, missing, long_gone):
        store.tally(origin, 1, up=origin != long_gone)
    store.start_pass()
    for origin in (steady, missing, long_gone, new):
        store.server(origin, state="up" if origin in (steady, new) else "asleep")
    assert [row["change"] for row in rows("hosts")] == [None, "missing", "missing", "new"]
    store.start_pass(targets=("http://elsewhere/",))
    assert [row["change"] for row in rows("hosts")] == [None, "missing", "missing", "new"]


@pytest.mark.parametrize(("days", "hours_off", "change"), [(5, 10, None), (5, 30, "missing"), (2, 10, "missing")])
def test_a_day_time_machine_is_missing_only_once_it_stays_off_for_longer_than_usual(
    rows, store, days, hours_off, change
):
    server = store.server(LAB, state="asleep", first_pass=0)
    last_up = 24 * (days - 1) + 17
    for hour in range(8, last_up + hours_off + 1):
        is_up = hour <= last_up and 8 <= hour % 24 <= 17
        store.db.execute("INSERT INTO sightings VALUES (?, ?, ?)", (server, 480_000 + hour, is_up))
    assert rows("hosts")[0]["change"] == change


@pytest.mark.parametrize(("days", "warnings"), [(-1, ["expired"]), (10, ["expires-soon"]), (90, [])])
def test_a_site_crawled_over_http_shows_the_certificate_of_its_https_port(rows, scrapy, store, days, warnings):
    end = (datetime.now(UTC) + timedelta(days)).isoformat()
    certificate = json.dumps({"not_after": end, "names": ["wiki.corp.example"]})
    wiki = store.server(WIKI)
    for alias in ("https://192.0.2.7", "https://wiki.corp.example"):
        store.server(alias, alias_of=wiki, certificate=certificate)
    (host,) = rows("hosts")
    assert (host["certificate_url"], host["tls"]) == ("https://wiki.corp.example", warnings)
    assert rows("report", "certificates")[0]["problems"] == warnings
    assert ("CERTIFICATE" in scrapy("hosts").out) == bool(warnings)


@pytest.mark.parametrize(
    ("locked", "whole_site", "folders"),
    [
        (["/docs/hr/pay/2025", "/docs/hr/leave?id=3", "/docs/admin.php"], False, ["/docs/admin.php", "/docs/hr/"]),
        (["/", "/staff/"], True, []),
        ([], True, []),
    ],
)
def test_a_login_is_for_the_whole_site_or_for_named_folders(rows, store, locked, whole_site, folders):
    store.page(WIKI + "/docs/welcome")
    for path in locked:
        store.url(WIKI + path, state="skipped", reason="login-required")
    store.server(WIKI, login_required=1)
    (host,) = rows("hosts")
    assert (host["login_required"], host["wholly_locked"], host["locked_folders"]) == (True, whole_site, folders)
    assert ("login" in rows("why", WIKI + "/unlinked")[0]["detail"]) == whole_site
    assert "login" in rows("why", WIKI + "/docs/hr/unlinked")[0]["detail"]


def test_applications_and_open_shares_are_named(rows, store):
    folders = [{"name": "mediawiki", "title": "MediaWiki", "folder": folder} for folder in ("/w/", "/wiki/")]
    store.server(WIKI, applications=json.dumps([*folders, {"name": "cgit", "folder": "/git/"}]))
    store.page(WIKI + "/docs/")
    for path, access in (("/", "public"), ("/Scan%20box/", "public"), ("/hr/", "login")):
        store.page("smb://192.0.2.5" + path, access=access)
    found = [(host["applications"], host["open_shares"]) for host in rows("hosts")]
    assert found == [([], ["Scan box"]), (["MediaWiki", "cgit"], [])]


def test_up_hours_are_shares_by_local_hour(rows, scrapy, store):
    server = store.server(LAB)
    for day, hour, up in [(5, 9, 1), (6, 9, 1), (5, 10, 1), (6, 10, 0), (5, 23, 0)]:
        moment = time.mktime((2026, 1, day, hour, 59, 0, 0, 0, -1))
        store.db.execute("INSERT INTO sightings VALUES (?, ?, ?)", (server, int(moment // 3600), up))
    shares = rows("hosts")[0]["up_hours"]
    assert len(shares) == 24
    assert {hour: share for hour, share in enumerate(shares) if share is not None} == {9: 1, 10: 0.5, 23: 0}
    assert "09-11" in scrapy("hosts").out


@pytest.fixture(params=["IST-5:30", "NST+3:30", "NPT-5:45", "UTC0"])
def time_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("time_zone")
def test_both_ends_of_a_local_hour_count_for_that_hour_in_any_zone(rows, store):
    server = store.server(LAB)
    for day, minute in ((5, 1), (6, 59)):
        moment = time.mktime((2026, 1, day, 9, minute, 0, 0, 0, -1))
        store.db.execute("INSERT INTO sightings VALUES (?, ?, 1)", (server, clock.hour_of(moment)))
    assert [hour for hour, share in enumerate(rows("hosts")[0]["up_hours"]) if share] == [9]


def test_a_title_cannot_drive_the_terminal(scrapy, store):
    store.server(LAB, title="Lab\x1b[2J\u202e\nnotes")
    _heading, line = scrapy("hosts").out.splitlines()
    assert line.endswith("Lab[2J notes")
