"""The words that make a question of a subject, and say nothing about the page that answers it."""

import re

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
_ENGLISH_SET = frozenset(ENGLISH)
_CONTRACTED = frozenset(("s", "d", "m", "ll", "re", "ve"))

# Chinese has no spaces, so only what is seldom part of a longer word can be cut out of a sentence.
CHINESE = re.compile("请问|怎么[样办]?|怎样|如何|[为是]?什么(?:时候)?|在?哪[里儿些个]|是否|是不是|有没有|[吗呢]")
# These are left in the sentence, where they may be half of a word, and are not asked for alone.
CHINESE_PARTICLES = frozenset("的了是在和与我你")


def is_stop_word(words: tuple[str, ...], *, capitals_count: bool) -> bool:
    """`words` are the parts of one, as of "I'm". Where `capitals_count`, "IT" and "WHO" are names."""
    first, *others = words
    if CHINESE.fullmatch(first) or first in CHINESE_PARTICLES:
        return not others
    is_name = capitals_count and len(first) > 1 and first.isupper()
    return first.lower() in _ENGLISH_SET and _CONTRACTED.issuperset(others) and not is_name
