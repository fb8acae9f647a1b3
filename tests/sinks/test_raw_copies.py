import os
from pathlib import PurePath

import pytest
from warcio.archiveiterator import ArchiveIterator

from intranet_crawler.sinks.file_names import path_for
from intranet_crawler.sinks.files import PlainFiles
from intranet_crawler.sinks.warc import WarcFiles

SITE = "http://wiki"
HTML = [("Content-Type", "text/html; charset=utf-8")]


def read_warcs(folder):
    records = []
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                if record.rec_type != "warcinfo":
                    records.append((record, record.content_stream().read()))
    return records


def test_a_warc_holds_the_body_and_no_secret(tmp_path):
    secrets = [(name, "s3cret") for name in ("Set-Cookie", "WWW-Authenticate", "X-CSRF-Token")]
    transfer = [("Content-Encoding", "gzip"), ("Transfer-Encoding", "chunked"), ("Content-Length", "3")]
    warc = WarcFiles(tmp_path)
    warc.write(SITE + "/", 200, [*HTML, *secrets, *transfer, ("X-Name", "caf\xe9")], b"<p>hello</p>")
    warc.write("ftp://files/a.txt", 200, [("Content-Type", "text/plain")], b"notes")
    (page, body), (file, content) = read_warcs(tmp_path)  # not closed first, as after a kill
    warc.close()
    assert (page.rec_headers["WARC-Target-URI"], body) == (SITE + "/", b"<p>hello</p>")
    assert [name for name, _ in page.http_headers.headers] == ["Content-Type", "X-Name", "Content-Length"]
    assert page.http_headers["Content-Length"] == "12"
    assert (file.rec_type, file.content_type, content) == ("resource", "text/plain", b"notes")


def test_a_full_warc_is_followed_by_another(tmp_path):
    warc = WarcFiles(tmp_path, file_size=1)
    for number in range(3):
        warc.write(f"{SITE}/{number}", 200, HTML, b"")
    warc.close()
    assert len(list(tmp_path.iterdir())) == len(read_warcs(tmp_path)) == 3


def test_a_full_disk_leaves_no_half_record(tmp_path, monkeypatch):
    def write_half(descriptor, data, write=os.write):
        write(descriptor, data[:40])
        raise OSError("No space left on device")

    warc = WarcFiles(tmp_path)
    warc.write(SITE + "/a", 200, HTML, b"a")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "write", write_half)
        warc.write(SITE + "/b", 200, HTML, b"b")
    warc.write(SITE + "/c", 200, HTML, b"c")
    warc.close()
    assert [body for _, body in read_warcs(tmp_path)] == [b"a", b"c"]


@pytest.mark.parametrize(
    ("path", "wanted"),
    [
        ("/", "@index.html"),
        ("/hr/pay.htm", "hr/pay.htm"),
        ("/hr/pay", "hr/pay@.html"),
        ("/view.php?id=7", "view.php@id=7.html"),
        ("/v1.2/%E9%80%9A%E7%9F%A5.htm", "v1.2@/通知.htm"),
    ],
)
def test_a_file_is_named_after_its_url(path, wanted):
    assert str(PurePath(*path_for(SITE + path, ".html"))) == f"http_wiki_80/{wanted}"


def test_awkward_urls_each_get_a_file_inside_the_folder(tmp_path):
    paths = [
        *("/", "/?index", "/index", "/@index.html", "//", "/a", "/a/", "/a//b", "/a/b", "/a@.html", "/a@.html/b"),
        *("/s?q=C%2B%2B", "/s?q=C++", "/s?q=a%26b=1", "/s?q=a&b=1"),
        *("/v1.2", "/v1.2/x", "/v1.2@", "/v1.2@/x", "/x?a=/../../b", "/%00", "/%FF%FE", "/%25FF%FE", "/.htaccess"),
        *("/../../out", "/%2e%2e/%2e%2e/out2", "/..%2f..%2fout", "/..%5c..%5cout", "/-rf"),
        *(f"/{'%E9%95%BF' * 300}{end}" for end in ("1", "2", "1/x")),
        *(f"{'/deep' * 1500}/{end}" for end in "12"),
    ]
    folder = tmp_path / "one" / "two" / "copies"
    folder.mkdir(parents=True)
    for path in paths:
        PlainFiles(folder).write(SITE + path, 200, HTML, path.encode())
    written = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert sorted(file.read_text() for file in written) == sorted(paths)
    assert all(file.is_relative_to(folder / "http_wiki_80") for file in written)


def test_links_in_the_folder_lead_nothing_out(tmp_path):
    outside, site = tmp_path / "outside", tmp_path / "copies" / "http_wiki_80"
    outside.mkdir()
    site.mkdir(parents=True)
    (site / "hr").symlink_to(outside)
    (site / "a.htm").symlink_to(outside / "a.htm")
    files = PlainFiles(site.parent)
    files.write(SITE + "/a.htm", 200, HTML, b"a")
    with pytest.raises(NotADirectoryError):
        files.write(SITE + "/hr/b.htm", 200, HTML, b"b")
    assert (site / "a.htm").read_bytes() == b"a"
    assert list(outside.iterdir()) == []


def test_a_header_with_an_odd_name_costs_no_record(tmp_path):
    warc = WarcFiles(tmp_path)
    warc.write(SITE + "/", 200, [*HTML, ("X-N\xe4me", "1"), ("Two words", "1")], b"kept")
    warc.close()
    assert [body for _, body in read_warcs(tmp_path)] == [b"kept"]
