"""The README's first command."""

import sys


def test_the_demo_finds_what_it_says_and_warns_of_nothing(product):
    log = product.spawn([sys.executable, "-m", "demo"]).finish(seconds=300)

    for found in ("on 5 servers", "HP LaserJet", "Disallow: /drafts/", "/phone-list", "會議報銷", "eml#rates.txt"):
        assert found in log
    for trouble in ("one page or none", "WARNING", "Traceback"):
        assert trouble not in log
