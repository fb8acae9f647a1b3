"""A bound on how deep elements nest. The parser searches the open elements at most tags, so depth costs its square."""

import re
from collections import Counter
from itertools import accumulate

from intranet_crawler.extract.limits import MAX_NESTING

_STRIDE = 65_536  # however the tags in this many characters nest, they are parsed within a second
_HARMLESS_DEPTH = 4_000
# Elements that close themselves, or are closed by the next of their kind, never pile up.
_SHALLOW = (
    "a|p|li|td|tr|dd|dt|th|br|hr|img|input|option|meta|link|area|base|col|embed|frame|param|source|track|wbr"
    "|tbody|thead|tfoot|colgroup|html|head|body|form|script|style|title|textarea|select|iframe|path"
)
_SLASH_OF_TAG = re.compile(rf"<(/?)(?!(?:{_SHALLOW})[\s/>])[a-z]", re.I)
_TAG = re.compile(rf"<(/?)(?!(?:{_SHALLOW})[\s/>])([a-z][^\s/<>]*+)[^<>]*+>", re.I)
_STEP = {"": 1, "/": -1}
_INLINE = frozenset({"b", "i", "u", "s", "em", "strong", "font", "span", "small", "big", "tt", "code", "sub", "sup"})


def flatten(markup: str) -> str:
    """The markup without the tags that open too deep. Their text and links stay."""
    if len(markup) < _STRIDE or not _nests_deeply(markup):
        return markup
    kept: Counter[str] = Counter()
    dropped: Counter[str] = Counter()

    def rewrite(tag: re.Match[str]) -> str:
        name, is_end = tag[2].lower(), bool(tag[1])
        # Counted by name, so that a heap of unclosed <font> tags does not cost the page its tables.
        is_kept = not dropped[name] if is_end else kept[name] < MAX_NESTING
        tally = kept if is_kept else dropped
        tally[name] = max(0, tally[name] + _STEP[tag[1]])
        if is_kept:
            return tag[0]
        return "" if name in _INLINE else "<br>"

    return _TAG.sub(rewrite, markup)


def _nests_deeply(markup: str) -> bool:
    # A rough count comes first. It takes <br> and the like for open elements, but is many times faster.
    strides = (markup[start : start + _STRIDE] for start in range(0, len(markup), _STRIDE))
    if max(accumulate(stride.count("<") - 2 * stride.count("</") for stride in strides)) < _HARMLESS_DEPTH:
        return False
    return max(accumulate(map(_STEP.__getitem__, _SLASH_OF_TAG.findall(markup))), default=0) >= _HARMLESS_DEPTH
