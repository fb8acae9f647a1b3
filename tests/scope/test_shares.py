import pytest

from intranet_crawler.scope import shares
from intranet_crawler.scope.targets import TargetSet, parse_target


@pytest.mark.parametrize(
    ("reference", "url"),
    [
        (r"\\Files\hr\a #1%.txt", "smb://files/hr/a%20%231%25.txt"),
        (r"\\?\UNC\files\hr", "smb://files/hr"),
        (r"\\files", "smb://files/"),
        ("file://files/hr/a%20b.txt", "smb://files/hr/a%20b.txt"),
        ("file://///files/hr/", "smb://files/hr/"),
        ("file:///C:/notes.txt", None),
        ("file://localhost/etc/hosts", None),
        (r"\\.\pipe\name", None),
    ],
)
def test_windows_spellings_become_urls(reference, url):
    assert shares.url_of(reference) == url


def test_the_path_to_copy():
    assert shares.windows_path("smb://files/hr/%E6%8A%A5%20a.zip#inner.txt") == r"\\files\hr\报 a.zip"
    assert shares.windows_path("http://files/hr/") is None


@pytest.mark.parametrize("text", [r"\\files\hr\2024", "smb://FILES:445/hr/2024", r"\\files\hr\2024\pay.xlsx"])
def test_a_target_never_takes_in_the_folder_above(text):
    assert parse_target(text).folder == "/hr/2024/"


def test_a_pattern_holds_in_any_case():
    assert TargetSet(["smb://files/HR/Ärzte"]).naming("smb://files/hr/%C3%A4rzte/list.txt")
