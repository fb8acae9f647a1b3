"""The words that make a question of a subject, and say nothing about the page that answers it."""

import re
from functools import lru_cache

from intranet_crawler.search import variants

_ENGLISH = """
a an the this that these those some any such
i me my we us our you your he him his she her it its they them their there
am is are was were be been being do does did has have had having
can could may might must shall should will would
what which who whom whose when where why how much many
of to in on at by for from with about into as than
and or but if so then also please
"""
ENGLISH = tuple(_ENGLISH.split())
_CONTRACTED = frozenset(("s", "d", "m", "ll", "re", "ve"))

# Chinese has no spaces, so only what is seldom part of a longer word can be cut out of a sentence.
# One last character after 多少 or 几 is the unit that is asked for, as in 婚假几天.
_CHINESE = (
    "请问|我想(?:知道|问)",  # openings
    "(?:怎么|咋)(?:样|办(?![理公]))?|怎样|如何",  # how
    "[为是]?(?:什么|啥)(?:时候)?|(?<![任几])何时|为何",  # what, when, why
    "在?哪[里儿些个]?|是?谁",  # where, which, who
    "(?:有|是|需要)?(?<![很许众诸更最较太])多(?:少(?:[钱个]|.$)?|久|长时间|[大长高远]$)",  # how much; not 许多少年
    "[有是]?(?<![茶十好])几(?![何乎率内])(?:[点个]|.$)?",  # how many; not 茶几 or 几何
    "(?<![^我你])(?:能不能|会不会|要不要|可不可以|能否|可否)",  # only as an opening; not 功能不能用
    "是否|是不是|有没有|[吗呢]",  # whether
)
# These are left in the sentence, where they may be half of a word, and are not asked for alone.
CHINESE_PARTICLES = frozenset("的了是在和与我你")


@lru_cache(maxsize=4)
def chinese(variant_pairs: str) -> re.Pattern[str]:
    """Spelt as a query is by then: the table changes some Simplified characters too, such as 么."""
    return re.compile("|".join(_CHINESE).translate(variants.from_pairs(variant_pairs)))


def is_english(words: tuple[str, ...]) -> bool:
    """`words` are the parts of one, as of "I'm"."""
    first, *others = words
    return first.lower() in ENGLISH and _CONTRACTED.issuperset(others)
