"""The ways to write one number: with its digits in groups, or in Chinese."""

import re
from collections.abc import Iterator

from intranet_crawler.search.terms import Words

_HAN_DIGITS = "零一二三四五六七八九"
_DIGIT_VALUES = {digit: value for value, digit in enumerate(_HAN_DIGITS)} | {"〇": 0, "两": 2}
_UNITS = {"万": 10_000, "千": 1000, "百": 100, "十": 10}
MYRIAD = "万"
HAN_NUMERAL = re.compile(f"[{''.join(_DIGIT_VALUES)}十][{''.join([*_DIGIT_VALUES, *_UNITS])}]*")

_MOST_HAN_DIGITS = 8
# A shorter number is an amount, and 1250 must not find 12.50. A longer one has too many groupings to try.
_TELEPHONE_DIGITS = range(7, 14)
_COUNTRY_CODE_DIGITS = (2, 3)  # the countries with 1 and 7 have no such prefix


def groupings(digits: str) -> list[Words]:
    """In one piece, in thousands, and as a telephone's or an account's number may be printed."""
    ends = range(len(digits), 0, -3)
    thousands = tuple(digits[max(end - 3, 0) : end] for end in reversed(ends))
    forms = [(digits,), thousands]
    if len(digits) in _TELEPHONE_DIGITS:
        forms += _in_groups(digits)
        forms += ((digits[0], *groups) for groups in _in_groups(digits[1:]))
    elif len(digits) > _TELEPHONE_DIGITS[-1]:
        forms.append(tuple(digits[start : start + 4] for start in range(0, len(digits), 4)))
    return list(dict.fromkeys(forms))


def international_groupings(groups: Words) -> Iterator[Words]:
    """For a telephone's number after a plus: with and without the trunk prefix, as in +44 (0)20 7946 0321."""
    digits = "".join(groups[:1] + groups[2:] if groups[1:2] == ("0",) else groups)
    if len(digits) not in _TELEPHONE_DIGITS:
        return
    yield from groupings(digits)
    for length in _COUNTRY_CODE_DIGITS:
        yield from ((digits[:length], "0", *rest) for rest in _in_groups(digits[length:]))
        # In France and the Netherlands, one digit comes next.
        yield from ((digits[:length], "0", digits[length], *rest) for rest in _in_groups(digits[length + 1 :]))


def in_myriads(digits: str) -> Words | None:
    """1.5万 for 15000, if two decimals are enough."""
    whole, decimals = digits[:-4], digits[-4:].rstrip("0")
    if not whole or whole.startswith("0") or len(decimals) > 2:
        return None
    return (whole, decimals, MYRIAD) if decimals else (whole, MYRIAD)


def from_myriads(whole: str, decimals: str = "") -> str:
    return (whole + decimals.ljust(4, "0")).lstrip("0") or "0"


def _in_groups(digits: str) -> Iterator[Words]:
    """Of two digits or more."""
    yield (digits,)
    for length in range(2, len(digits) - 1):
        for rest in _in_groups(digits[length:]):
            yield digits[:length], *rest


def in_han(digits: str) -> list[str]:
    """As a quantity, and digit by digit, as a year or a room is read."""
    if len(digits) > _MOST_HAN_DIGITS:
        return []
    quantity = re.sub("^一十", "十", _quantity(int(digits)))
    one_by_one = "".join(_HAN_DIGITS[int(digit)] for digit in digits)
    forms = [quantity, re.sub("^二(?![十])", "两", quantity)]
    if len(digits) > 2:
        forms += [one_by_one, one_by_one.replace("零", "〇")]
    return list(dict.fromkeys(forms))


def _quantity(number: int) -> str:
    for name, unit in _UNITS.items():
        count, rest = divmod(number, unit)
        if not count:
            continue
        if not rest:
            return _quantity(count) + name
        gap = "零" if rest < unit // 10 else ""
        return _quantity(count) + name + gap + _quantity(rest)
    return _HAN_DIGITS[number]


def in_digits(numeral: str) -> str:
    """Of a match of HAN_NUMERAL."""
    if _UNITS.keys().isdisjoint(numeral):
        return "".join(str(_DIGIT_VALUES[digit]) for digit in numeral)
    total = digit = 0
    for character in numeral:
        if character in _DIGIT_VALUES:
            digit = _DIGIT_VALUES[character]
        elif character == "万":
            total, digit = (total + digit) * _UNITS[character], 0
        else:
            total, digit = total + (digit or 1) * _UNITS[character], 0
    return str(total + digit)
