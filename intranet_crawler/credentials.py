"""Keeping passwords out of what is stored or shown."""

import re
from functools import lru_cache

_SECRET_WORD = r"pass(?:word|wd|phrase|code)?|pwd?|secret|token|api[-_]?key|auth(?:orization)?|credentials?|cookies?"
_SECRET_NAME = re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{_SECRET_WORD})(?![a-z])|(?i:passw(?:or)?d)")
_LOGIN_IN_URL = re.compile(r"(?<=://)[^\s/]*:\S*@")
_PASSWORD_VALUE = re.compile(r"""(?i)(password(?:=|["']\s*:\s*["']))[^\s"'&]+""")


@lru_cache(maxsize=256)
def is_credential(header: str) -> bool:
    return bool(_SECRET_NAME.search(header))


def may_hold_a_secret(text: str) -> bool:
    """Whether a form, a piece of JSON or the like has a field that is named as a secret, or a URL with a password."""
    return bool(_SECRET_NAME.search(text) or _LOGIN_IN_URL.search(text))


def without_passwords(message: str) -> str:
    return _PASSWORD_VALUE.sub(r"\1***", _LOGIN_IN_URL.sub("***@", message))
