"""The routes, and what every answer has in common."""

import logging
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache, partial
from http import HTTPStatus
from importlib import resources
from typing import TYPE_CHECKING

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from intranet_crawler.config.curation import Curation
from intranet_crawler.config.live import Notice
from intranet_crawler.errors import StoreError
from intranet_crawler.scope import urls
from intranet_crawler.search.engine import Backend, IndexNotReadyError
from intranet_crawler.search.index.backend import StoreBackend
from intranet_crawler.search.opensearch.server import SearchServerError
from intranet_crawler.store.queries import snapshot
from intranet_crawler.text.wording import harmless
from intranet_crawler.web import inventory_views
from intranet_crawler.web.actions import Actions
from intranet_crawler.web.mcp import protocol as mcp
from intranet_crawler.web.mcp.tools import Tools
from intranet_crawler.web.query_log import QueryLog
from intranet_crawler.web.rendering import MCP_PATH, Answer, Renderer, problem
from intranet_crawler.web.search_views import SearchViews
from intranet_crawler.web.searches_view import searches_csv, searches_page
from intranet_crawler.web.stored_text_views import StoredTextViews
from intranet_crawler.web.visitors import Proxy, Visitor, came_through_a_proxy, client_address, visitor_of
from intranet_crawler.web.workers import Workers

if TYPE_CHECKING:
    from intranet_crawler.web.sign_in.service import SignIn

logger = logging.getLogger(__name__)

View = Callable[[Mapping[str, str], Visitor], Answer]


@dataclass(frozen=True, eq=False)
class Options:
    """New settings bring new options."""

    name: str | None  # the user's own for the pages
    curation: Curation
    backend: Backend
    proxy: Proxy | None
    inventory: bool | None  # None leaves it to where the pages are served
    sign_in: "SignIn | None" = None
    actions: Actions | None = None
    query_log: QueryLog | None = None
    notices: tuple[Notice, ...] = ()


class _Audience(Enum):
    ANYONE = auto()  # a browser asks for it without cookies
    VIEWERS = auto()  # guests too, unless sign-in is required
    ADMINS = auto()  # those who see the inventory


def _inventory_views(options: Options) -> dict[str, View]:
    backend = options.backend
    if not (isinstance(backend, StoreBackend) and backend.rules):
        return {}

    def at_one_moment(view: Callable[[sqlite3.Connection, Mapping[str, str]], Answer]) -> View:
        def in_snapshot(parameters: Mapping[str, str], visitor: Visitor) -> Answer:
            with backend.reading() as db, snapshot(db):
                return replace(view(db, parameters), language=visitor.language)

        return in_snapshot

    return {
        "/servers": at_one_moment(inventory_views.servers_page),
        "/servers.csv": at_one_moment(inventory_views.servers_csv),
        "/site.csv": at_one_moment(inventory_views.site_csv),
        "/site": at_one_moment(inventory_views.site_page),
        "/why": at_one_moment(partial(inventory_views.why_page, rules=backend.rules)),
        "/status": at_one_moment(partial(inventory_views.status_page, notices=options.notices)),
        "/searches.csv": at_one_moment(partial(searches_csv, log=options.query_log)),
        "/searches": at_one_moment(partial(searches_page, log=options.query_log)),
    }


def _routes(options: Options) -> dict[str, tuple[View, _Audience]]:
    search = SearchViews(options.backend, options.curation, options.query_log)
    stored_text = StoredTextViews(options.backend, options.curation)
    search_views: dict[str, View] = {
        "/": search.page,
        "/search": search.page,
        "/api/search": search.api,
        "/api/complete": search.completions,
        "/page": stored_text.page,
        "/api/page": stored_text.api,
        MCP_PATH: partial(mcp.answer, Tools(search, stored_text)),
    }
    return {
        **{path: (view, _Audience.VIEWERS) for path, view in search_views.items()},
        **{path: (view, _Audience.ADMINS) for path, view in _inventory_views(options).items()},
        "/opensearch.xml": (search.description, _Audience.ANYONE),
    }


_STATIC_FILES = {
    "style.css": "text/css",
    "live.js": "text/javascript",
    "search.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",  # a site does not learn what its visitor searched for
    "X-Robots-Tag": "noindex, nofollow",  # these pages may well be inside the range that is crawled
    "Server": "intranet-crawler",
}


def has_inventory(options: Options, *, is_loopback: bool) -> bool:
    """Unless the user says, it is served only where no other machine can see it, or else to admins."""
    if options.sign_in:
        return options.sign_in.has_admins and options.inventory is not False
    if options.inventory is None:
        return is_loopback and options.proxy is None
    return options.inventory


def make_app(current: Callable[[], Options], *, is_loopback: bool) -> web.Application:
    options = current()  # for the proxy, sign-in and the inventory, which no new settings change
    inventory = has_inventory(options, is_loopback=is_loopback)
    routes = lru_cache(maxsize=1)(_routes)
    renderer = lru_cache(maxsize=2)(Renderer)
    workers = Workers(options.backend.threads)
    sign_in = options.sign_in

    def sees_inventory(request: web.Request, visitor: Visitor) -> bool:
        if sign_in:
            return inventory and visitor.is_admin
        return inventory and bool(options.inventory or not came_through_a_proxy(request))

    def renderer_for(request: web.Request, visitor: Visitor) -> Renderer:
        return renderer(current().name, inventory=sees_inventory(request, visitor))

    async def respond(request: web.Request, view: View | None, audience: _Audience) -> web.Response:
        visitor = visitor_of(request, options.proxy)
        if sign_in and audience != _Audience.ANYONE:
            caller = await sign_in.authentication.caller(request, visitor)
            for_guests = renderer(current().name, inventory=False)
            is_for_admins = inventory and audience == _Audience.ADMINS
            refusal = sign_in.authentication.refusal(request, caller, for_guests, is_for_admins=is_for_admins)
            if view and refusal is not None:
                return refusal
            visitor = caller.visitor
        render = partial(renderer_for(request, visitor).respond, path=request.path, account=visitor.account)
        is_forbidden = audience == _Audience.ADMINS and not sees_inventory(request, visitor)
        if view is None or is_forbidden:
            return render(problem(HTTPStatus.NOT_FOUND, "There is no such page.", request.path, visitor.language))
        parameters = await mcp.envelope_of(request) if request.path == MCP_PATH else dict(request.query)
        answer = partial(_answer, view, request.path, parameters, visitor)
        return await workers.run(client_address(request, options.proxy), lambda: render(answer()))

    async def handle(request: web.Request) -> web.Response:
        view, audience = routes(current()).get(request.path, (None, _Audience.VIEWERS))
        response = await respond(request, view, audience)
        # No cache may give one person's results to another.
        response.headers[hdrs.CACHE_CONTROL] = "no-store" if options.proxy or sign_in else "private"
        return response

    app = web.Application(middlewares=[_only_local_names] if is_loopback else [])
    app.on_response_prepare.append(_add_headers)
    if sign_in:
        forms = sign_in.add_routes(app.router, renderer_for)
        if inventory and options.actions:
            options.actions.add_routes(app.router, forms)
    for name, content_type in _STATIC_FILES.items():
        body = (resources.files("intranet_crawler.web") / "static" / name).read_bytes()
        app.router.add_get(f"/static/{name}", _fixed(body, content_type))
    app.router.add_get("/robots.txt", _fixed(b"User-agent: *\nDisallow: /\n", "text/plain"))
    app.router.add_route("*", MCP_PATH, handle)
    app.router.add_get("/{anything:.*}", handle)
    return app


def _answer(view: View, path: str, parameters: Mapping[str, str], visitor: Visitor) -> Answer:
    try:
        return view(parameters, visitor)
    except SearchServerError as error:
        logger.error("The search server at %s", harmless(str(error)))
        message = "The search server is not answering. Try again in a minute."
        return problem(HTTPStatus.SERVICE_UNAVAILABLE, message, path, visitor.language)
    except IndexNotReadyError:
        message = "The search index is being built. Try again in a few minutes."
        return problem(HTTPStatus.SERVICE_UNAVAILABLE, message, path, visitor.language)
    except StoreError as error:
        logger.error("%s", error)
        message = "The crawl's data cannot be read just now."
        return problem(HTTPStatus.SERVICE_UNAVAILABLE, message, path, visitor.language)


def _fixed(body: bytes, content_type: str) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        headers = {"Cache-Control": "max-age=600"}
        return web.Response(body=body, content_type=content_type, charset="utf-8", headers=headers)

    return handle


@web.middleware
async def _only_local_names(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Or any web site could point its own name at 127.0.0.1, and read the inventory through a visitor's browser."""
    if request.secure:  # the browser has checked the name against our certificate
        return await handler(request)
    url = urls.resolve(f"http://{request.headers.get(hdrs.HOST, 'localhost')}/")
    host = urls.origin_of(url).host.rstrip(".") if url else ""
    address = urls.parse_address(host)
    if not (address.is_loopback if address else host.rpartition(".")[2] == "localhost"):
        raise web.HTTPMisdirectedRequest(text="These pages answer only to localhost and to loopback addresses.\n")
    return await handler(request)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    if request.secure:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
