"""The figures in a text: dates, clocks, ages, counters, prices and readings."""

import re

DAY_OR_MONTH = (
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?"
    r"|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?"
)
_NAME_OF_A_TIME = rf"\b(?:{DAY_OR_MONTH}|[ap]m)\b|(?:星期|周)[一二三四五六日天]|[上下]午"
_AGE = r"(?:\b(?:about|over|almost|less than) )?\b(?:an?|\d+) (?:second|minute|hour|day|week|month|year)s?\b"
_AGO = re.compile(rf"{_AGE} ago\b|\d+ ?个?(?:秒|分钟|小时|天|周|月|年)\s?之?前", re.I)
_SECONDS = r" ?(?:m?s|secs?|seconds?|毫?秒)\b"
_FIGURE = rf"{_AGE}|\b[0-9a-f]{{6,}}+(?<![a-f]{{6}})\b|\d+(?:st|nd|rd|th|{_SECONDS})?|{_NAME_OF_A_TIME}"
_FIGURES = re.compile(rf"(?:{_FIGURE})(?:[ ,.:/-]*+(?:{_FIGURE}))*", re.I)
_CLOCK = re.compile(rf"\d:\d\d|\d{_SECONDS}", re.I)
_STAMP = re.compile(r"\d:\d\d:\d\d")
_DATE = re.compile(rf"{_NAME_OF_A_TIME}|\d+[-/.]\d\d?[-/.]\d|\b(?:19|2\d)\d\d\b|\d\d?:\d\d", re.I)
MONEY = re.compile(r"[$£€¥￥元]|\b(?:USD|EUR|GBP|CNY|RMB|(?i:price|fee|cost))\b|[价價费費]")
_AMOUNT = r"(?<![\d.,])\d[\d.,]*+"
_PRICE = re.compile(rf"(?:{MONEY.pattern})\D{{0,3}}{_AMOUNT}(?: ?(?:{MONEY.pattern}))?|{_AMOUNT} ?(?:{MONEY.pattern})")
_COUNTED = r"\b(?:views|hits|reads)\b|[浏瀏][览覽]|[点點][击擊]|[阅閱][读讀]"
_COUNTER = re.compile(
    rf"(?:{_COUNTED}|[访訪][问問](?=[次量]))(?:次?[数數]|量)? ?[:：(（] ?\d[\d,]*+"
    rf"|(?<![\d,])\d[\d,]*+(?: |次)(?:{_COUNTED})|\bviewed [\d,]+ times",
    re.I,
)
_COLUMN_OF_COUNTS = re.compile(rf"^(?:\w+ ?/ ?)?(?:{_COUNTED}|查看)(?:次?[数數]|量)?$", re.I | re.M)
READING = re.compile(r"\d+[.,]\d+|\d{3,}|[3-9]\d")  # hardly a day of the month
_CHINESE_DATE = re.compile(r"\d+ ?[年月日号周]")


def masked(text: str) -> str:
    """With each run of numbers, dates and ages as one `#`, so that a clock reads the same at any time."""
    return _FIGURES.sub("#", text)


def has_words(text: str) -> bool:
    return any(map(str.isalpha, masked(text)))


def without_ages(text: str) -> str:
    """`3 days ago` says the same as `2 days ago` did yesterday."""
    return _AGO.sub("#", text)


def has_a_column_of_counters(text: str) -> bool:
    """As a forum's list of threads does. Each cell is a line, so its figures cannot be told from prices beside them."""
    return bool(_COLUMN_OF_COUNTS.search(text)) and not MONEY.search(text)


def without_moving_figures(text: str) -> str:
    """Less its ages, its labelled counts of visits, and its times to the second, which only a machine gives."""
    text = _FIGURES.sub(lambda run: "#" if _STAMP.search(run[0]) else run[0], without_ages(text))
    return _COUNTER.sub("#", text)


def without_clocks(text: str) -> str:
    """Less its ages, its timings, and its times of day with their dates."""
    return _FIGURES.sub(lambda run: "" if _CLOCK.search(run[0]) else run[0], without_ages(text))


def without_dates(text: str) -> str:
    return _FIGURES.sub(lambda run: "" if _DATE.search(run[0]) else run[0], _CHINESE_DATE.sub("", text))


def prices_in(text: str) -> list[str]:
    return _PRICE.findall(without_clocks(text))
