import pytest

from intranet_crawler.scope.media import is_media_type, media_by_name


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("/a/Photo.JPG?v=2", "an image"),
        ("/src.tar.gz", "an archive"),
        ("/setup.exe", "an installer or disk image"),
        ("/setup.exe?v=2.1", "an installer or disk image"),
        ("/scripts/tools/setup.exe", "an installer or disk image"),
        ("/phone.DLL?dept=7", None),
        ("/cgi-bin/list.exe", None),
        ("/report.pdf", None),
        ("/zip", None),
        ("/v1.zip/", None),
        ("/view?file=a.png", None),
        ("/wiki/File:Map.png", None),
        ("/wiki/File%3AMap.png", None),
    ],
)
def test_by_name(path, kind):
    assert media_by_name(path) == kind


@pytest.mark.parametrize(
    ("content_type", "is_media"),
    [("Image/PNG", True), ("text/css; charset=utf-8", True), ("application/octet-stream", False), ("", False)],
)
def test_by_type(content_type, is_media):
    assert is_media_type(content_type) == is_media
