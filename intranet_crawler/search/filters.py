"""What the values of `site:` and `type:` stand for."""

import mimetypes
from contextlib import suppress

from intranet_crawler.errors import ConfigError
from intranet_crawler.scope.targets import TargetSet, parse_target

_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."

# For each kind of page: its file endings, and their content types.
_KINDS = {
    "html": {"html": "text/html", "xhtml": "application/xhtml+xml"},
    "pdf": {"pdf": "application/pdf"},
    "word": {
        "doc": "application/msword",
        "docx": _OFFICE + "wordprocessingml.document",
        "odt": _OPEN_DOCUMENT + "text",
        "rtf": "application/rtf",
    },
    "excel": {
        "xls": "application/vnd.ms-excel",
        "xlsx": _OFFICE + "spreadsheetml.sheet",
        "ods": _OPEN_DOCUMENT + "spreadsheet",
    },
    "powerpoint": {
        "ppt": "application/vnd.ms-powerpoint",
        "pptx": _OFFICE + "presentationml.presentation",
        "odp": _OPEN_DOCUMENT + "presentation",
    },
    "text": {"txt": "text/plain", "md": "text/markdown", "csv": "text/csv"},
}
_TYPE_OF_ENDING = {ending: content_type for kind in _KINDS.values() for ending, content_type in kind.items()}
_KIND_OF_TYPE = {content_type: name for name, kind in _KINDS.items() for content_type in kind.values()}


def content_types(value: str) -> list[str]:
    """`type:` takes a kind, a file ending or a content type."""
    name = value.lower().removeprefix(".")
    if name in _KINDS:
        return list(_KINDS[name].values())
    return [_TYPE_OF_ENDING.get(name) or mimetypes.types_map.get(f".{name}", name)]


def kind_of(content_type: str) -> str:
    """A value for `type:` that finds this content type."""
    return _KIND_OF_TYPE.get(content_type, content_type)


def names_host(value: str, host: str) -> bool:
    """People call wiki.corp.example "wiki", as their resolver lets them."""
    return not value.isdigit() and host.partition(".")[0] == value.lower()


def site_targets(value: str) -> TargetSet:
    """`site:` takes any target, or a URL less its scheme. A name takes in the names below it. Nonsense is no site."""
    with suppress(ConfigError):
        target = parse_target(value)
        return TargetSet([value, f"*.{value}"] if target.name and not target.url else [value])
    with suppress(ConfigError):
        return TargetSet(f"{scheme}://{value}" for scheme in ("http", "https", "ftp") if "://" not in value)
    return TargetSet()
