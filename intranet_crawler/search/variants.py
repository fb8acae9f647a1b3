"""Which Han characters are spellings of one another, so that Simplified and Traditional find each other."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import compress
from operator import ne

Variants = Mapping[int, int]  # for str.translate

_COMMON_HAN, _RARE_HAN = range(0x3400, 0xA000), range(0x20000, 0x31350)
# A later one wins.
_CONVERSIONS = {_COMMON_HAN: ("hk2s", "tw2s", "t2s"), _RARE_HAN: ("t2s",)}


@lru_cache(maxsize=1)
def ask_opencc() -> str:
    """Pairs of characters: a variant, then its Simplified form.

    Each character is converted alone. OpenCC's rules for phrases would spell a short query one way and the
    sentence that holds it another.
    """
    from opencc import OpenCC

    simpler: dict[str, str] = {}
    for block, conversions in _CONVERSIONS.items():
        characters = list(map(chr, block))
        for conversion in conversions:
            converted = OpenCC(conversion).convert("\n".join(characters)).split("\n")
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
