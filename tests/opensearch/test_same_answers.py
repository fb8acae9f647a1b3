"""The tests of the built-in search, with this folder's `shelf`: each search goes to OpenSearch."""

import inspect

from tests.search import (
    test_folding,
    test_forgiving,
    test_matching,
    test_passages,
    test_query,
    test_ranking,
    test_readers,
    test_shares,
    test_words,
)

office = test_forgiving.office
share = test_shares.share

_MODULES = test_folding, test_forgiving, test_matching, test_passages, test_query, test_ranking, test_shares, test_words
_SHELVES = {"shelf", "office", "share"}

for _module in _MODULES:
    for _name, _test in vars(_module).items():
        if _name.startswith("test_") and _SHELVES & set(inspect.signature(_test).parameters):
            globals()[f"{_module.__name__.rpartition('.')[2]}_{_name.removeprefix('test_')}"] = _test

# The server has a limit of its own on a query's length, which test_many_stores.py covers.
del globals()["test_forgiving_a_long_query_is_cut_between_words_and_says_so"]

test_nothing_leaks = test_readers.test_nothing_leaks
test_nothing_leaks_under_given_rules = test_readers.test_nothing_leaks_of_what_only_the_given_rules_restrict
test_a_given_exclusion_lasts = test_readers.test_a_given_exclusion_outlasts_what_crawls_store
