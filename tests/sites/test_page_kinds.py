from types import SimpleNamespace

import pytest

from intranet_crawler.sites.page_kinds import says_not_found


@pytest.mark.parametrize(
    ("title", "headings", "text", "is_error"),
    [
        ("404 Not Found", [], "nginx", True),
        ("Intranet", ["Oops! That page can't be found."], "Try a search.", True),
        ("Intranet", [], "Home\nThe page you are looking for no longer exists.", True),
        ("提示", [], "对不起，您访问的页面不存在", True),
        ("File not found when printing", ["File not found when printing"], "Restart the spooler.", False),
        ("404 - Rooms", ["Room 404"], "Seats twelve.", False),
        ("404", [], "Seats twelve.", False),
        ("404", ["404"], "404\nWe could not find that.", True),
        ("404", ["404"], "404", True),
        ("404", ["404"], "A long article on this status. " * 30, False),
    ],
)
def test_only_a_page_that_says_nothing_else_is_an_error(title, headings, text, is_error):
    assert says_not_found(SimpleNamespace(title=title, headings=headings, main_text=text)) is is_error
