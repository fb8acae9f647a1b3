import random
import re

import pytest

from intranet_crawler.sites.url_patterns import family_of, regex_of

SITE = "http://wiki.corp.example"
COMMIT = "3f64ac6e" * 5


@pytest.mark.parametrize(
    ("path", "family"),
    [
        ("/", "/"),
        ("/news/2024/open-day/", "/news/<n>/*/"),
        ("/forms/leave.pdf", "/forms/*.pdf"),
        ("/issues/17/edit", "/issues/<n>/edit"),
        ("/wiki/Annual%20leave?edit", "/wiki/*?edit"),
        ("/view-item?id=7", "/view-item?id=*"),
        (f"/+show/+{COMMIT}/Leave", "/+show/<hash>/**"),
        ("/wiki/Special:Log", "/wiki/Special:*"),
        ("/index.php?title=Leave&action=history", "/index.php?action=history&title=*"),
        (f"/docs/src/commit/{COMMIT}/a/b.md", "/docs/src/commit/<hash>/**"),
    ],
)
def test_a_family_keeps_what_its_template_fixes(path, family):
    assert family_of(SITE + path) == SITE + family


def test_a_pattern_leaves_other_families_alone():
    pattern = regex_of(family_of(f"{SITE}/index.php?title=Leave&action=history"))
    assert re.search(pattern, f"{SITE}/index.php?action=history&title=Pay")
    assert not re.search(pattern, f"{SITE}/index.php?title=Pay")


def test_every_url_matches_the_pattern_of_its_family():
    dice = random.Random(7)
    pieces = ["a", "Talk:x", "17", "2024-01", COMMIT, "b.php", "c.pdf", "(x)", "a+b", "", "%20", "*"]
    parameters = ["id=7", "do=show", "flag", "q=", "f[]=a", "title=Talk:x", "9"]
    for _ in range(1000):
        url = f"{SITE}/" + "/".join(dice.choices(pieces, k=dice.randint(1, 4)))
        if query := "&".join(dice.sample(parameters, dice.randint(0, 2))):
            url += "?" + query
        assert re.search(regex_of(family_of(url)), url), url
