"""A bound on how deep elements nest. The parser searches the open elements at most tags, so depth costs its square."""

import re
from collections import defaultdict
from itertools import accumulate

from intranet_crawler.extract.limits import MAX_NESTING

_STRIDE = 65_536  # however the tags in this many characters nest, they are parsed within a second
_ALWAYS_MEASURED_CHARS = 1_000_000
_KEPT_BLOCKS = 512  # where browsers stop nesting
_KEPT_INLINES = 16  # the parser opens each unclosed one again in every block
# Elements that close themselves, or are closed by the next of their kind, never pile up.
_SHALLOW = (
    "a|p|li|td|tr|dd|dt|th|br|hr|img|input|option|meta|link|area|base|col|embed|frame|param|source|track|wbr"
    "|tbody|thead|tfoot|colgroup|html|head|body|form|script|style|title|textarea|select|iframe|path"
)
_TAG = re.compile(rf"<(/?)(?!(?:{_SHALLOW})[\s/>])([a-z][^\s/<>]*+)[^<>]*+>", re.I | re.A)
_INLINE = frozenset({"b", "i", "u", "s", "em", "strong", "font", "span", "small", "big", "tt", "code", "sub", "sup"})


def flatten(markup: str) -> str:
    """A page that nests too deeply, without its deepest tags. Their text and links stay."""
    if not _may_nest_deeply(markup) or not _nests_deeply(markup):
        return markup
    kept: defaultdict[str, int] = defaultdict(int)
    dropped: defaultdict[str, int] = defaultdict(int)
    depth = 0

    def rewrite(tag: re.Match[str]) -> str:
        nonlocal depth
        name = tag[2].lower()
        if tag[1] and dropped[name]:
            dropped[name] -= 1
        elif tag[1]:
            if kept[name]:
                kept[name] -= 1
                depth -= 1
            return tag[0]
        # Counted by name, so that a heap of unclosed <font> tags does not cost the page its tables.
        elif kept[name] < (_KEPT_INLINES if name in _INLINE else _KEPT_BLOCKS) and depth < 2 * _KEPT_BLOCKS:
            kept[name] += 1
            depth += 1
            return tag[0]
        else:
            dropped[name] += 1
        return "" if name in _INLINE else "<br>"

    return _TAG.sub(rewrite, markup)


def _may_nest_deeply(markup: str) -> bool:
    """A rough count, which spares nearly all pages the slower one. Stray end tags fool it, so size alone counts too."""
    if not _STRIDE < len(markup) < _ALWAYS_MEASURED_CHARS:
        return len(markup) > _STRIDE
    strides = (markup[start : start + _STRIDE] for start in range(0, len(markup), _STRIDE))
    return max(accumulate(stride.count("<") - 2 * stride.count("</") for stride in strides)) > MAX_NESTING


def _nests_deeply(markup: str) -> bool:
    opened: defaultdict[str, int] = defaultdict(int)
    depth = 0
    for is_end, spelling in map(re.Match.groups, _TAG.finditer(markup)):
        name = spelling.lower()
        if not is_end:
            opened[name] += 1
            depth += 1
            if depth > MAX_NESTING:
                return True
        elif opened[name]:
            opened[name] -= 1
            depth -= 1
    return False
