import pytest

from intranet_crawler.text.http_dates import parse_http_date


@pytest.mark.parametrize(
    "text",
    [
        "Tue, 14 Nov 2023 22:13:20 GMT",
        "Tuesday, 14-Nov-23 22:13:20 GMT",
        "Tue Nov 14 22:13:20 2023",
        "Wed, 15 Nov 2023 06:13:20 +0800",
    ],
)
def test_each_form(text):
    assert parse_http_date(text) == 1_700_000_000


@pytest.mark.parametrize("text", ["", "0", "soon", "Tue, 31 Feb 2023 22:13:20 GMT", "1 Nov 99999999999 22:13:20"])
def test_no_date(text):
    assert parse_http_date(text) is None
