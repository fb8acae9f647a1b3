"""A doc file's hidden and deleted text is left out, with office-oxide and without."""

import random

import pytest

from intranet_crawler.extract.office import oxide
from tests.extract.doc_files import CHARACTER_PAGE, NO_BASE, Run, doc
from tests.extract.samples import read_file

PARAGRAPH, CHARACTER = 1, 2
HIDDEN = {"hidden": 1}
STYLES = {
    0: (PARAGRAPH, NO_BASE, {}),
    15: (PARAGRAPH, 0, {"size": 24, "hidden": 0x81}),
    16: (PARAGRAPH, 15, {}),
    17: (PARAGRAPH, 15, {"hidden": 0}),
    18: (CHARACTER, NO_BASE, {"hidden": 0x81}),
    19: (CHARACTER, 18, {}),
}
STREAM_START = 3072  # in the sample compound files


@pytest.fixture(autouse=True, params=["plain", "legacy-office"])
def install(request, monkeypatch):
    if request.param == "plain":
        monkeypatch.setattr(oxide, "IS_INSTALLED", False)
    elif not oxide.IS_INSTALLED:
        pytest.skip("office-oxide is not installed")


@pytest.mark.parametrize("is_old", [False, True], ids=["word-97", "word-6"])
def test_random_formatting_shows_just_the_visible_words(is_old):
    if is_old and not oxide.IS_INSTALLED:
        pytest.skip("only office-oxide reads Word 6")
    chance = random.Random(1)
    for _ in range(60):
        runs, expected = [Run("start\r")], ["start"]
        for _ in range(3):
            paragraph_style = chance.choice([0, 0, 15, 16, 17])
            for ending in (" ", " ", "\r"):
                word = f"w{len(runs)}" + chance.choice(["", "é" if is_old else "通😀"])
                style = chance.choice([None, None, 18, 19])
                direct = chance.choice([None, None, 0, 1, 0x80, 0x81])
                deleted = chance.choice([None, None, None, 0, 1, 0x81])
                by_styles = (paragraph_style in (15, 16)) != (style is not None)
                is_hidden = {0: False, 1: True, 0x81: not by_styles}.get(direct, by_styles)
                if not is_hidden and not deleted:
                    expected.append(word)
                named = {"size": 0x5C5C, "style": style, "hidden": direct, "deleted": deleted}
                properties = {name: value for name, value in named.items() if value is not None}
                place = chance.choice(["properties", "piece_properties"])
                # A fast save leaves the start of a paragraph among text of another style.
                stored_style = paragraph_style if ending == "\r" else chance.choice([0, 15])
                runs.append(Run(word + ending, paragraph_style=stored_style, **{place: properties}))
        order = chance.sample(range(len(runs)), len(runs))
        reading = read_file(doc(runs, styles=STYLES, is_old=is_old, order=order))
        assert (reading.text.split(), reading.remark) == (expected, "")


def test_link_text_loses_its_hidden_part():
    runs = [Run('\x13HYPERLINK "http://hr.test/"\x14Pay'), Run(" secret", HIDDEN), Run("\x15\r")]
    reading = read_file(doc(runs))
    assert (reading.text, [link.text for link in reading.links]) == ("Pay", ["Pay"])


@pytest.mark.parametrize(("mark", "text"), [(None, "Body\nNote"), (HIDDEN, "Body")])
def test_a_footnote_follows_its_mark(mark, text):
    runs = [Run("Body"), Run("\x02", mark), Run("\r"), Run("Note\r")]
    assert read_file(doc(runs, footnote=4)).text == text


@pytest.mark.parametrize(
    "damaged", [STREAM_START + CHARACTER_PAGE * 512 + 511, STREAM_START + 0x1A6 + 2], ids=["runs", "pieces"]
)
def test_text_whose_formatting_is_lost_is_left_out(damaged):
    data = bytearray(doc([Run("Body "), Run("secret\r", HIDDEN)]))
    data[damaged] = 0xFF
    reading = read_file(bytes(data))
    assert reading.text == ""
    assert reading.refusal or "may be hidden" in reading.remark


def test_a_file_cut_short_shows_nothing_hidden():
    whole = doc([Run("Body "), Run("secret\r", HIDDEN)])
    for size in range(512, len(whole), 256):
        reading = read_file(whole[:size])
        assert "secret" not in reading.text
        assert not reading.refusal or "could not be read" not in reading.refusal.detail
