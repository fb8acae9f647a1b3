"""Plain URLs in the scripts that old pages navigate with. Nothing is run: a computed URL is not found."""

import re

_STRING = r"""(?P<quote>["'])(?P<url>(?:(?!(?P=quote))[^\n]){1,2000})(?P=quote)(?!\s*\+)"""
_NAVIGATION = re.compile(
    r"(?:location(?:\.href)?\s*=|(?:location\.(?:assign|replace)|\bopen|navigate|showModalDialog)\s*\()\s*" + _STRING
)
_ARGUMENT = re.compile(r"[(,]\s*" + _STRING)
_PAGE_NAME = re.compile(
    r"[^\s<>?#]*[^\s<>?#/]\.(?:[sx]?html?|aspx?|php|jspx?|cfm|cgi|pl|do|action|nsf|pdf|docx?|xlsx?|pptx?|txt)(?:[?#].*)?",
    re.I,
)
_ADDRESS = re.compile(r"(?:(?:https?|ftp)://|\.{0,2}/)[^\s<>]*", re.I)


def navigation_targets(script: str) -> list[str]:
    """Where a script sends the browser in so many words, as in `location.href = 'a.htm'`."""
    if "location" not in script and "open" not in script and "navigate" not in script and "Dialog" not in script:
        return []
    found = (match["url"].replace("\\/", "/") for match in _NAVIGATION.finditer(script))
    return [url for url in found if url.upper() not in ("GET", "POST", "HEAD", "PUT", "DELETE", "TEXT/HTML")]


def handler_targets(script: str) -> list[str]:
    """As `navigation_targets`, and also the pages passed to a site's own function, as in `popUp('a.htm')`."""
    arguments = (match["url"] for match in _ARGUMENT.finditer(script))
    return navigation_targets(script) or [url for url in arguments if _PAGE_NAME.fullmatch(url)]


def is_jump_target(value: str, *, menu_navigates: bool) -> bool:
    """Whether the value of an <option> is an address, and not data for a form."""
    if _PAGE_NAME.fullmatch(value):
        return True
    return menu_navigates and bool(_ADDRESS.fullmatch(value) or value.endswith("/") or value.startswith("?"))
