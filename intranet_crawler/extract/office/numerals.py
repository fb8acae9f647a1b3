"""The numbers of paragraphs, in the formats that Word has for them (ECMA-376, 17.18.59)."""

from collections.abc import Callable
from functools import partial
from string import ascii_lowercase, ascii_uppercase

_LARGEST = 9999  # above this, digits
_ROMAN = {1000: "M", 900: "CM", 500: "D", 400: "CD", 100: "C", 90: "XC", 50: "L", 40: "XL"}
_ROMAN |= {10: "X", 9: "IX", 5: "V", 4: "IV", 1: "I"}
_CYRILLIC = "абвгдежзиклмнопрстуфхцчшщыэюя"
_CIRCLED = "".join(map(chr, range(ord("①"), ord("⑳") + 1)))
_CARDINALS = (
    "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen Seventeen"
    " Eighteen Nineteen Twenty"
)
_ORDINALS = (
    "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth Thirteenth Fourteenth"
    " Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth Twentieth"
)


def numeral(number: int, form: str) -> str:
    """In digits, if the format is not known."""
    if form == "none":
        return ""
    return _FORMS[form](number) if form in _FORMS and 0 < number <= _LARGEST else str(number)


def form_starting_with(first: str) -> str:
    """The usual format in which 1 is written so."""
    return next((form for form in _FORMS if numeral(1, form) == first), "decimal")


def _roman(number: int) -> str:
    pieces = []
    for value, letters in _ROMAN.items():
        times, number = divmod(number, value)
        pieces.append(letters * times)
    return "".join(pieces)


def _letter(alphabet: str, number: int) -> str:
    """After z come aa and bb."""
    rounds, place = divmod(number - 1, len(alphabet))
    return alphabet[place] * (rounds + 1)


def _listed(signs: str | list[str], number: int) -> str:
    return signs[number - 1] if number <= len(signs) else str(number)


def _digit_by_digit(digits: str, number: int) -> str:
    return "".join(digits[int(digit)] for digit in str(number))


def _counted(digits: str, units: str, number: int) -> str:
    """As 一百零五, and as 十二 rather than 一十二."""
    written = ""
    for digit, unit in zip(f"{number:04}", [*reversed(units), ""], strict=True):
        if digit != "0":
            written += digits[int(digit)] + unit
        elif not written.endswith(digits[0]):
            written += digits[0]
    return written.strip(digits[0]).replace("一十", "十", number < 20)


def _ordinal(number: int) -> str:
    is_teen = number % 100 in (11, 12, 13)
    return f"{number}{'th' if is_teen else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


_chinese = partial(_counted, "零一二三四五六七八九", "十百千")
_chinese_digits = partial(_digit_by_digit, "〇一二三四五六七八九")

_FORMS: dict[str, Callable[[int], str]] = {
    "decimalZero": "{:02}".format,
    "upperRoman": _roman,
    "lowerRoman": lambda number: _roman(number).lower(),
    "upperLetter": partial(_letter, ascii_uppercase),
    "lowerLetter": partial(_letter, ascii_lowercase),
    "russianLower": partial(_letter, _CYRILLIC),
    "russianUpper": partial(_letter, _CYRILLIC.upper()),
    "ordinal": _ordinal,
    "cardinalText": partial(_listed, _CARDINALS.split()),
    "ordinalText": partial(_listed, _ORDINALS.split()),
    "chineseCounting": _chinese,
    "chineseCountingThousand": _chinese,
    "japaneseCounting": _chinese,
    "taiwaneseCounting": _chinese,
    "taiwaneseCountingThousand": _chinese,
    "ideographDigital": _chinese_digits,
    "japaneseDigitalTenThousand": _chinese_digits,
    "taiwaneseDigital": _chinese_digits,
    "chineseLegalSimplified": partial(_counted, "零壹贰叁肆伍陆柒捌玖", "拾佰仟"),
    "ideographLegalTraditional": partial(_counted, "零壹貳參肆伍陸柒捌玖", "拾佰仟"),
    "ideographTraditional": partial(_listed, "甲乙丙丁戊己庚辛壬癸"),
    "ideographZodiac": partial(_listed, "子丑寅卯辰巳午未申酉戌亥"),
    "decimalEnclosedCircle": partial(_listed, _CIRCLED),
    "decimalEnclosedCircleChinese": partial(_listed, _CIRCLED),
    "aiueoFullWidth": partial(_listed, "アイウエオカキクケコサシスセソタチツテトナニヌネノ"),
    "irohaFullWidth": partial(_listed, "イロハニホヘトチリヌルヲワカヨタレソツネナラム"),
    "ganada": partial(_listed, "가나다라마바사아자차카타파하"),
}
