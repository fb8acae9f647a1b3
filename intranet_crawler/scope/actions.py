"""Links that do something, told apart from articles about doing it."""

import re
from urllib.parse import parse_qsl, unquote

_LEAVING = r"(?:log|sign)[-_]?(?:out|off)"
_WIKI_LOGOUT = "special:userlogout"
_VERBS = frozenset(
    "delete del remove destroy erase purge drop truncate wipe reboot restart shutdown poweroff halt reset"  # noqa: SIM905
    " unsubscribe revoke revert rollback approve reject cancel disable deactivate kill".split()
)
_ACTION_KEYS = frozenset(["action", "act", "do", "op", "cmd", "command", "task", "method", "mode", "func", "operation"])
_SCRIPTS = frozenset(["cgi", "php", "asp", "aspx", "ashx", "jsp", "do", "action", "pl", "cfm"])
_READING_FOLDER = re.compile(
    r"/(?:docs?|documentation|help|manuals?|wiki|kb|faq|guides?|how-?tos?|articles?|blog|news|tags?|topics?"
    r"|ref|reference|tutorials?|man|commands|glossary)/",
    re.I,
)
_ENDS_IN_LEAVING = re.compile(rf"(?:special:user|user|do|wp-|[a-z]+_)?{_LEAVING}", re.I)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
# Most URLs hold none of the words, and this one search lets them through.
_SUSPECT = re.compile("|".join([_LEAVING, *sorted(_VERBS)]))


def action_in(path: str) -> str | None:
    """The part of a path or query that would make the server act, or None."""
    if not _SUSPECT.search(unquote(path).lower()):
        return None
    path, _, query = path.partition("?")
    return _action_in_query(query) or _action_in_path(unquote(path), has_query=bool(query))


def _action_in_query(query: str) -> str | None:
    for key, value in parse_qsl(query, keep_blank_values=True):
        if (key.lower() in _ACTION_KEYS and _is_command(value)) or value.lower() == _WIKI_LOGOUT:
            return f"{key}={value}"
        if (key.lower() in _VERBS or _ENDS_IN_LEAVING.fullmatch(key)) and value.lower() not in ("0", "false", "no"):
            return key
    return None


def _action_in_path(path: str, *, has_query: bool) -> str | None:
    segments = [segment.partition(";")[0] for segment in path.strip("/").split("/")]
    has_id = len(segments) > 1 and segments[-1].isdigit()
    name = segments[-2] if has_id else segments[-1]
    stem, _, extension = name.lower().partition(".")
    is_script = extension in _SCRIPTS
    if stem == _WIKI_LOGOUT:
        return name
    if _READING_FOLDER.search(path) and not (is_script and has_query):
        return None
    if _ENDS_IN_LEAVING.fullmatch(stem) and (is_script or extension in ("", "htm", "html")):
        return name
    if extension and not is_script:
        return None
    # "deleteUser.do?id=3" acts on something; "delete-your-account.php" is more likely prose.
    acts = _is_command(name.partition(".")[0]) if has_query or has_id or extension == "cgi" else stem in _VERBS
    return name if acts else None


def _is_command(text: str) -> bool:
    words = [word.lower() for word in _WORD.findall(text)]
    if _ENDS_IN_LEAVING.fullmatch(text):
        return True
    return 0 < len(words) <= 2 and not _VERBS.isdisjoint(words)
