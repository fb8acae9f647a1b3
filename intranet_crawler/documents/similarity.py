"""How alike two texts are: exactly, or estimated from small MinHash sketches that can be indexed."""

import re
import struct
from collections.abc import Iterator
from operator import eq

from rensa import RMinHash

_MIN_WORDS = 30  # below this, one changed word swings the measure
_SKETCHED_WORDS = 600
_COMPARED_WORDS = 20_000
_CHARS_PER_WORD = 8  # it spares splitting text that is never looked at

# Sketches are stored, so a change to any of these needs a migration.
_HASHES = 64
_SEED = 1
BANDS = 6
_BAND_BYTES = 12  # six hashes a band: texts that are 85% alike share a band 94 times in 100
_BAND_MODULUS = 2**60 - 93  # a prime, which leaves three bits for the band's number

_DIGEST = struct.Struct(f"<{_HASHES}I")
_SKETCH = struct.Struct(f"<{_HASHES}H")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
# In UTF-8 those scripts start with other bytes than these, which is far quicker to look for.
_OTHER_BYTES = bytes([*range(0xE0), 0xE1, 0xE2, 0xEE, *range(0xF0, 0x100)])
_CHARACTER_OR_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


def sketch(text: str) -> bytes:
    """128 bytes that stand for the text, or none if it is too short to compare."""
    words = _words(text, _SKETCHED_WORDS)
    if len(words) < _MIN_WORDS:
        return b""
    minhash = RMinHash(_HASHES, _SEED)
    minhash.update(list(map(" ".join, _shingles(words))))
    digest = _DIGEST.pack(*minhash.digest())
    # The low half of each minimum tells minima apart nearly as well as the whole.
    return memoryview(digest).cast("H")[::2].tobytes()


def bands(sketch: bytes) -> list[int]:
    """Index keys, of which similar sketches are likely to share at least one."""
    if not sketch:
        return []
    return [
        band << 60 | int.from_bytes(sketch[band * _BAND_BYTES : (band + 1) * _BAND_BYTES]) % _BAND_MODULUS
        for band in range(BANDS)
    ]


def estimate(a: bytes, b: bytes) -> float:
    """The likeness of two sketched texts, from 0 to 1. Near 0.85 its standard error is 0.045."""
    if len(a) != _SKETCH.size or len(b) != _SKETCH.size:
        return 0.0
    matches: int = sum(map(eq, _SKETCH.unpack(a), _SKETCH.unpack(b)))
    return matches / _HASHES


def jaccard(text_a: str, text_b: str) -> float:
    """The share of three-word runs that two texts have in common."""
    a, b = (set(_shingles(_words(text, _COMPARED_WORDS))) for text in (text_a, text_b))
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared)


def runs(text: str) -> set[int]:
    """The three-word runs that a sketch is made of. They compare within one process only."""
    return set(map(hash, _shingles(_words(text, _SKETCHED_WORDS))))


def _words(text: str, limit: int) -> list[str]:
    """At most `limit` words. A long text gives its start and its end, so that a shared preamble is not enough."""
    reach = limit * _CHARS_PER_WORD // 2
    if len(text) > 2 * reach:
        text = f"{text[:reach]} {text[-reach:]}"
    # Scripts that do not space their words are compared by character.
    is_spaced = text.isascii() or not text.encode(errors="ignore").translate(None, _OTHER_BYTES)
    words = text.split() if is_spaced else _CHARACTER_OR_WORD.findall(text)
    del words[limit // 2 : -(limit // 2)]
    return words


def _shingles(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(words, words[1:], words[2:], strict=False) if len(words) >= 3 else iter([tuple(words)])
