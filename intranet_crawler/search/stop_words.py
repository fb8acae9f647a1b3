"""The words that make a question of a subject, and say nothing about the page that answers it."""

import re
from functools import lru_cache

from intranet_crawler.search import variants

_ENGLISH = """
a an the this that these those some any such
i me my we us our you your he him his she her it its they them their there
am is are was were be been being do does did has have had having
can could may might must shall should will would
what which who whom whose when where why how
of to in on at by for from with about into as than
and or but if so then also please
"""
ENGLISH = tuple(_ENGLISH.split())
_CONTRACTED = frozenset(("s", "d", "m", "ll", "re", "ve"))

# Chinese has no spaces, so only what is seldom part of a longer word can be cut out of a sentence.
_CHINESE = "请问|怎么(?:样|办(?![理公]))?|怎样|如何|[为是]?什么(?:时候)?|在?哪[里儿些个]|是否|是不是|有没有|[吗呢]"
# These are left in the sentence, where they may be half of a word, and are not asked for alone.
CHINESE_PARTICLES = frozenset("的了是在和与我你")


@lru_cache(maxsize=4)
def chinese(variant_pairs: str) -> re.Pattern[str]:
    """Spelt as a query is by then: the table changes some Simplified characters too, such as 么."""
    return re.compile(_CHINESE.translate(variants.from_pairs(variant_pairs)))


def is_english(words: tuple[str, ...]) -> bool:
    """`words` are the parts of one, as of "I'm"."""
    first, *others = words
    return first.lower() in ENGLISH and _CONTRACTED.issuperset(others)
