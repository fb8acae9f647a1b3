"""Whether a string that is not marked as a link looks like one, and where a URL that is written in text ends."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote, urlsplit

from intranet_crawler.scope.schemes import SCHEMES

_DOCUMENT_EXTENSIONS = "pdf|docx?|xlsx?|pptx?|rtf|od[tsp]|ofd|wps"
_STATIC_EXTENSIONS = "[sx]?html?|txt"
_PROGRAM_EXTENSIONS = "aspx?|php|jspx?|cfm|cgi|pl|do|action|nsf"
_EXTENSIONS = f"{_DOCUMENT_EXTENSIONS}|{_STATIC_EXTENSIONS}|{_PROGRAM_EXTENSIONS}"
_SCHEME = f"(?:{'|'.join(SCHEMES)})://"

_PAGE_NAME = re.compile(rf"[^\s<>?#]*[^\s<>?#/]\.(?:{_EXTENSIONS})(?:[?#].*)?", re.I)
_STATIC_PAGE = re.compile(rf"[^?#]*\.(?:{_STATIC_EXTENSIONS})(?:[?#].*)?", re.I)
_DOCUMENT = re.compile(rf"[^<>?#(){{}}\n]*[^<>?#/*]\.(?:{_DOCUMENT_EXTENSIONS})(?:[?#].*)?", re.I)
_DOCUMENT_ANYWHERE = re.compile(rf"\.(?:{_DOCUMENT_EXTENSIONS})\b", re.I)
_ROOTED = re.compile(rf"{_SCHEME}|\.{{0,2}}/", re.I)
_ADDRESS = re.compile(rf"(?:{_SCHEME}|\.{{0,2}}/|\?\w+=)[^\s<>{{}}]*", re.I)
_VIEWER = re.compile(r"view|pdf|embed|reader|wopi", re.I)

_CHINESE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WRITTEN_URL = re.compile(
    rf"""(?<![a-z]){_SCHEME}[^\s<>"'`|\u2014\u2018-\u201f\u2026\u3000-\u303f\uff00-\uff65]{{1,2000}}""", re.I
)
# Chinese may be part of a path, but it is the sentence going on where it follows a host or a file's extension.
_COMPLETE_URL = re.compile(rf"(?:\w+://[a-z0-9.:-]+|.*?\.(?:{_EXTENSIONS}))(?=[(\[]?[{_CHINESE}])", re.I | re.A)
_CELL_END = re.compile(rf"[,;](?={_SCHEME})|(?<!\d),|,(?!-?\d)", re.I)


def is_page_name(value: str) -> bool:
    """It ends as a page or a document does."""
    return bool(_PAGE_NAME.fullmatch(value))


def is_static_page(value: str) -> bool:
    return bool(_STATIC_PAGE.fullmatch(value))


def is_document(value: str) -> bool:
    return bool(_DOCUMENT.fullmatch(value))


def is_rooted(value: str) -> bool:
    """It starts as an address does, where a bare name could as well be a label."""
    return bool(_ROOTED.match(value))


def is_address(value: str) -> bool:
    """A URL, a path or a query, with no gap for a template to fill."""
    return bool(_ADDRESS.fullmatch(value))


def viewed_documents(reference: str) -> list[str]:
    """What a viewer is told to show, as in `viewer.html?file=/a.pdf`. It is relative to the viewer."""
    if not _DOCUMENT_ANYWHERE.search(reference):
        return []
    try:
        viewer = urlsplit(reference)
    except ValueError:
        return []
    values = [value for _, value in parse_qsl(viewer.query)]
    documents = filter(is_document, [*values, unquote(viewer.fragment)])
    # A program is as likely to be given a path on its disk, which no browser could ask for.
    if not _VIEWER.search(viewer.path):
        return []
    return [document for document in documents if is_rooted(document) or is_static_page(viewer.path)]


def written_urls(text: str) -> Iterator[str]:
    """Addresses that are spelled out in plain text, less the rest of their sentence or their row of cells."""
    position = 0
    while match := _WRITTEN_URL.search(text, position):
        url = _up_to_cell_end(match[0], before=text[match.start() - 1 : match.start()])
        if complete := _COMPLETE_URL.match(url):
            url = complete[0]
        position = match.start() + len(url)
        yield _without_punctuation(url)


def _up_to_cell_end(url: str, before: str) -> str:
    if before in (",", ";"):
        return url.partition(before)[0]
    for end in _CELL_END.finditer(url):
        is_in_query = "?" in url[: end.start()]
        if not is_in_query or is_rooted(url[end.end() :]):
            return url[: end.start()]
    return url


def _without_punctuation(url: str) -> str:
    url = url.rstrip(".,;:!?*")
    for opening, closing in ("()", "[]", "{}"):
        if url.endswith(closing) and url.count(closing) > url.count(opening):
            url = url[:-1].rstrip(".,;:!?")
    return url
