"""Which Han characters are spellings of one another, so that Simplified and Traditional find each other."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import compress
from operator import ne

Variants = Mapping[int, int]  # for str.translate

_HAN_BLOCKS = (range(0x3400, 0xA000), range(0x20000, 0x31350))
_CONVERSIONS = ("hk2s", "tw2s", "t2s")  # a later one wins


@lru_cache(maxsize=1)
def ask_opencc() -> str:
    """Pairs of characters: a variant, then its Simplified form.

    Each character is converted alone. OpenCC's rules for phrases would spell a short query one way and the
    sentence that holds it another.
    """
    from opencc import OpenCC

    characters = [chr(code) for block in _HAN_BLOCKS for code in block]
    lines = "\n".join(characters)
    simpler: dict[str, str] = {}
    for conversion in _CONVERSIONS:
        converted = OpenCC(conversion).convert(lines).split("\n")
        changed = compress(zip(characters, converted, strict=True), map(ne, characters, converted))
        simpler |= {old: new for old, new in changed if len(new) == 1}
    return "".join(variant + _simplest(variant, simpler) for variant in simpler)


@lru_cache(maxsize=4)
def from_pairs(pairs: str) -> Variants:
    return str.maketrans(pairs[::2], pairs[1::2])


def _simplest(character: str, simpler: Mapping[str, str]) -> str:
    chain = []
    while character in simpler and character not in chain:
        chain.append(character)
        character = simpler[character]
    return min(chain[chain.index(character) :]) if character in chain else character
