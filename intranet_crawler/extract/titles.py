"""Telling the title that an author wrote from the one that a program put in."""

import re

from intranet_crawler.extract.limits import MAX_TITLE_CHARS
from intranet_crawler.extract.text import one_line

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
_FILE_NAME = re.compile(r".*\.(?:docx?|xlsx?|pptx?|od[tsp]|rtf|wps|dvi|pdf|tmp|indd|qxd|cdr|vsdx?)", re.I)
_FIRST_OF_ITS_KIND = re.compile(r"((?:[^\W\d]+ )?[^\W\d]{2,})[ -]?1")  # "Folie 1", "Nueva página 1", "Classeur1"
_BRACKETS = "()[]<> "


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
