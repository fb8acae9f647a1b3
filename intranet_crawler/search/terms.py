"""Text as the index wants it. The analyzer parts words, stems them and drops accents; this module does the rest.

Chinese, Japanese and Korean do not part words with spaces, so a run of their characters is indexed as each character
and each pair in turn: 差旅费 is `差 差旅 旅 旅费 费`. Any piece of a run is then a phrase.

A change here needs a new VERSION for each engine.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import filterfalse, groupby
from operator import add

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from intranet_crawler.search.variants import Variants
from intranet_crawler.text.wording import TITLE_SEPARATOR

Words = tuple[str, ...]  # in a row, as `words_of` gives them

# Letters only: iteration marks, kana, Han and Hangul syllables.
_UNSPACED = "\u3005-\u3007\u3041-\u3096\u309d\u309e\u30a1-\u30fa\u30fc-\u30fe\u3400-\u4dbf\u4e00-\u9fff"
_UNSPACED += "\U00020000-\U000323af"
CJK = f"{_UNSPACED}\uac00-\ud7a3"
CJK_RUN = re.compile(f"[{CJK}]+")
# From the combining accents to the last of the alphabets that have such marks.
_MARKED_SCRIPTS = [chr(code) for code in range(0x300, 0x1E00)]
# Accents and vowel signs are part of their word.
_MARKS = "".join(each for each in _MARKED_SCRIPTS if unicodedata.category(each) in ("Mn", "Mc"))
LETTER = f"(?:[^\\W_{CJK}]|[{_MARKS}])"
WORD = re.compile(f"{CJK_RUN.pattern}|{LETTER}+")

STAR = "*"  # at the end of a query's word, it stands for the rest


def _as_people_type(character: str) -> str:
    """Less its accents, or its vowel points in Arabic and Hebrew. The vowel signs of Indian scripts are not these."""
    if character.isdecimal():
        return str(int(character))
    bare = "".join(each for each in unicodedata.normalize("NFD", character) if not unicodedata.combining(each))
    return unicodedata.normalize("NFC", bare)


# What the analyzer would tell apart, or end a word at. It drops the accents of Latin letters itself.
PLAIN_SPELLINGS = {each: plain for each in _MARKED_SCRIPTS if (plain := _as_people_type(each)) != each}
PLAIN_SPELLINGS |= {"ß": "ss", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i"}
PLAIN_SPELLINGS |= {"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ς": "σ", "\u06cc": "\u064a", "\u06a9": "\u0643"}
# The soft hyphen, the Arabic tatweel, joiners, marks of direction and variation selectors.
PLAIN_SPELLINGS |= dict.fromkeys("\xad\u034f\u061c\u0640\u180e\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff", "")
# Names that would be a mere "c" without their signs. Two rare letters stand in for those, since signs are not indexed.
SIGNS = {"\u01c2": "++", "\u01c1": "#"}

# Some PDF writers put these radicals for the characters that they look like. NFKC knows only the Kangxi ones.
RADICALS = str.maketrans(
    "⺁⺇⺊⺌⺍⺎⺐⺒⺓⺝⺞⺠⺧⺩⺫⺬⺮⺶⺽⻁⻂⻃⻄⻅⻆⻉⻊⻋⻑⻓⻔⻗⻘⾭⻙⻚⻛⻜⻝⻡⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲",
    "厂几卜小小兀尢巳幺月歺民牛王目示竹羊臼虎衣西西见角贝足车長长门雨青青韦页风飞食首马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀",
)
# What may stand inside a Chinese or Japanese word: padding, and a line end. Tabs part the cells of a table.
_PADDING = " \xa0\u2002\u2003\u3000"
_GAP = f"[{_PADDING}]*+\n?[{_PADDING}]*+"
# What may stand inside "Wi-Fi" and "O'Brien".
JOINERS = "-\u2010\u2011'’"

_GAP_IN_WORD = re.compile(
    f"[{_PADDING}\n](?<=[{_UNSPACED}].)(?:(?<=\n)[{_PADDING}]*+|{_GAP})(?=[{_UNSPACED}])", re.DOTALL
)
_ALPHABETS = "[0-9A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u052f]"  # Latin, Greek and Cyrillic
_AFTER_HYPHEN = re.compile(f"-(?<={_ALPHABETS}-)({_ALPHABETS}+)")
POSSESSIVE = re.compile(f"(?<={LETTER})['’]s\\b", re.IGNORECASE)
_NOT_PLAIN = re.compile(f"[{''.join(PLAIN_SPELLINGS)}]")
_ASCII = bytes(range(128))
_ASCII_SIGNS = bytes(code for code in _ASCII if not chr(code).isalnum() and chr(code) not in JOINERS)
_SIGNS_AS_SPACES = bytes.maketrans(_ASCII_SIGNS, b" " * len(_ASCII_SIGNS))
_CASED = [chr(code) for code in range(0x530)]  # Latin, Greek and Cyrillic
_UPPER = "".join(filter(str.isupper, _CASED))
_LOWER = "".join(filter(str.islower, _CASED))
_NAME_PART = re.compile(f"[{_UPPER}]+s?(?![{_LOWER}])|[{_UPPER}]?[{_LOWER}]+|[0-9]+")
_NAME = re.compile(f"{_ALPHABETS}+")
_MOST_NAME_PARTS = 8  # more are a hash
_RADICAL = re.compile("[\u2e80-\u2fdf]")
# Jamo, CJK, ligatures and full-width forms: all that NFKC is applied to.
_WIDE_RUN = re.compile("[\u1100-\u11ff\u2e80-\ud7ff\uf900-\uffef\U00020000-\U000323af]+")
_SPACE_BY_CJK = re.compile(f" (?=[{CJK}])|(?<=[{CJK}]) ")
_LONGEST_TERM = 256  # bytes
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
    """One spelling for the forms that the analyzer would tell apart."""
    if has_wide_characters(text):
        text = _beyond_ascii(text, lambda lines: _fold_wide(lines, variants))
    return _respell(text)


def _fold_wide(text: str, variants: Variants) -> str:
    text = _RADICAL.sub(lambda radical: radical[0].translate(RADICALS), text)
    text = _WIDE_RUN.sub(lambda run: unicodedata.normalize("NFKC", run[0]).translate(variants), text)
    return _GAP_IN_WORD.sub("", text)


def _respell(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        # Most texts have few characters beyond ASCII, and this finds them many times faster than a search.
        beyond_ascii = text.encode(errors="ignore").translate(None, _ASCII).decode()
        for character in set(_NOT_PLAIN.findall(beyond_ascii)):
            text = text.replace(character, PLAIN_SPELLINGS[character])
    for stand_in, sign in SIGNS.items():
        if sign[0] in text:
            text = text.replace(f"C{sign}", f"C {stand_in} ").replace(f"c{sign}", f"c {stand_in} ")
    return text


def pairs_of(run: str) -> list[str]:
    return list(map(add, run, run[1:]))


def index_terms(text: str, variants: Variants) -> str:
    if has_wide_characters(text):
        text = _beyond_ascii(text, lambda lines: CJK_RUN.sub(_spelt_out, _fold_wide(lines, variants)))
    return _respell(text)


def distinct_and_hidden_words(texts: Iterable[str]) -> tuple[str, list[str]]:
    """Of texts from `index_terms`, less their CJK. Joiners and signs beyond ASCII still cling to the distinct words.

    The hidden ones are those that the analyzer does not see: "WiFi" in "Wi-Fi", and "A 305" in "A305".
    """
    # Bytes are quicker to split and to hash, and their methods sort the words without a line of Python for each.
    text = b" ".join([each.encode(errors="replace") for each in texts])
    words = list(dict.fromkeys(text.replace(b"-\n", b"-").translate(_SIGNS_AS_SPACES).split()))
    alphabetic = list(filter(bytes.isalpha, words))
    with_inner_capitals = list(filterfalse(bytes.istitle, filterfalse(bytes.islower, alphabetic)))
    not_alphabetic = list(filterfalse(bytes.isalpha, words))
    mixed = b" ".join(not_alphabetic).decode()
    if has_wide_characters(mixed):
        mixed = CJK_RUN.sub("", mixed)
    joined = " ".join(map("".join, joined_words(mixed)))
    names = dict.fromkeys([*map(bytes.decode, with_inner_capitals), *_NAME.findall(mixed)])
    parted = map(" ".join, filter(None, map(name_parts, names)))
    distinct = b" ".join(alphabetic).decode() + " " + mixed
    return distinct, list(filter(None, [joined, *parted]))


@lru_cache(maxsize=50_000)
def name_parts(word: str) -> list[str]:
    """Where capitals or digits part a word. Empty if it has only one part."""
    parts = _NAME_PART.findall(word)
    return parts if 1 < len(parts) <= _MOST_NAME_PARTS and "".join(parts) == word else []


def joined_words(text: str) -> list[tuple[str, str]]:
    """What stands before and after each hyphen or apostrophe inside a word, also at a line end."""
    for joiner in JOINERS[1:]:
        text = text.replace(joiner, "-")
    if "-" not in text:
        return []
    # A search that starts with the hyphen is many times faster than one that tries every word, so read both ways.
    text = text.replace("-\n", "-")
    tails = _AFTER_HYPHEN.findall(text)
    heads = " ".join(_AFTER_HYPHEN.findall(text[::-1]))[::-1].split()
    return [(head, tail) for head, tail in zip(heads, tails, strict=True) if tail != "s"]


def _spelt_out(run: re.Match[str]) -> str:
    characters = run[0]
    terms = [""] * (2 * len(characters) + 1)  # the empty ones at its ends part it from its neighbours
    terms[1::2] = characters
    terms[2:-1:2] = pairs_of(characters)
    return " ".join(terms)


@cache
def analyzer(*, stems: bool = True) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(_LONGEST_TERM))
    builder = builder.filter(Filter.ascii_fold()).filter(Filter.lowercase())
    return (builder.filter(Filter.stemmer("english")) if stems else builder).build()


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    terms = analyzer().analyze(word)
    return terms[0] if len(terms) == 1 else word


def phrase_terms(words: Iterable[str], *, stems: bool = True) -> list[tuple[int, str]]:
    """The terms that find these words in a row, each with its position."""
    terms: list[tuple[int, str]] = []
    position = 0
    for word in words:
        if not CJK_RUN.match(word):
            parts = analyzer(stems=stems).analyze(unicodedata.normalize("NFC", word))
            terms += enumerate(parts, position)
            position += max(len(parts), 1)
            continue
        # The pairs are enough, and far rarer than the characters between them.
        terms += [(position + 2 * n + 1, pair) for n, pair in enumerate(pairs_of(word))] or [(position, word)]
        position += 2 * len(word) - 1
    return terms


def prefix_term(start: str) -> str | None:
    """As the fields that are not stemmed have it. None unless it is a part of one word."""
    terms = analyzer(stems=False).analyze(start)
    return terms[0] if len(terms) == 1 and terms[0].isalnum() else None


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
    short, *tail = TITLE_SEPARATOR.split(title, maxsplit=1)
    return title_key(short, variants) if tail else None


def _beyond_ascii(text: str, change: Callable[[str], str]) -> str:
    """Many a page has CJK in a few lines only, and the others need no scan."""
    stretches = ((is_ascii, "\n".join(lines)) for is_ascii, lines in groupby(text.split("\n"), str.isascii))
    return "\n".join(lines if is_ascii else change(lines) for is_ascii, lines in stretches)
