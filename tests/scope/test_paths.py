import pytest

from intranet_crawler.scope.paths import is_within


@pytest.mark.parametrize(
    ("place", "path"),
    [
        *(("/hr/", path) for path in ["/hr", "/hr?x", "/hr/pay", "//hr//pay", "/HR/pay", "/%68r/pay", "/hr%2Fpay"]),
        *(("/hr/", path) for path in ["/hr;v=1/pay", "/a/..;/hr/pay", "/a/..%5Chr/pay", "/hr./pay", "/hr%20/pay"]),
        ("/hr/", "/hr::$INDEX_ALLOCATION/pay"),
        ("/hr/", "/hr/..%2Fopen"),
        ("/%E4%BA%BA%E4%BA%8B/", "/%C8%CB%CA%C2/pay"),
        ("/r%C3%A9sum%C3%A9/", "/RE%CC%81SUME%CC%81/a"),
        ("/all.zip", "/all.zip#pay.txt"),
        ("/wiki?title=Pay%20scale", "/wiki?action=view&title=pay+scale"),
        ("/wiki?title=HR", "/wiki?title=HR%2FPay"),
    ],
)
def test_every_spelling_is_within(place, path):
    assert is_within(path, place)


@pytest.mark.parametrize(
    ("place", "path"),
    [
        ("/hr", "/hrm"),
        ("/hr/", "/"),
        ("/hr/", "/a/hr/"),
        ("/hr/", "/?p=/hr/"),
        ("/v?id=7", "/v?id=70"),
        ("/a;b/", "/a/"),
    ],
)
def test_a_neighbour_is_not(place, path):
    assert not is_within(path, place)
