"""From a view's answer to a response. Crawled text becomes markup nowhere but through Jinja's escaping."""

import io
import mimetypes
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote, urlencode

import msgspec
from aiohttp import hdrs, web
from jinja2 import Environment, PackageLoader, StrictUndefined

from intranet_crawler.extract.formats import BY_TYPE
from intranet_crawler.output.destination import Layout
from intranet_crawler.output.formats import write_csv
from intranet_crawler.output.layouts import hours_in_words
from intranet_crawler.output.reasons import kind_in_words, reason_as_heading
from intranet_crawler.output.table import Row
from intranet_crawler.scope.shares import windows_path
from intranet_crawler.scope.urls import FETCHABLE, WEB
from intranet_crawler.search.filters import kind_of
from intranet_crawler.text.wording import count, harmless, local_time
from intranet_crawler.web.translations import CHINESE, ENGLISH, counted, translate
from intranet_crawler.web.visitors import AccountMenu, Visitor

MCP_PATH = "/mcp"

_NOT_IN_FILE_NAMES = re.compile(r"[^\w.-]+", re.ASCII)
# By kind or file ending, where capitals alone do not make a name of it.
_KIND_NAMES = {"html": "Web page", "pdf": "PDF", "powerpoint": "PowerPoint", "vsdx": "Visio"}
_KIND_NAMES |= {"mht": "Web archive", "odg": "Drawing", "epub": "E-book"}


@dataclass(frozen=True)
class Answer:
    template: str | None  # None sends the values as JSON
    values: Any  # None sends no body
    status: HTTPStatus = HTTPStatus.OK
    language: str = ENGLISH
    content_type: str = "text/html"  # of a template
    file_name: str | None = None  # the values are the text of a CSV file to download


def csv_file(stem: str, rows: Iterable[Row], layout: Layout) -> Answer:
    text = io.StringIO()
    write_csv(rows, text, layout.first_fields)
    return Answer(None, text.getvalue(), file_name=_NOT_IN_FILE_NAMES.sub("_", stem) + ".csv")


def problem(status: HTTPStatus, message: str, path: str = "", language: str = ENGLISH) -> Answer:
    return Answer(None if is_for_programs(path) else "problem.html", {"error": message}, status, language)


def is_for_programs(path: str) -> bool:
    return path.startswith("/api/") or path == MCP_PATH


def root_of(path: str) -> str:
    """The way from a page to the front page. Links are relative, so the pages also work in a folder of a proxy."""
    return "../" * (path.count("/") - 1) or "./"


class Renderer:
    """`name` is the user's own for the pages."""

    def __init__(self, name: str | None, *, inventory: bool) -> None:
        self._templates = {language: _templates(language, name, inventory=inventory) for language in (ENGLISH, CHINESE)}

    def respond(self, answer: Answer, path: str, account: AccountMenu | None = None) -> web.Response:
        if answer.file_name:
            headers = {hdrs.CONTENT_DISPOSITION: f'attachment; filename="{answer.file_name}"'}
            return web.Response(text=answer.values, content_type="text/csv", headers=headers)
        if answer.values is None:
            return web.Response(status=answer.status)
        if answer.template is None:
            body = msgspec.json.encode(answer.values)
            return web.Response(body=body, status=answer.status, content_type="application/json")
        template = self._templates[answer.language].get_template(answer.template)
        text = template.render(answer.values, root=root_of(path), account=account)
        body = text.encode(errors="replace")
        return web.Response(body=body, status=answer.status, content_type=answer.content_type, charset="utf-8")


Renderers = Callable[[web.Request, Visitor], Renderer]  # gives the one whose menu is right for this visitor


def _templates(language: str, name: str | None, *, inventory: bool) -> Environment:
    templates = Environment(
        loader=PackageLoader("intranet_crawler.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        extensions=["jinja2.ext.do"],
    )
    templates.globals.update(
        counted=partial(counted, language),
        href=href,
        inventory=inventory,
        language=language,
        search_name=name or translate(language, "Intranet search"),
        t=partial(translate, language),
    )
    templates.tests["linkable"] = is_linkable
    templates.filters.update(
        address_to_copy=address_to_copy,
        count=count,
        day=date.fromtimestamp,
        harmless=harmless,
        harmless_row=harmless_row,
        hours_in_words=hours_in_words,
        kind_in_words=kind_in_words,
        kind_name=kind_name,
        file_name=file_name,
        local_time=local_time,
        number="{:,}".format,
        parted=parted,
        readable=readable,
        reason_as_heading=reason_as_heading,
    )
    return templates


def kind_name(content_type: str) -> str:
    """It takes a kind too. A type that has no kind goes by its file ending, or else by the last word of its name."""
    kind = kind_of(content_type)
    if "/" not in kind:
        return _KIND_NAMES.get(kind, kind.capitalize())
    ending = BY_TYPE[kind].ending if kind in BY_TYPE else mimetypes.guess_extension(kind)
    name = (ending or re.split(r"[/.]|\bx-", kind.partition("+")[0])[-1]).removeprefix(".")
    return _KIND_NAMES.get(name, name.upper())


def address_to_copy(url: str) -> str | None:
    """For what browsers do not open: the address that a file manager or an FTP program takes."""
    if url.startswith(WEB):
        return None
    return harmless(windows_path(url) or url.partition("#")[0])


def file_name(url: str) -> str:
    """A file's name, without its folders."""
    return readable(url.rstrip("/").rpartition("/")[2])


def harmless_row(text: str) -> str:
    """Tabs part the cells of a table, and stay."""
    return "\t".join(map(harmless, text.split("\t")))


def href(page: str, /, **parameters: object) -> str:
    """A link to one of our own pages, without its empty parameters."""
    query = urlencode({name: value for name, value in parameters.items() if value}, errors="replace")
    return f"{page}?{query}" if query else page


def is_linkable(url: str) -> bool:
    return url.startswith(FETCHABLE)


def readable(url: str) -> str:
    """As a browser's address bar shows it, so that a Chinese file name can be read."""
    try:
        return harmless(unquote(url, errors="strict"))
    except UnicodeDecodeError:
        return harmless(url)


def parted(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """Pieces of the text, and whether each is highlighted."""
    position = 0
    for start, end in spans:
        yield text[position:start], False
        yield text[start:end], True
        position = end
    yield text[position:], False
