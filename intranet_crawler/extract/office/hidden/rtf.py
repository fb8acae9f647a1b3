"""Hidden and deleted text in RTF. The control words are those of the RTF specification, 1.9.1."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

_MAY_HIDE = re.compile(rb"\\(?:v|deleted|mvf)(?![a-zA-Z])")
_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|(?P<text>\\'[\da-fA-F]{2}|\\[\\{}~_'-]|[^\\{}\r\n]+)|\\?.", re.S
)
_CHARACTERS = re.compile(rb"u|tab|bullet|e[mn](?:dash|space)|[lr](?:dbl)?quote")
_INSETS = (b"footnote", b"shptxt", b"dptxbxtext")


@dataclass
class _Format:
    """What holds in one group."""

    hidden: bool | None = None  # None leaves it to the styles
    deleted: bool = False
    moved_away: bool = False
    paragraph_style: int = 0
    character_style: int | None = None
    in_unseen_inset: bool = False  # such as a footnote whose mark is hidden
    in_style_sheet: bool = False
    in_comment_mark: bool = False  # its author, date and so on

    def apply(self, word: bytes, number: int) -> None:
        match word:
            case b"v":
                self.hidden = bool(number)
            case b"deleted":
                self.deleted = bool(number)
            case b"mvf":
                self.moved_away = bool(number)
            case b"s":
                self.paragraph_style = number
            case b"cs":
                self.character_style = number
            case b"pard":
                self.paragraph_style = 0
            case b"plain":
                self.hidden = self.character_style = None
                self.deleted = self.moved_away = False
            case b"stylesheet":
                self.in_style_sheet = True
            case b"atnid" | b"atnauthor" | b"atntime" | b"atrfend":
                self.in_comment_mark = True


class _Styles:
    def __init__(self) -> None:
        self._hidden: dict[int, bool] = {}
        self._bases: dict[int, int] = {}

    def learn(self, definition: _Format, word: bytes, number: int) -> None:
        style = definition.paragraph_style if definition.character_style is None else definition.character_style
        if word == b"v":
            self._hidden[style] = bool(number)
        elif word == b"sbasedon":
            self._bases[style] = number

    def hide(self, current: _Format) -> bool:
        if current.in_style_sheet:
            return False
        if current.deleted or current.moved_away or current.in_unseen_inset:
            return True
        if current.hidden is not None:
            return current.hidden
        return self._hides(current.paragraph_style) or self._hides(current.character_style)

    def _hides(self, style: int | None) -> bool:
        seen = set()
        while style is not None and style not in seen:
            if style in self._hidden:
                return self._hidden[style]
            seen.add(style)
            style = self._bases.get(style)
        return False


def as_shown(data: bytes) -> bytes:
    if not _MAY_HIDE.search(data):
        return data
    kept = []
    styles = _Styles()
    groups = [_Format()]
    follows_unseen_text = False
    for token in tokens(data):
        current = groups[-1]
        word = token["word"] or b""
        if token["text"] or _CHARACTERS.fullmatch(word):
            is_unseen = styles.hide(current)
            kept.append(b"{}" if is_unseen else token[0])  # the braces still end the control word before them
            if not current.in_comment_mark:
                follows_unseen_text = is_unseen
            continue
        kept.append(token[0])
        if token[0] == b"{":
            groups.append(replace(current))
        elif token[0] == b"}" and len(groups) > 1:
            groups.pop()
        elif word in _INSETS:
            current.in_unseen_inset = styles.hide(current)
        elif word == b"annotation":
            # Early versions of Word hide every comment's mark, so the text before it must be hidden too.
            current.in_unseen_inset = styles.hide(current) and follows_unseen_text
        elif word:
            number = int(token["number"] or 1)
            current.apply(word, number)
            if current.in_style_sheet:
                styles.learn(current, word, number)
    return b"".join(kept)


def tokens(data: bytes) -> Iterator[re.Match[bytes]]:
    """Less raw binary data, in which a brace or a backslash means nothing."""
    position = 0
    while token := _TOKEN.match(data, position):
        position = token.end()
        if token["word"] == b"bin":
            position += max(int(token["number"] or 0), 0)
        else:
            yield token
