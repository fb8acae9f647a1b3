"""Spaces part the targets of a list, but a pasted path has spaces of its own. Its last word must not become a host."""

import re
from collections.abc import Callable
from functools import partial

from intranet_crawler.errors import ConfigError

FILE_NAME = re.compile(r"\.(?:s?html?|php|aspx?|jsp|pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|txt|csv|xml|do|cgi)$", re.I)

# While a list is cut into words, private characters stand in for the separators inside a path.
_SEPARATORS, _STAND_INS = " \xa0\u3000,;", "\ue020\ue0a0\ue030\ue02c\ue03b"
_HIDE, _SHOW = str.maketrans(_SEPARATORS, _STAND_INS), str.maketrans(_STAND_INS, _SEPARATORS)
_DOUBTFUL_SPACE = "\ue000"

_START = r"(?:(?<![A-Za-z0-9+.-])[A-Za-z][A-Za-z0-9+.-]*://|\\\\)"
_WORD = r'[^\s,;|"\u201c\u201d，；、]++'
_SPACE = "[ \xa0\u3000]"
_MORE_WORDS = rf"(?:{_SPACE}+(?!['\u2018]?{_START}|@|#(?!\d)|//){_WORD})+"
_PATH_AND_MORE = re.compile(rf"({_START}{_WORD})({_MORE_WORDS})")
# Quotation marks hold one path, unless another starts inside them. A URL's commas have rules of their own.
_QUOTED = re.compile(
    "|".join(
        rf"(?<={opening}){start}(?:(?!{_START})[^{closing}{stops}\t\r\n])+(?={closing}(?!\w))"
        for opening, closing in ('""', "''", "\u201c\u201d", "\u2018\u2019")
        for start, stops in ((r"\\\\", ""), (r"\w+://[^\s/]+/", ",;"))
    )
)
_COLUMN_GAP = re.compile(r"  [^\\]*$")
_UNFINISHED = re.compile(rf"{_START}[^\\/]+[\\/].*(?<![\\/'\u2019])")
_LIKE_A_FILE = re.compile(r"[^.:]+\.\w+")
_AFTER_A_COMMA = re.compile(rf"(\\\\{_WORD}), *({_WORD})")
_SLASH = re.compile(r"\\|/(?![\d.]+$)")  # but for that of a netmask

_Test = Callable[[str], bool]


def close_up_paths(text: str, *, is_certain: _Test, is_short_name: _Test, has_columns: bool) -> str:
    """Makes one word of each path, which `reopened` gives back. With `has_columns`, a wide gap ends a path."""
    text = _QUOTED.sub(lambda found: found[0].strip().translate(_HIDE), text)
    close_up = partial(_closed_up, is_certain=is_certain, is_short_name=is_short_name, has_columns=has_columns)
    text = _PATH_AND_MORE.sub(close_up, text)

    def doubt_comma(found: re.Match[str]) -> str:
        """As in a folder named "Lee, Ann"."""
        path, word = found.groups()
        is_target = is_certain(word) or is_short_name(word) or word[0] in "@'\u2018"
        return found[0] if is_target or not _may_go_on(path) else path + _DOUBTFUL_SPACE + word

    return text if has_columns else _AFTER_A_COMMA.sub(doubt_comma, text)


def reopened(word: str) -> str:
    word = word.translate(_SHOW)
    if _DOUBTFUL_SPACE in word:
        path, _, rest = word.partition(_DOUBTFUL_SPACE)
        rest = rest.replace(_DOUBTFUL_SPACE, " ").strip()
        raise ConfigError(
            f"it is not clear whether '{rest}' belongs to the path '{path}';"
            " if so, put the whole path in double quotes or end it with a slash;"
            " if not, put a comma between them, and write a host's name in lower case"
        )
    return word


def _closed_up(found: re.Match[str], *, is_certain: _Test, is_short_name: _Test, has_columns: bool) -> str:
    path, more = found.groups()
    is_web = path.lower().startswith("http")
    next_columns = ""
    if has_columns and (gap := _COLUMN_GAP.search(more)):
        more, next_columns = more[: gap.start()], gap[0]
    # A slash or a file's ending shows that the path goes on at least that far.
    while _may_go_on(path) and (end := _end_of_first_sign(more)):
        path += more[:end].translate(_HIDE)
        more = more[end:]
    words = more.split()
    # A browser gives no URL with a space in it, so what can only be a target is one.
    is_next_target = is_web and any(is_certain(word) and not _LIKE_A_FILE.fullmatch(word) for word in words[:1])
    if words and _may_go_on(path) and not is_next_target:
        may_be_hosts = any(map(is_certain, words)) or all(map(is_short_name, words))
        more = re.sub(_SPACE, _DOUBTFUL_SPACE, more) if is_web or may_be_hosts else more.translate(_HIDE)
    return path + more + next_columns


def _may_go_on(path: str) -> bool:
    return bool(_UNFINISHED.fullmatch(path)) and not FILE_NAME.search(path)


def _end_of_first_sign(text: str) -> int:
    words = re.finditer(r"\S+", text)
    return next((word.end() for word in words if _SLASH.search(word[0]) or FILE_NAME.search(word[0])), 0)
