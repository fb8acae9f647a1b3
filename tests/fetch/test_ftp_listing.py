import pytest

from intranet_crawler.fetch.files.folders import Entry, folder_page
from intranet_crawler.fetch.ftp.listing import parse_list, parse_mlsd, parse_names

UNIX_DATES = [
    "Jan  5 12:00",
    "Jan 05  2020",
    "Jan 5 2020",
    "Jan  5 2020 ",
    "Jan  5 12:00:59",
    " 5 Jan  2020",
    " 5. Mär 12:00",
    "févr. 5 12:00",
    "янв 15  2020",
    " 1月  5 12:00",
    "12月 15日  2020",
    "1 月 5 2020",
    "2020年1月5日 12:00",
    "2020-01-05 12:00",
    "2020-01-05 12:00:00.000000000 +0800",
    "05.01.2020 12:00",
    "01-05 12:00",
]


@pytest.mark.parametrize("date", UNIX_DATES)
@pytest.mark.parametrize(
    "owners", ["1 ftp ftp 12", "1 0 0 2020", "1 ftp 12 2020", "1 ftp 5", "2 ann Domain Users 4096"]
)
def test_unix_dates_and_owners(date, owners):
    listing = f"total 8\r\n-rw-r--r--  {owners} {date} 2021 Jan 7 10:00 notes.txt\r\n".encode()
    assert parse_list(listing).entries == [Entry(b"2021 Jan 7 10:00 notes.txt", False)]


@pytest.mark.parametrize(
    "date",
    ["01-05-20  12:00PM", "01-05-2020  01:00 am", "2020-01-05  13:00", "05.01.2020  13:00:01", "2020/1/5  下午 01:00"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_iis_dates(date, encoding):
    listing = f"{date}       <DIR>          old files\r\n{date}            1,234 12 报告.txt\r\n".encode(encoding)
    assert parse_list(listing).entries == [Entry("12 报告.txt".encode(encoding), False), Entry(b"old files", True)]


def test_links_are_kept_and_what_is_no_file_is_left_out():
    listing = (
        b"drwxr-xr-x+ 2 0 0 4096 Jan  5 12:00 .\ndrwxr-xr-x. 2 0 0 4096 Jan  5 12:00 ..\n"
        b"lrwxrwxrwx 1 0 0 1 Jan  5 12:00 latest -> v2\n-rw-r--r-- 1 0 0 1 Jan  5 12:00 a -> b\n"
        b"crw-rw-rw- 1 0 0 1, 3 Jan  5 12:00 null\n-rw-r--r-- 1 0 0 1 Jan  5 12:00 ../up\n"
    )
    assert parse_list(listing).entries == [Entry(b"a -> b", False), Entry(b"latest", False)]


def test_an_unknown_dialect_is_not_taken_for_an_empty_folder():
    assert parse_list(b"README.TXT;1  2  5-JAN-2020 12:00 [ANN] (RWED,RWED,,)\r\n") == ([], False)
    assert parse_list(b"") == ([], True)
    assert parse_names(b"./a b\r\ndocs/\r\n") == [Entry(b"a b", False), Entry(b"docs", True)]


def test_mlsd():
    listing = b"type=cdir; /pub\r\ntype=pdir; up\r\nType=DIR;size=0; a; b\r\n"
    listing += b"type=OS.unix=slink:/x; c\r\nsize=1;type=file;  d\r\n"
    assert parse_mlsd(listing) == [Entry(b" d", False), Entry(b"a; b", True), Entry(b"c", False)]


def test_a_folder_page_links_by_bytes_and_reads_as_text():
    page = folder_page(["资料".encode("gbk")], [Entry(b"<a> #1?%.txt", False), Entry("深".encode(), True)]).decode()
    assert "<title>/资料/</title>" in page
    assert '<a href="/%D7%CA%C1%CF/%3Ca%3E%20%231%3F%25.txt">&lt;a&gt; #1?%.txt</a>' in page
    assert '<a href="/%D7%CA%C1%CF/%E6%B7%B1/">深/</a>' in page
    assert page.count("<a ") == 2


def test_what_real_servers_add_to_a_listing_is_understood():
    listing = b".:\r\ntotal -1841\r\n-rw-r--r-- 1 ann engineering1048576000 Jan  5 12:00 disk image.txt\r\n"
    assert parse_list(listing) == ([Entry(b"disk image.txt", False)], True)


def test_an_odd_line_costs_no_other():
    listing = b"-rw-r--r-- 1 0 0 1 Jan  5 12:00 two\nlines of a name\r\ndrwxr-xr-x 1 0 0 1 Jan  5 12:00 docs\r\n"
    entries, is_whole = parse_list(listing)
    assert Entry(b"docs", True) in entries and not is_whole
