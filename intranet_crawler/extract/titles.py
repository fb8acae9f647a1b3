"""A document's title: the one that its author wrote or set in large type, and never one that a program put in."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import dropwhile, groupby, takewhile
from typing import NamedTuple

from intranet_crawler.extract.limits import MAX_TITLE_CHARS
from intranet_crawler.extract.text import UNSPACED, one_line

# No rule can derive "untitled", so it is listed. The other placeholders are known by their shape, in any language.
_UNTITLED = (
    r"untitled|unnamed|no title|unbenannt\w*|ohne titel|sans (?:titre|nom)|s[ei][nm] t[ií]tulo|senza (?:titolo|nome)"
    r"|naamlo\w+|zonder titel|namnlös\w*|unavngivet|uten (?:navn|tittel)|nimetön|bez (?:tytułu|nazwy|názvu)|névtelen"
    r"|fără titlu|başlıksız|adsız|tanpa judul|без (?:названия|имени|назви)|безымянн\w+|χωρίς τίτλο|بدون عنوان"
    r"|ללא (?:שם|כותרת)|제목 ?없음"
)
_THING = r"(?:do[ck]ument\w*|документ|έγγραφο|문서|page|p[aá]gina|seite|страница|presentation|spreadsheet|slide|form)"
_NUMBER = r"[ _-]*\d{0,3}"
_PLACEHOLDER = re.compile(
    rf"(?:(?:{_THING} )?(?:{_UNTITLED})(?: {_THING})?"
    r"|(?:[无無][标標]?[题題]|未命名|新建)(?:文[档檔件]|[网網]?[页頁]面?|の?ドキュメント)?|演示文稿|幻灯片|工作簿"
    r"|unknown|anonymous|none|null|undefined|(?:insert |page )?title(?: here)?|new page"
    rf"|(?:word )?document|slide|presentation|book|sheet){_NUMBER}"
    r"|\w*pr[eéä][sz]\w+(?: (?:d\w+|standard))* powerpoint|(?:презентация|عرض تقديمي في) powerpoint"
    r"|powerpoint[ -]?(?:\w*pr[eéä][sz]\w+|演示文稿|簡報|プレゼンテーション|프레젠테이션)|microsoft \w+ - .*",
    re.I,
)
_FILE_NAME = re.compile(
    r".*\.(?:docx?|xlsx?|pptx?|od[tsp]|rtf|wps|dvi|pdf|tmp|ind[db]|qxd|cdr|vsdx?)|\S+\.(?:jpe?g|tiff?|png|bmp)", re.I
)
_FIRST_OF_ITS_KIND = re.compile(r"((?:[^\W\d]+ )?[^\W\d]{2,})[ -]?1")  # "Folie 1", "Nueva página 1", "Classeur1"
_BRACKETS = "()[]<> "

_BREAK_IN_CJK = re.compile(f"(?<=[{UNSPACED}])\n(?=[{UNSPACED}])")
_SPACED_OUT = re.compile(rf"(?:[{UNSPACED}]\s+)+[{UNSPACED}]")  # as in "通 知"
# Two Chinese characters, or the start of a word. Shorter words are in any text.
_TERM = re.compile(rf"(?=([{UNSPACED}]{{2}}|[\uac00-\ud7a3]{{2}}))|([^\W\d_{UNSPACED}]{{4,6}})[^\W\d_{UNSPACED}]*")
_SHORT_WORD = re.compile(r"\b(?!The\b)(?:[A-Z][A-Za-z]{2}|[A-Z]{2})\b")  # "Fee" and "HR", and not "for"
_IDENTIFIER = re.compile(r"(?=.*(?:_|\w[./:\\]\w))[!-~]+")  # "doi:10.1016/j.2005", "rules_v2"
_SLUG = re.compile(r"\S+[-_]\S+")  # a file's name, without its ending
# "Chapter 1" stands above a title, and so does the letterhead of a Chinese official document. Acrobat leaves the
# alphabet on a page, unseen, to keep the glyphs of a font.
_LABEL = re.compile(
    r"(?:chapter|part|appendix|annex|table|figure) [\dIVX]+\W?|附件 ?\d*\W?|.*[校学院局厅部府室会司团所心] ?文 ?件"
    r"|\d+(?:st|nd|rd|th)|[a-z]{40,}",
    re.I,
)
# A letterhead is often larger than the title below it: an organisation's name, or a logo or stamp of one word.
_LETTERHEAD = re.compile(
    r".*(?:公司|集[团團]|大[学學]|[学學医醫]院|研究[院所]|[银銀]行|委[员員][会會]|政府)"
    r"|.+[ ,](?i:ltd|limited|inc|llc|plc|corp|corporation|gmbh|university)\.?|[A-Z&]+"
)
_NUMBERED = re.compile(r"\d{1,2}[. ]|[IVX]+\.|第|[一二三]、")
_CONTENTS = re.compile(r"(?:table of )?contents|目 ?[录錄次]|inhalt(?:sverzeichnis)?|sommaire|table des matières", re.I)
_TRAILING_SIGNS = " *∗†‡_"  # of a footnote, or a blank to fill in
_LARGER = 1.15  # than the body type
_LARGE_ALONE = 14  # points, on a page with no other text
_MOST_CHARS_ABOVE = 1000
_MOST_LINES = 6
_MOST_BOLD_LINES = 3
_MOST_CHARS = 250
_LONGEST_HEADING = 120
_LONGEST_UNSPACED_WORD = 3
_LONGEST_PHRASE = 60  # a longer line that looks like a sentence is one


class SizedLine(NamedTuple):
    text: str
    size: float  # of its type, in points
    is_bold: bool = False


TITLE_POINTS = 44  # for a line that the file itself marks as its title, whatever its size
GAP = SizedLine("", 0)  # between lines that are too far apart to be one title


def file_title(properties: Sequence[str], opening: Sequence[SizedLine], fallback: str, text: str) -> str:
    """The title in a file's properties, unless the text has nothing of it and `opening` shows one in large type."""
    stated = best_title(*properties, text=text)
    if stated and (not opening or _is_borne_out(stated, text)):
        return stated
    if large := _in_large_type(opening):
        return large
    heading = best_title(fallback, _in_bold(opening), text=text)
    is_code = not _has_words(stated) or (_IDENTIFIER.fullmatch(stated) and stated not in text)
    return heading if is_code or (heading and _SLUG.fullmatch(stated)) else stated


def can_be_heading(line: str) -> bool:
    """For a first line that is set in bold and no larger than the rest."""
    return len(line) <= _LONGEST_HEADING and not line.endswith((":", "：", ",", ".", "。"))


def joined(lines: Iterable[str]) -> str:
    """A title that was set on several lines."""
    title = _BREAK_IN_CJK.sub("", "\n".join(map(_closed_up, lines)))
    return one_line(title, MAX_TITLE_CHARS).rstrip(_TRAILING_SIGNS)


def _closed_up(line: str) -> str:
    line = line.strip()
    return "".join(line.split()) if _SPACED_OUT.fullmatch(line) else line


def title_lines(title: str, lines: list[str]) -> slice | None:
    """The first lines of a text that say just the title."""
    for start, line in enumerate(lines):
        if line and title.startswith((line, _closed_up(line.rstrip(_TRAILING_SIGNS)))):
            for end in range(start + 1, start + _MOST_LINES + 1):
                if title in (line, joined(lines[start:end])):
                    return slice(start, end)
    return None


def best_title(*candidates: str, text: str = "") -> str:
    """The first that an author wrote. `text` is the document's own."""
    titles = (one_line(candidate, MAX_TITLE_CHARS) for candidate in candidates)
    return next((title for title in titles if not _is_placeholder(title, text)), "")


def _is_placeholder(title: str, text: str) -> bool:
    is_wordless = not any(map(str.isalnum, title))  # such as "????", from a lost charset
    if is_wordless or _PLACEHOLDER.fullmatch(title.strip(_BRACKETS)) or _FILE_NAME.fullmatch(title):
        return True
    # "Building 1" is a real title if the text speaks of a building.
    numbered = _FIRST_OF_ITS_KIND.fullmatch(title)
    return numbered is not None and numbered[1].casefold() not in text.casefold()


def _is_borne_out(title: str, text: str) -> bool:
    if _IDENTIFIER.fullmatch(title) or not _has_words(title):
        return False
    folded = text.casefold()
    terms = [pair or stem for pair, stem in _TERM.findall(title.casefold())]
    if any(term in folded for term in terms):
        return True
    short_words = _SHORT_WORD.findall(title) or ([] if terms else [title])
    return any(re.search(rf"{re.escape(word.casefold())}\b(?<!\w.{{{len(word)}}})", folded) for word in short_words)


def _in_large_type(opening: Sequence[SizedLine]) -> str:
    """The first run of lines in the largest type that can be a title."""
    lines = [SizedLine(line.text, round(line.size, 1)) for line in opening if line.text.strip() or line == GAP]
    amounts: Counter[float] = Counter()
    for line in lines:
        amounts[line.size] += len(line.text.strip())
    candidates = []
    above = 0
    for size, run in groupby(lines, lambda line: line.size):
        texts = [line.text for line in run]
        title = joined(texts) if len(texts) <= _MOST_LINES else ""
        if title and _stands_out(size, len(title), amounts) and _can_be_title(title):
            candidates.append(SizedLine(title, size))
        above += sum(map(len, texts))
        if above > _MOST_CHARS_ABOVE:
            break
    largest = max(candidates, key=lambda line: line.size, default=None)
    if largest is None or _CONTENTS.fullmatch(largest.text):
        return ""
    below = [line.text for line in candidates[candidates.index(largest) + 1 :] if not _LETTERHEAD.fullmatch(line.text)]
    if below and _LETTERHEAD.fullmatch(largest.text) and _can_follow_a_letterhead(below[0]):
        return f"{largest.text} {below[0]}"
    return largest.text


def _can_follow_a_letterhead(line: str) -> bool:
    """Unlike the heading of the first section."""
    is_phrase = " " in line or (len(line) > _LONGEST_UNSPACED_WORD and bool(re.match(f"[{UNSPACED}]", line[-1])))
    return is_phrase and not _NUMBERED.match(line) and not _CONTENTS.fullmatch(line)


def _in_bold(opening: Sequence[SizedLine]) -> str:
    """The first line with words, and those that go on from it."""
    lines = list(dropwhile(lambda line: not _has_words(line.text), opening))
    if not lines or not lines[0].is_bold:
        return ""
    texts = [line.text for line in takewhile(lambda line: line.is_bold and line.size == lines[0].size, lines)]
    title = joined(texts)
    is_short = len(texts) <= _MOST_BOLD_LINES and can_be_heading(title)
    return title if is_short and _can_be_title(title) and not _CONTENTS.fullmatch(title) else ""


def _can_be_title(line: str) -> bool:
    is_prose = len(line) > _LONGEST_PHRASE and (line[0].islower() or line.endswith((".", "。")))
    return _has_words(line) and len(line) <= _MOST_CHARS and not (is_prose or _LABEL.fullmatch(line))


def _has_words(line: str) -> bool:
    return sum(map(str.isalpha, line)) > max(1, len(line) / 4)


def _stands_out(size: float, length: int, amounts: Counter[float]) -> bool:
    """`amounts` has the number of characters in each size, those of the line included."""
    others = {**amounts, size: amounts[size] - length}
    body_size, amount = max(others.items(), key=lambda each: each[1])
    return size >= (_LARGER * body_size if amount > 0 else _LARGE_ALONE)
