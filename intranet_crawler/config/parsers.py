"""The types of single settings. Those that many settings share are in `values.py`."""

import json
import os
import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from intranet_crawler.config import values
from intranet_crawler.config.declaration import Type, setting_type
from intranet_crawler.config.lists.reader import read_exclusions, read_names, read_targets
from intranet_crawler.config.sources import list_sources, read_source
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import shares, urls
from intranet_crawler.text.decode import decode_text

_PROXY_URL = re.compile(r"http://(?:[^/?#@\[\]\\]+@)?(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::\d+)?/?")
_INDEX_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,199}")
_LANGUAGES = re.compile(r"[A-Za-z][\w/-]{2,}(?:\+[A-Za-z][\w/-]{2,})*", re.ASCII)
_OFF = ("", "0", "false", "no", "off")
# The crawl's own process takes about as long over a page as its reader does, so more readers would only wait.
_MOST_READERS = 4

targets = Type("list", lambda value: tuple(read_targets(value)))
exclusions = Type("list", lambda value: tuple(read_exclusions(value)))
host_names = Type("list", lambda value: tuple(read_names(value)))


@setting_type("`all` or `learnt`")
def revisit(value: Any) -> bool:
    if value not in ("all", "learnt", "learned"):
        raise ValueError("is not all or learnt")
    return bool(value != "all")


@setting_type("file")
def file_path(value: Any) -> Path:
    return values.path(values.required_text(value))


@setting_type("file")
def optional_file(value: Any) -> Path | None:
    name = values.text(value)
    return values.path(name) if name else None


@setting_type("file")
def program(value: Any) -> str | None:
    name = values.text(value)
    return str(values.path(name)) if name and name.startswith("~") else name


@setting_type("folder")
def output_folder(value: Any) -> Path | None:
    """It need not exist yet."""
    text = values.text(value)
    if text is None:
        return None
    folder = values.path(text)
    try:
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    except OSError as error:  # such as a folder above it that we may not enter
        raise ValueError(f"cannot be written to: {error.strerror}") from None
    if not existing.is_dir():
        raise ValueError(f"cannot be made a folder: {existing} is a file")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise ValueError("cannot be written to")
    return folder


@setting_type("folder")
def application_files(value: Any) -> dict[str, str]:
    """The text of each file by its name, so that a worker needs no copy of the folder."""
    if isinstance(value, Mapping):  # as a worker gets them
        return {name: str(text) for name, text in value.items()}
    name = values.text(value)
    if name is None:
        return {}
    try:
        files = {file.name: decode_text(read_source(file)) for file in list_sources(values.path(name), "*.toml")}
    except OSError as error:
        raise ConfigError(f"cannot read {error.filename}: {error.strerror}") from None
    if not files:
        raise ValueError("is not a folder with .toml files in it")
    return files


@setting_type("text")
def ocr_languages(value: Any) -> str:
    """As Tesseract takes them. Empty is off."""
    if value is None or str(value).strip().lower() in _OFF:
        return ""
    languages = "+".join(values.words(value))
    if not _LANGUAGES.fullmatch(languages):
        raise ValueError("does not name Tesseract's languages, such as eng or eng+chi_sim")
    return languages


@setting_type("integer")
def process_count(value: Any) -> int:
    return values.whole_number()(value) or min(max(len(os.sched_getaffinity(0)), 2), _MOST_READERS)


@setting_type("port")
def port(value: Any) -> int:
    """0 if none is given."""
    text = str(value or 0).strip()
    if not (text.isdecimal() and int(text) < 65536):
        raise ValueError("is not a port from 1 to 65535")
    return int(text)


@setting_type("address")
def listening_address(value: Any) -> str:
    return values.text(value) or "127.0.0.1"  # to a socket, an empty address is every address


@setting_type("address")
def bind_address(value: Any) -> str | None:
    """Scrapy also takes a pair of address and port."""
    address = values.text(value[0] if isinstance(value, tuple | list) and value else value)
    if address and not (urls.parse_address(address) or re.fullmatch(r"[A-Za-z][\w.-]*", address)):
        raise ValueError("is not an address of this machine")
    return address


@setting_type("URL")
def redis_url(value: Any) -> str | None:
    url = values.url_with_secret(value)
    if url and not re.match(r"(redis|rediss|unix)://", url):
        raise ConfigError("it must start with redis://, rediss:// or unix://")  # the value may hold a password
    return url


@setting_type("URL")
def proxy_url(value: Any) -> str | None:
    url = values.url_with_secret(value)
    if url and not (_PROXY_URL.fullmatch(url) and urls.resolve(url)):
        raise ConfigError("it must be a URL such as http://proxy.corp.example:3128, with any password URL-encoded")
    return url


@setting_type("URL")
def server_url(value: Any) -> str | None:
    text = values.url_with_secret(value)
    if text is None:
        return None
    if "@" in text:  # not shown, since it holds a password
        raise ConfigError("take the login out of the URL, and give the secret in the setting that ends in _ENV")
    url = urls.resolve(text)
    if not url or not url.startswith(urls.WEB) or "?" in url:
        raise ValueError("is not a URL such as https://server.corp.example:8443")
    return url.rstrip("/")


@setting_type("text")
def index_name(value: Any) -> str:
    name = values.text(value) or ""
    if not _INDEX_NAME.fullmatch(name):
        raise ValueError("is not an index name: use lower-case letters, digits, dots, hyphens and underscores")
    return name


@setting_type("text")
def secret_in_environment(value: Any) -> str | None:
    variable = values.text(value)
    if variable and variable not in os.environ:
        # Not shown, since a likely mistake is to give the password itself.
        raise ConfigError("the environment has no variable of that name")
    return os.environ[variable] if variable else None


@setting_type("PEM file")
def trusted_authorities(value: Any) -> ssl.SSLContext | None:
    path = values.text(value)
    if path is None:
        return None
    try:
        context = ssl.create_default_context(cafile=values.path(path))
    except OSError as error:
        raise ValueError(f"is not a readable PEM file ({error.strerror})") from None
    # The authority that Elasticsearch makes for itself has no key usage, which Python demands from 3.13 on.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


@setting_type("list of lists")
def synonyms(value: Any) -> tuple[tuple[str, ...], ...]:
    groups = _from_json(value) or []
    if not isinstance(groups, list | tuple) or not all(isinstance(group, list | tuple) for group in groups):
        raise ValueError('is not a list of lists, such as [["wlan", "wireless network"]]')
    for group in groups:
        has_words = all(any(map(str.isalnum, each)) for each in values.strings(group))
        if len(group) < 2 or not has_words:
            raise ConfigError(f"{group!r} needs two or more words or phrases")
    return tuple(tuple(values.strings(group)) for group in groups)


@setting_type("table")
def pinned(value: Any) -> dict[str, list[str]]:
    table = _from_json(value) or {}
    if not isinstance(table, Mapping):
        raise ValueError('is not a table, such as {holiday = "https://hr.corp.example/leave"}')
    pins = {str(query): values.strings(pages) for query, pages in table.items()}
    for query, pages in pins.items():
        for url in pages:
            if not (shares.url_of(url) or urls.normalize(url) or "").startswith(urls.FETCHABLE):
                raise ConfigError(f"{url!r}, pinned for {query!r}, is not a page's whole URL")
    return pins


def _from_json(value: Any) -> Any:
    """On the command line, a list or a table is written as JSON."""
    with suppress(TypeError, ValueError):
        return json.loads(value)
    return value
