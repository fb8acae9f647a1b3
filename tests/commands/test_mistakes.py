import subprocess
import sys

import pytest

from tests.commands.stores import WIKI


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("export", "pages"),
        ("export page", "'page'"),
        ("export pages --jsno", "--jsno"),
        ("export pages --js", "--js"),
        ("export pages --after soon", "soon"),
        ("export pages --after 99999999999999999999", "99999999999999999999"),
        ("export hosts --after 3", "--after"),
        ("export pages --rebuild", "--rebuild"),
        ("export pages --format xml", "xml"),
        ("export pages --json --format csv", "csv"),
        ("export pages -o pages.xlsx", "pages.xlsx"),
        ("export pages --format csv --site 192.0.2.0/99", "/99"),
        ("export opensearch", "INTRANET_OPENSEARCH_URL"),
        ("hosts wiki", "wiki"),
        ("hosts -s INTRANET_STOER=x", "INTRANET_STOER"),
        ("status --max-age 3", "--check"),
        ("status --check --max-age 0", "--max-age"),
        ("why", "URL"),
        ("why http://[bad", "[bad"),
        ("why /only/a/path", "/only/a/path"),
        ("report", "broken"),
        ("report borken", "borken"),
        ("report broken --split site", "-o"),
        ("remove wiki/hr", "wiki/hr"),
        ("remove --undo wiki", "wiki"),
        ("remove --list --undo", "--list"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(scrapy, words, named):
    result = scrapy(*words.split())
    assert (result.status, result.out) == (2, "")
    assert named in result.err
    assert result.err.count("\n") == 1


@pytest.mark.parametrize("words", ["export pages", "hosts", "status", "why wiki", "report broken", "remove wiki"])
def test_a_missing_store_is_an_error_and_is_not_made(scrapy, tmp_path, words):
    result = scrapy(*words.split(), "-s", f"INTRANET_STORE={tmp_path / 'absent.db'}")
    assert (result.status, result.out) == (1, "")
    assert "absent.db" in result.err
    assert not (tmp_path / "absent.db").exists()


def test_the_store_cannot_be_the_output(scrapy, rows, store):
    store.page(WIKI + "/")
    assert scrapy("export", "pages", "--format", "csv", "-o", store.path).status == 2
    assert len(rows("export", "pages")) == 1


def test_an_output_that_cannot_be_written_is_one_line(scrapy, tmp_path):
    result = scrapy("hosts", "-o", tmp_path / "absent" / "hosts.csv")
    assert result.status == 1
    assert "cannot write" in result.err


def test_a_settings_file_can_name_the_store(scrapy, tmp_path):
    (tmp_path / "my.toml").write_text(f"INTRANET_STORE = '{tmp_path / 'named.db'}'")
    assert "named.db" in scrapy("hosts", "-s", f"INTRANET_SETTINGS={tmp_path / 'my.toml'}").err


def test_the_base_class_is_not_listed_as_a_command(scrapy):
    listing = scrapy().out
    assert "export" in listing
    assert "_base" not in listing


def test_a_reader_that_hangs_up_gets_no_traceback(store):
    for number in range(5):
        store.page(f"{WIKI}/{number}", text=f"{number} " * 100_000)
    command = [sys.executable, "-m", "scrapy", "export", "pages", "-s", f"INTRANET_STORE={store.path}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(7) == b'{"url":'
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
