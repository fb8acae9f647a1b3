"""Text as the index wants it. SQLite parts words, stems them and drops accents; this module does the rest.

Chinese, Japanese and Korean do not part words with spaces, so a run of their characters is indexed as its
overlapping pairs and then its last character: 差旅费 is `差旅 旅费 费`. A word is then a phrase of pairs.

A page leaves the index by handing over the same terms again. So a change here is a change of the store's format.
"""

import re
import unicodedata
from collections.abc import Callable
from operator import add

from intranet_crawler.search.variants import Variants

# Letters only: iteration marks, kana, Han and Hangul syllables.
CJK = "\u3005-\u3007\u3041-\u3096\u309d\u309e\u30a1-\u30fa\u30fc-\u30fe\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3"
CJK += "\U00020000-\U000323af"
CJK_RUN = re.compile(f"[{CJK}]+")
# Private-use characters count as letters to SQLite, and the accents that follow a letter as part of it.
LETTER = f"(?:[^\\W_{CJK}]|[\u0300-\u036f\ue000-\uf8ff])"
WORD = re.compile(f"{CJK_RUN.pattern}|{LETTER}+")

# Letters that have no accent to drop, yet are typed without it; and the soft hyphen.
PLAIN_SPELLINGS = {"ß": "ss", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "\xad": ""}
PLAIN_SPELLINGS |= {"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ı": "i"}
# Names that would be a mere "c" without their signs.
SIGNS = {"\ue000": "++", "\ue001": "#"}

# Jamo, CJK, ligatures and full-width forms: all that NFKC is applied to.
_WIDE_RUN = re.compile("[\u1100-\u11ff\u2e80-\ud7ff\uf900-\uffef\U00020000-\U000323af]+")
_SPACE_BY_CJK = re.compile(f" (?=[{CJK}])|(?<=[{CJK}]) ")
_TITLE_SEPARATOR = re.compile(r"\s[-–—·»:]+\s|[|｜]|(?<=[^\x00-\x7f])[-_—]+(?=[^\x00-\x7f])")
_WIDE_LEAD_BYTES = (0xE1, *range(0xE3, 0xF1))
_KANGXI_RADICALS = re.compile(b"\xe2[\xba-\xbf]")  # PDFs often spell Han with these


def has_wide_characters(text: str) -> bool:
    """False for nearly all text without CJK, at a tenth of the cost of a regular expression."""
    if text.isascii():
        return False
    encoded = text.encode(errors="ignore")
    return any(lead in encoded for lead in _WIDE_LEAD_BYTES) or bool(_KANGXI_RADICALS.search(encoded))


def has_cjk(text: str) -> bool:
    return has_wide_characters(text) and bool(CJK_RUN.search(fold(text, {})))


def fold(text: str, variants: Variants) -> str:
    """One spelling for the forms that SQLite would tell apart."""
    if has_wide_characters(text):
        text = _substitute(_WIDE_RUN, lambda run: unicodedata.normalize("NFKC", run[0]).translate(variants), text)
    return _respell(text)


def _respell(text: str) -> str:
    if not text.isascii():
        for letter, plain in PLAIN_SPELLINGS.items():
            if letter in text:  # many times faster than a replacement that finds nothing
                text = text.replace(letter, plain)
    for stand_in, sign in SIGNS.items():
        if sign[0] in text:
            text = text.replace(f"C{sign}", f"C {stand_in} ").replace(f"c{sign}", f"c {stand_in} ")
    return text


def pairs_of(run: str) -> list[str]:
    return list(map(add, run, run[1:]))


def index_terms(text: str, variants: Variants) -> str:
    if not has_wide_characters(text):
        return _respell(text)
    text = fold(text, variants)
    characters: set[str] = set()

    def spell_out(run: re.Match[str]) -> str:
        characters.update(run[0])
        return f" {' '.join(pairs_of(run[0]))} {run[0][-1]} "

    text = _substitute(CJK_RUN, spell_out, text)
    # Each character once more, so that a one-character word is one look-up and not a merge of all its pairs.
    return f"{text} {' '.join(sorted(characters))}"


def words_of(text: str, variants: Variants) -> list[str]:
    """The words and CJK runs of a short text."""
    return WORD.findall(fold(text, variants))


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare)


def title_key(title: str, variants: Variants) -> str:
    """What a title has in common with every way of typing it."""
    return without_accents(_SPACE_BY_CJK.sub("", " ".join(words_of(title, variants))).lower())


def short_title_key(title: str, variants: Variants) -> str | None:
    """The key of "Expenses" for "Expenses | Finance Office"; None for a title that has no such tail."""
    short, *tail = _TITLE_SEPARATOR.split(title, maxsplit=1)
    return title_key(short, variants) if tail else None


def _substitute(wide: re.Pattern[str], replacement: Callable[[re.Match[str]], str], text: str) -> str:
    """Many a page has CJK in a few lines only, and the others need no scan."""
    return "\n".join(line if line.isascii() else wide.sub(replacement, line) for line in text.split("\n"))
