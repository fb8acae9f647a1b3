"""MCP over streamable HTTP, with no sessions: each POST is one JSON-RPC message, and is answered in JSON."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, Literal

import msgspec
from aiohttp import hdrs, web

from intranet_crawler import __version__
from intranet_crawler.web.mcp.tools import INSTRUCTIONS, TOOLS, Tools
from intranet_crawler.web.rendering import Answer
from intranet_crawler.web.visitors import Visitor

# From this revision on there is no handshake, and each request names its own.
_WITHOUT_HANDSHAKE = "2026-07-28"
_WITH_HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26")
_VERSIONS = (_WITHOUT_HANDSHAKE, *_WITH_HANDSHAKE)
_SERVER = {"name": "intranet-crawler", "version": __version__}
_OFFER = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
_NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}

_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_METHOD_NOT_FOUND = -32601
_INVALID_PARAMS = -32602
_HEADER_MISMATCH = -32020
_UNSUPPORTED_VERSION = -32022


class _Message(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    method: str
    id: int | str | None = None  # a notification has none
    params: dict[str, Any] | None = None


class _ProtocolError(Exception):
    def __init__(self, code: int, message: str, status: HTTPStatus = HTTPStatus.BAD_REQUEST, **data: object) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})
        self.status = status


async def envelope_of(request: web.Request) -> dict[str, str]:
    """The parameters for `answer`. A page on another site must not be able to ask in its visitor's name."""
    if request.method != hdrs.METH_POST:
        text = "This address is for assistants that speak MCP over streamable HTTP. It takes only POST.\n"
        raise web.HTTPMethodNotAllowed(request.method, [hdrs.METH_POST], text=text)
    headers = request.headers
    origin = headers.get(hdrs.ORIGIN)
    if origin and origin.partition("://")[2] not in (request.host, headers.get(hdrs.X_FORWARDED_HOST)):
        raise web.HTTPForbidden(text="Pages on other sites may not use this address.\n")
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="Send the message as application/json.\n")
    return {
        "message": (await request.read()).decode(errors="replace"),
        "version": headers.get("MCP-Protocol-Version", ""),
        "method": headers.get("Mcp-Method", ""),
        "name": headers.get("Mcp-Name", ""),
    }


def answer(tools: Tools, envelope: Mapping[str, str], visitor: Visitor) -> Answer:
    message_id = None
    try:
        message = _decoded(envelope["message"])
        message_id = message.id
        _check_headers(envelope, message)
        if message_id is None:
            return Answer(None, None, HTTPStatus.ACCEPTED)
        result = _result(tools, message, envelope["version"], visitor)
    except _ProtocolError as error:
        return Answer(None, {"jsonrpc": "2.0", "id": message_id, "error": error.error}, error.status)
    return Answer(None, {"jsonrpc": "2.0", "id": message_id, "result": result})


def _decoded(text: str) -> _Message:
    try:
        return msgspec.json.decode(text, type=_Message)
    except msgspec.ValidationError as error:
        raise _ProtocolError(_INVALID_REQUEST, f"Send one JSON-RPC request: {error}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise _ProtocolError(_PARSE_ERROR, str(error)) from None


def _check_headers(envelope: Mapping[str, str], message: _Message) -> None:
    version = envelope["version"]
    if version not in ("", *_VERSIONS) and message.method != "initialize":
        raise _ProtocolError(_UNSUPPORTED_VERSION, "Unsupported version", supported=_VERSIONS, requested=version)
    # A gateway may have let the request in for what these say.
    name = (message.params or {}).get("name")
    if envelope["method"] not in ("", message.method) or envelope["name"] not in ("", name):
        raise _ProtocolError(_HEADER_MISMATCH, "Mcp-Method and Mcp-Name must agree with the message")


def _result(tools: Tools, message: _Message, version: str, visitor: Visitor) -> dict[str, Any]:
    params = message.params or {}
    has_handshake = version != _WITHOUT_HANDSHAKE
    result: dict[str, Any]
    match message.method:
        case "initialize":
            asked = params.get("protocolVersion")
            agreed = asked if asked in _WITH_HANDSHAKE else _WITH_HANDSHAKE[0]
            return {"protocolVersion": agreed, "serverInfo": _SERVER, **_OFFER}
        case "server/discover":
            result = {"supportedVersions": _VERSIONS, **_OFFER, **_NOT_CACHED}
        case "ping":
            result = {}
        case "tools/list":
            result = {"tools": list(TOOLS.values())} | ({} if has_handshake else _NOT_CACHED)
        case "tools/call":
            name = str(params.get("name"))
            if name not in TOOLS:
                status = HTTPStatus.OK if has_handshake else HTTPStatus.BAD_REQUEST
                raise _ProtocolError(_INVALID_PARAMS, f"The tools are {' and '.join(TOOLS)}", status)
            result = tools.call(name, params.get("arguments") or {}, visitor)
        case _:
            # To a client that began with a handshake, 404 would mean that its session has ended.
            status = HTTPStatus.OK if has_handshake else HTTPStatus.NOT_FOUND
            raise _ProtocolError(_METHOD_NOT_FOUND, "This server has only tools", status)
    if has_handshake:
        return result
    return result | {"resultType": "complete", "_meta": {"io.modelcontextprotocol/serverInfo": _SERVER}}
