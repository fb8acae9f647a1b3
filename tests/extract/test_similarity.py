import random

import pytest

from intranet_crawler.documents.similarity import bands, estimate, jaccard, sketch


def english(seed, length=400):
    return " ".join(f"word{number}" for number in random.Random(seed).choices(range(5000), k=length))


def chinese(seed, length=400):
    return "".join(map(chr, random.Random(seed).choices(range(0x4E00, 0x6000), k=length)))


@pytest.mark.parametrize("prose", [english, chinese])
def test_near_copies_are_found_and_others_are_not(prose):
    text, copy, other = prose(1), prose(1) + " " + prose(2, 5), prose(3)
    assert jaccard(text, copy) > 0.95
    assert estimate(sketch(text), sketch(copy)) > 0.85
    assert set(bands(sketch(text))) & set(bands(sketch(copy)))
    assert jaccard(text, other) == 0
    assert estimate(sketch(text), sketch(other)) < 0.1
    assert not set(bands(sketch(text))) & set(bands(sketch(other)))


def test_a_shared_preamble_does_not_make_long_texts_alike():
    a, b = (english(1, 3000) + " " + english(seed, 3000) for seed in (2, 3))
    assert estimate(sketch(a), sketch(b)) < 0.6


def test_short_texts_have_no_sketch_but_can_be_compared():
    assert (sketch("too short"), bands(b""), estimate(b"", b"")) == (b"", [], 0)
    assert (jaccard("a b", "a b"), jaccard("a b", "a c"), jaccard("", "")) == (1, 0, 1)
    assert jaccard("a b c d", "a b c e") == pytest.approx(1 / 3)


def test_keys_fit_sqlite_and_never_change():
    """They are stored, so a library update that changes them must be noticed."""
    keys = bands(sketch(" ".join(map(str, range(100)))))
    assert all(0 <= key < 2**63 for key in keys)
    assert keys[0] == 302922323354781318
