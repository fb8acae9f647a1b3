import csv
import io
import json

import pytest

from intranet_crawler.output.destination import Destination, Layout
from intranet_crawler.output.formats import as_json, write_csv
from intranet_crawler.output.table import Column, table_lines
from intranet_crawler.text.wording import shorten, width


def as_csv(*rows):
    file = io.StringIO()
    write_csv(rows, file)
    return file.getvalue()


def cell(value):
    return next(csv.DictReader(io.StringIO(as_csv({"a": value}).removeprefix("\ufeff"))))["a"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r\n=1", "\x00=1", "\u202e=1", "＝1"])
def test_text_never_starts_a_formula(text):
    assert cell(text).startswith("'")
    assert cell([text]).startswith("'")


def test_a_semicolon_starts_no_formula_where_it_separates_cells():
    assert cell("a;=1+1; b") == "a;'=1+1; b"


def test_numbers_stay_numbers_and_excel_is_told_the_encoding():
    assert as_csv({"days": -3, "title": "报销", "none": None}) == "\ufeffdays,title,none\r\n-3,报销,\r\n"


def test_a_cell_fits_in_excel():
    assert len(cell("𠀀" * 20_000).encode("utf-16-le")) // 2 == 32_766


def test_json_keeps_every_character_on_one_harmless_line():
    text = "报销\u2028\x85\x9b\x1b\u202e\n"
    line = as_json(text)
    assert json.loads(line) == text
    assert line.isprintable()
    assert "报销" in line


def test_columns_line_up_with_wide_characters():
    lines = list(table_lines([{"a": "报销", "n": 1200}, {"a": "e\u0301", "n": 5}], [Column("a"), Column("n")]))
    assert lines == ["A         N", "报销  1,200", "e\u0301         5"]


@pytest.mark.parametrize(("text", "short"), [("abcd", "abcd"), ("abcde", "abc…"), ("报销", "报销"), ("报销单", "报…")])
def test_shorten_counts_cells(text, short):
    assert shorten(text, 4) == short
    assert width(short) <= 4


def test_a_failed_export_leaves_the_earlier_file(tmp_path):
    def rows():
        yield {"a": 1}
        raise KeyboardInterrupt

    path = tmp_path / "pages.jsonl"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        Destination("jsonl", path).write_rows(rows(), Layout([]))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
