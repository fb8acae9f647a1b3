"""Charset labels, as browsers understand them (the WHATWG Encoding Standard), and the codecs behind them."""

import codecs
import re
from functools import lru_cache

# Pages name a small charset and use its larger successor, so each label means the superset.
_FAMILIES = {
    "utf-8": "utf-8 utf-8-sig unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8",
    "utf-16le": "utf-16 utf-16-le unicode ucs-2 csunicode unicodefeff iso-10646-ucs-2",
    "utf-16be": "utf-16-be unicodefffe",
    "windows-1252": "ascii iso8859-1 cp1252 x-user-defined",
    "windows-1254": "iso8859-9 cp1254",
    "windows-874": "iso8859-11 tis-620 cp874 dos-874 windows-874",
    "gbk": "gbk gb2312 gb_2312 gb_2312-80 gb-2312 csgb2312",
    "gb18030": "gb18030",
    "big5": "big5 big5hkscs cp950 cn-big5 big-5",
    "shift_jis": "shift_jis cp932 windows-31j",
    "euc-jp": "euc_jp cseucpkdfmtjapanese",
    "iso-2022-jp": "iso2022_jp",
    "euc-kr": "euc_kr cp949 windows-949 ks_c_5601-1989 ksc_5601 cseuckr csksc56011987",
    "koi8-r": "koi8-r koi koi8",
    "koi8-u": "koi8-u koi8-ru",
    "ibm866": "cp866",
    "macintosh": "mac-roman mac csmacintosh",
    "x-mac-cyrillic": "mac-cyrillic mac-ukrainian",
    "iso-8859-8": "iso8859-8 iso-8859-8-i logical visual",
    **{f"iso-8859-{part}": f"iso8859-{part}" for part in (2, 3, 4, 5, 6, 7, 10, 13, 14, 15, 16)},
    **{f"windows-{page}": f"cp{page}" for page in (1250, 1251, 1253, 1255, 1256, 1257, 1258)},
}
_CHARSETS = {label: charset for charset, labels in _FAMILIES.items() for label in labels.split()}
_CODECS = {
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "euc-jp": "euc_jis_2004",
    "iso-2022-jp": "iso2022_jp_ext",
    "euc-kr": "cp949",
    "windows-874": "cp874",
    "x-mac-cyrillic": "mac-cyrillic",
}
_LABEL = re.compile(r"[\w.:-]{2,40}", re.ASCII)
_PARAMETER = re.compile(r"""charset\s*=\s*["']?\s*([\w.:-]+)""", re.I)

MULTIBYTE = frozenset({"gbk", "gb18030", "big5", "shift_jis", "euc-jp", "euc-kr"})


@lru_cache(maxsize=256)
def charset_named(label: str) -> str | None:
    """The standard name for a label, or None if no browser would decode a page with it."""
    label = label.strip().lower()
    if not _LABEL.fullmatch(label):
        return None
    label = label.removeprefix("x-") if label not in _CHARSETS else label
    try:
        return _CHARSETS.get(label) or _CHARSETS.get(codecs.lookup(label).name)
    except LookupError:
        return None


@lru_cache(maxsize=256)
def charset_of(content_type: str) -> str | None:
    match = _PARAMETER.search(content_type)
    return charset_named(match[1]) if match else None


def codec_of(charset: str) -> str:
    return _CODECS.get(charset, charset)


def decode_as(data: bytes, charset: str) -> str:
    return data.decode(codec_of(charset), "hong-kong" if charset == "big5" else "replace")


def _try_hong_kong(error: UnicodeError) -> tuple[str, int]:
    """Browsers read Big5 as Microsoft's variant plus the Hong Kong supplement. No one codec has both."""
    assert isinstance(error, UnicodeDecodeError)
    try:
        return error.object[error.start : error.start + 2].decode("big5hkscs"), error.start + 2
    except UnicodeDecodeError:
        return "\ufffd", error.end


codecs.register_error("hong-kong", _try_hong_kong)
