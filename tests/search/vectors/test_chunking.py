from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.documents.content import Content
from intranet_crawler.documents.positions import Part, Position
from intranet_crawler.search.vectors.chunking import passages_of

SENTENCE = "The bicycle shed opens with your staff card at any hour of the day or of the night, all the year. "
PIECES = st.sampled_from(["word ", "Full stop. ", "\n", "汉字", "。", "x" * 300, "文" * 300, " ", SENTENCE])


def cut(text, title="", limit=1000, main=None, positions=()):
    return passages_of(title, Content(text, main or text, positions=list(positions)), limit)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(PIECES, max_size=40))
def test_passages_are_short_and_hold_all_the_prose_once(pieces):
    text = "".join(piece + "letters" for piece in pieces)
    passages = cut(text)
    assert "".join("".join(text[each.start : each.end].split()) for each in passages) == "".join(text.split())
    assert all(len(each.text.encode()) < 900 for each in passages)


def test_a_passage_keeps_to_its_section_and_carries_its_headings():
    first, second = "Doors\n" + SENTENCE * 2, "Bicycles\n" + SENTENCE * 10
    text = f"{first}\n{second}"
    sections = [Position(Part.SECTION, 0, len(first), name="Doors")]
    sections.append(Position(Part.SECTION, len(first) + 1, len(text), name="Bicycles"))
    doors, bicycles, more = cut(text, "Handbook", positions=sections)
    assert (doors.end, bicycles.start) == (len(first), len(first) + 1)
    assert bicycles.text.startswith("Handbook\nBicycles The")
    assert more.text.startswith("Handbook\nBicycles\nThe")


def test_menus_and_figures_are_left_out():
    main = SENTENCE * 7 + "\n" + "2024\t17.50\t1830\n" * 200 + "end"
    assert [each.text for each in cut(f"Home\n{main}\nImprint", main=main)] == [(SENTENCE * 7).strip()]


def test_the_limit_and_pages_with_no_text():
    assert len(cut(SENTENCE * 500, limit=3)) == 3
    assert [each.text for each in cut("", "Floor plan")] == ["Floor plan"]
    assert cut(" \n") == []
