"""From a view's answer to a response. Crawled text becomes markup nowhere but through Jinja's escaping."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote, urlencode

import msgspec
from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined

from intranet_crawler.output.layouts import hours_in_words
from intranet_crawler.output.reasons import reason_in_words
from intranet_crawler.scope.urls import FETCHABLE
from intranet_crawler.search.filters import kind_of
from intranet_crawler.text.wording import count, harmless, local_time

_KIND_NAMES = {"html": "Web page", "pdf": "PDF", "word": "Word", "excel": "Excel", "powerpoint": "PowerPoint"}
_KIND_NAMES |= {"text": "Text"}


@dataclass(frozen=True)
class Answer:
    template: str | None  # None sends the values as JSON
    values: Mapping[str, Any]
    status: HTTPStatus = HTTPStatus.OK


def problem(status: HTTPStatus, message: str, path: str = "") -> Answer:
    return Answer(None if path.startswith("/api/") else "problem.html", {"error": message}, status)


class Renderer:
    def __init__(self, *, inventory: bool) -> None:
        self._templates = Environment(
            loader=PackageLoader("intranet_crawler.web"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.globals.update(inventory=inventory, href=href)
        self._templates.tests["linkable"] = is_linkable
        self._templates.filters.update(
            count=count,
            harmless=harmless,
            hours_in_words=hours_in_words,
            in_words=reason_in_words,
            kind_name=lambda kind: _KIND_NAMES.get(kind_of(kind), kind),
            local_time=local_time,
            number="{:,}".format,
            parted=parted,
            readable=readable,
        )

    def respond(self, answer: Answer, path: str) -> web.Response:
        if answer.template is None:
            body = msgspec.json.encode(answer.values)
            return web.Response(body=body, status=answer.status, content_type="application/json")
        # Links are relative, so the pages also work in a folder of another server.
        root = "../" * (path.count("/") - 1) or "./"
        html = self._templates.get_template(answer.template).render(answer.values, root=root)
        return web.Response(
            body=html.encode(errors="replace"), status=answer.status, content_type="text/html", charset="utf-8"
        )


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
