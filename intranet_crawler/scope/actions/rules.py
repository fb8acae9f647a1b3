"""What a URL alone says of what it would do.

A guest keeps out of what plainly acts. Under a login the test is turned round: wherever a URL names an action, that
action must be known to read.
"""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote

from intranet_crawler.scope import urls
from intranet_crawler.scope.actions import names, tokens, words
from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.states import Refusal

_ACTION_KEY = re.compile(r"\w*(?:action|cmd|command|operation)|act|do|op|task|method|mode|func|function|verb")
_ROUTE_KEYS = frozenset(["r", "rt", "route", "q"])
_FREE_TEXT_KEY = re.compile(r"[qs]|.*(?:search|query|keyword|title|id|name|tag|label|term|page|sort|order|by|file)s?")
_AREA_KEYS = frozenset(["controller", "module", "area", "page", "section", "app", "c", "m"])
_NOUN_KEYS = frozenset(["block", "run", "set", "flag", "import", "sync"])  # as often the name of a thing
_LEAVING = re.compile(r"(?:user|do|wp-|[a-z]+_)?(?:log|sign)[-_]?(?:out|off)", re.I)
_DELETING = re.compile(r"[_+@!]+(?:delete|destroy|remove|purge)")  # a wiki's command, before the name of its page
_NO = frozenset(["0", "false", "no"])

_SCRIPTS = frozenset(["cgi", "php", "asp", "aspx", "ashx", "asmx", "jsp", "jspa", "do", "action", "pl", "cfm", "json"])
_PAGES = frozenset(["htm", "html", "shtml", "xhtml"])
_EXTENSION = re.compile(r"\.([a-z][a-z0-9]{0,5})(?:;[^/]*)?$", re.I)
_ID = re.compile(r"\d+|[0-9a-f]{8}-[0-9a-f-]{27}|[A-Z]+-\d+")
_DATE_FOLDERS = re.compile(r"/(?:19|20)\d\d(?:/[01]?\d){1}(?:/[0-3]?\d)?(?=/)")
# What lies below one of these is named by its subject, whatever words that has.
_READING_FOLDER = re.compile(
    r"docs?|documentation|help|manuals?|wiki|kb|faq|guides?|how-?tos?|articles?|blog|news|tags?|topics?|category"
    r"|ref|reference|tutorials?|man|commands|glossary|display|src|blob|tree|raw",
    re.I,
)
_EDITED_FOLDER = re.compile(r"wiki|articles?|news|topics?|kb|faq", re.I)
_AREAS = frozenset(
    "admin administration administrator sysadmin manage settings preferences prefs configure config controlpanel"  # noqa: SIM905
    " ucp mcp acp usercp modcp admincp".split()
)
_HELPER_AREAS = frozenset(["helper", "helpers", "ajax", "rpc", "xmlrpc", "cron", "layouts"])
_OWN_PAGES = re.compile(r"/(?:my|user|users|me)/(?:account|password|profile|options|api_?key)\b|/account/", re.I)
_OWNERS = frozenset(["wp", "user", "my", "site", "account", "personal", "project", "system", "ajax", "panel"])
_READING_BODY = re.compile(rb"\b(?:query|search|page_?size|limit|offset)\b", re.I)
_NAMED_IN_BODY = re.compile(rb"""\b(?:action|method|cmd|op)["']?\s*[=:]\s*["']?([\w.-]+)""", re.I)


def refuse_as_guest(path: str, unvouched: str | None = None) -> Refusal | None:
    """Where an application's rule vouches for a URL, only the `unvouched` rest of it is judged by its words."""
    if any(tokens.forgery_tokens(path.partition("?")[2])):
        return Hazard.TOKEN.refusal()
    folders, _, query = (unvouched or path).partition("?")
    evidence = _action_in_query(query) or _action_in_path(folders, has_query=bool(query))
    return Hazard.VERB.refusal(evidence) if evidence else None


def refuse_under_login(path: str, start: str = "/", unvouched: str | None = None) -> Refusal | None:
    """`start` is the folder that the user asked for, which counts as no area whatever it is called."""
    if refusal := refuse_secret(path) or refuse_as_guest(path, unvouched):
        return refusal
    folders, _, query = (unvouched or path).partition("?")
    parameters = _parameters(query)
    refusals: list[Refusal | None] = []
    for route in (folders, *_routes(parameters)):
        refusals += _route_refusals(route, has_query=bool(query), start=start)
    refusals += (_refuse_parameter(key, value) for key, value in parameters)
    return min(filter(None, refusals), key=lambda refusal: refusal.rule == Hazard.NAME_OR_VERB, default=None)


def refuse_secret(path: str, *, read_only: bool = False) -> Refusal | None:
    if tokens.HIDDEN in path or secrets_in(path, read_only=read_only):
        return (Hazard.SECRET if tokens.is_for_sharing(path) else Hazard.TOKEN).refusal()
    return None


def secrets_in(path: str, *, read_only: bool = False) -> list[str]:
    """The tokens in a URL that a logged-in user was shown. An account that can only read still has secrets."""
    folders, _, query = path.partition("?")
    if tokens.is_for_sharing(path):
        in_folders = [] if _is_document(folders) else tokens.tokens_in_folders(folders)
        return [*in_folders, *tokens.tokens_in(query, by_shape=True)]
    by_shape = not (read_only or _is_file(folders) or "download" in words.words_of(folders))
    found = list(tokens.tokens_in(query, by_shape=by_shape))
    # A hash in a path mostly names a commit or a file. Only one that follows an id or a verb is a token.
    segments = _segments(folders)
    if len(segments) > 2 and by_shape and tokens.looks_random(segments[-1]):
        has_id = any(map(_ID.fullmatch, segments[-3:-1]))
        if words.command_verb(segments[-2]) or (has_id and not _names_content(segments[-2])):
            found.append(segments[-1])
    return found


def without_secrets(url: str, *, read_only: bool = False) -> str:
    origin, path = urls.split(url)
    for secret in secrets_in(path, read_only=read_only):
        path = re.sub(rf"(?<=[/?&;=]){re.escape(secret)}(?=[/?&;=.]|$)", tokens.HIDDEN, path)
    return origin + path


def post_only_reads(path: str, body: bytes) -> bool:
    """Applications ask for their data with POST too. Its URL or its body has to say so."""
    name = _stem(_segments(path.partition("?")[0])[-1])
    named = [value.decode() for value in _NAMED_IN_BODY.findall(body)]
    if b"mutation" in body or words.command_verb(name, anywhere=True):
        return False
    if named:
        return all(map(words.is_known_to_read, named))
    asks = not {"search", "query", "list", "get", "find", "fetch", "load"}.isdisjoint(words.words_of(name))
    return asks or bool(_READING_BODY.search(body))


def is_plain_page(path: str) -> bool:
    """A file, a page with no parameters, or one that is only told which thing to show."""
    folders, _, query = path.partition("?")
    name = _stem(_segments(folders)[-1])
    return not query or (len(_parameters(query)) == 1 and _names_content(name))


def is_static(path: str) -> bool:
    """A file that a server hands out as it is."""
    folders, _, query = path.partition("?")
    return _is_file(folders) or (_extension(folders) in _PAGES and not query)


def _action_in_query(query: str) -> str | None:
    for key, value in _parameters(query):
        is_command = _ACTION_KEY.fullmatch(key.lower().lstrip("@_")) and _is_plain_verb(value, anywhere=True)
        if is_command or value.lower() == "special:userlogout":
            return f"{key}={value}"
        if value.lower() not in _NO and (key.lower() in words.DESTRUCTIVE or _LEAVING.fullmatch(key)):
            return key
    return None


def _action_in_path(folders: str, *, has_query: bool) -> str | None:
    """Its name is looked at before its place, since hardly any name is a verb."""
    segments = _segments(folders)
    ends_with_target = len(segments) > 1 and bool(segments[-1].isdigit() or _DELETING.fullmatch(segments[-2]))
    name = segments[-2] if ends_with_target else segments[-1]
    stem, extension = _stem(name), _extension(name)
    is_bare_verb = stem.isalpha() and not extension and _is_plain_verb(stem)
    if stem.lower() == "special:userlogout" or (is_bare_verb and not ends_with_target and _follows_id(folders)):
        return name

    # "deleteUser.do?id=3" acts on something; "delete-account.php" is more likely prose.
    has_object = has_query or ends_with_target or extension == "cgi"
    verb = words.command_verb(stem, anywhere=True) if has_object else stem.lower()
    destroys = verb in words.DESTRUCTIVE and extension not in _PAGES
    if not (destroys or _LEAVING.fullmatch(stem)):
        return None
    is_article = _is_below_reading_folder(segments) and not (extension in _SCRIPTS and has_query)
    return None if is_article or _is_file(name) else name


def _route_refusals(folders: str, *, has_query: bool, start: str) -> Iterator[Refusal]:
    if _is_file(folders):
        return
    segments = _segments(_DATE_FOLDERS.sub("/blog", folders))
    is_static_page = _extension(folders) in _PAGES and not has_query
    below_start = folders.removeprefix(start.rstrip("/"))
    # A manual has its admin.html, but some applications have scripts named so in their /Admin/.
    if area := _area(below_start.rpartition("/")[0] if is_static_page else below_start):
        yield Hazard.AREA.refusal(area)

    for at, segment in enumerate(segments):
        name = _stem(segment)
        is_last = at == len(segments) - 1
        follows_id = at > 0 and bool(_ID.fullmatch(segments[at - 1]))
        precedes_id = not is_last and bool(_ID.fullmatch(segments[at + 1]))
        has_object = follows_id or precedes_id or (is_last and has_query)
        is_article = is_static_page or _is_below_reading_folder(segments[: at + 1])
        # A page of a wiki has its commands below it, where a manual has only more pages.
        is_below_a_page = is_last and name.islower() and any(map(_EDITED_FOLDER.fullmatch, segments[: max(at - 1, 0)]))
        may_be_a_command = (has_object or is_below_a_page) and (name.isalpha() or has_query)
        if (is_article and not may_be_a_command) or name.startswith("~"):
            continue
        if words.command_verb(name.removeprefix("Special:"), anywhere=has_object and not _is_slug(name)):
            hazard = Hazard.VERB if has_object or has_query else names.refuse_unless_a_name(name, segments[:at])
            if hazard:
                yield hazard.refusal(segment)
        # What follows a thing's id is a part of it, its title, or something done to it.
        if follows_id and is_last and not is_static_page and not _names_content(name):
            yield Hazard.UNKNOWN_ACTION.refusal(segment)


def _refuse_parameter(key: str, value: str) -> Refusal | None:
    name, evidence = key.lower().lstrip("@_"), f"{key}={value}"
    if _ACTION_KEY.fullmatch(name.replace("-", "_").rpartition(".")[2].partition("[")[0]):
        return None if not value or words.is_known_to_read(value) else Hazard.UNKNOWN_ACTION.refusal(evidence)
    if (name in _AREA_KEYS or value.startswith("Special:")) and _is_area(value.removeprefix("Special:")):
        return Hazard.AREA.refusal(evidence)
    if name not in _NOUN_KEYS and value.lower() not in _NO and _is_command_key(key):
        return Hazard.VERB.refusal(key)
    if _FREE_TEXT_KEY.fullmatch(name) or _is_slug(value) or "/" in value or not words.command_verb(value):
        return None
    is_a_person = names.PEOPLE.fullmatch(name) and not names.refuse_unless_a_name(value, [name])
    return None if is_a_person else Hazard.VERB.refusal(evidence)


def _is_command_key(key: str) -> bool:
    """`hide=7` and `setLang=en`, but not `run_id=7` or `close_date=2020`, which name a thing."""
    parts = words.words_of(key)
    names_a_thing = len(parts) > 1 and parts[-1] in ("id", "date", "time", "type", "by", "filter", "sort")
    verb = words.command_verb(key)
    return verb in words.DESTRUCTIVE or bool(verb and not names_a_thing)


def _area(folders: str) -> str | None:
    segments = _segments(folders)
    for segment in segments:
        name = _stem(segment).removeprefix("Special:")
        if _READING_FOLDER.fullmatch(name) and "Special:" not in folders:
            return None
        is_helper = not _HELPER_AREAS.isdisjoint(words.words_of(name)[:1]) and not _is_slug(name)
        if _is_area(name) or (is_helper and not words.is_known_to_read(_stem(segments[-1]))):
            return segment
    own = _OWN_PAGES.search(folders)
    return own[0] if own else None


def _is_area(name: str) -> bool:
    parts = words.words_of(name)
    others = [word for word in parts if word not in _AREAS]
    if len(others) == len(parts) or len(parts) > 3:
        return False
    # "printer-settings" and "Printer_settings" are titles, where "user_settings" and "AdminUser" are code.
    return _OWNERS.issuperset(others) or not _is_slug(name)


def _names_content(name: str) -> bool:
    if not words.words_of(name) or _ID.fullmatch(name) or not name.isascii():
        return True
    return words.is_known_to_read(name) or words.is_plural(name) or _is_slug(name) or name.istitle()


def _is_slug(name: str) -> bool:
    """A title as it stands in a URL."""
    return "-" in name or "+" in name or ("_" in name and name[0].isupper())


def _is_plain_verb(name: str, *, anywhere: bool = False) -> bool:
    verb = words.command_verb(name, anywhere=anywhere)
    only_shows = words.words_of(name)[:1] in (["view"], ["show"], ["list"], ["get"])
    return verb in words.DESTRUCTIVE or bool(verb and verb not in words.OPEN_A_FORM and not only_shows)


def _follows_id(folders: str) -> bool:
    segments = _segments(_DATE_FOLDERS.sub("/blog", folders))
    return len(segments) > 1 and bool(_ID.fullmatch(segments[-2]))


def _is_below_reading_folder(segments: list[str]) -> bool:
    return not segments[-1].startswith("Special:") and any(map(_READING_FOLDER.fullmatch, segments[:-1]))


def _routes(parameters: list[tuple[str, str]]) -> Iterator[str]:
    """Paths that stand in the query, as in `index.php?r=task/close`."""
    for key, value in parameters:
        route = value if key in _ROUTE_KEYS else "" if value else key
        if "/" in route and " " not in route:
            yield "/" + route.lstrip("/")


def _parameters(query: str) -> list[tuple[str, str]]:
    return parse_qsl(query.replace(";", "&"), keep_blank_values=True) if query else []


def _segments(folders: str) -> list[str]:
    return [segment.partition(";")[0] for segment in unquote(folders).strip("/").split("/")]


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if _extension(name) else name


def _extension(folders: str) -> str:
    match = _EXTENSION.search(folders)
    return match[1].lower() if match else ""


def _is_file(folders: str) -> bool:
    extension = _extension(folders)
    return bool(extension) and extension not in _SCRIPTS | _PAGES and extension not in words.VERBS


def _is_document(folders: str) -> bool:
    return _is_file(folders) and _extension(folders) not in ("ics", "rss", "atom", "xml")
