"""The tests of sessions, tokens and failed tries, for `serve` processes that share nothing but OpenSearch."""

import asyncio
import json
from contextlib import ExitStack, closing
from functools import partial

import pytest

from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.search.opensearch.backend import SharedIndex
from intranet_crawler.search.opensearch.follower import export
from intranet_crawler.store.database import open_to_read
from intranet_crawler.web.sign_in import password_page
from tests.web.sign_in import conftest, test_sessions
from tests.web.sign_in.serving import HR, PUBLIC, Client, serving

office, openldap, wait, client = conftest.office, conftest.openldap, conftest.wait, test_sessions.client

test_groups = test_sessions.test_each_finds_the_pages_of_their_groups
test_groups_are_looked_up_again = test_sessions.test_groups_are_looked_up_again_and_a_session_ends
test_disabling = test_sessions.test_disabling_an_account_ends_its_sessions_and_tokens_for_good
test_tokens = test_sessions.test_a_token_searches_as_its_maker_until_it_is_revoked_or_expires
test_guesses_at_once = test_sessions.test_guesses_at_two_servers_at_once_and_under_every_name_lock_no_account
test_the_pause = test_sessions.test_failures_elsewhere_count_and_the_pause_lasts_as_long_as_the_directory_remembers
test_tries_from_one_address = test_sessions.test_one_address_cannot_try_every_account


@pytest.fixture
def server(openldap):
    return openldap


@pytest.fixture
def start(office, index, monkeypatch):
    monkeypatch.setattr(password_page, "FAILURE_SECONDS", 0)
    settings = SearchSettings(index.url, index.name, sends_readers=True)
    index.create_bare()
    with closing(open_to_read(office.store)) as db:
        asyncio.run(export(db, settings))
    with ExitStack() as stack:

        def started(sign_in, **options):
            shared = stack.enter_context(closing(SharedIndex(settings)))
            return partial(Client, office, stack.enter_context(serving(office, sign_in, shared=shared, **options)))

        yield started


def test_what_is_begun_or_ended_at_one_server_holds_at_another(start, openldap, index):
    at_first, at_second = start(openldap.sign_in), start(openldap.sign_in)
    here, there = at_first(), at_second()
    here.sign_in("alice")
    there.cookies.update(here.cookies)
    token = here.make_token()
    assert there.finds() == at_second(token).finds() == HR
    assert "ict_" not in there.submit("tokens", label="script", days="30").text

    index.call("POST", "-sign-in/_refresh")
    stored = json.dumps(index.call("GET", "-sign-in/_search"))
    assert not any(secret in stored for secret in (token, *here.cookies.values()))

    there.submit("sign-out")
    assert (here.finds(), at_first(token).finds()) == (PUBLIC, HR)
