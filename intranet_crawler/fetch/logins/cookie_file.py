"""Cookies as browsers export them: Netscape's cookies.txt, or the JSON of an extension or of Playwright."""

import json
from math import inf
from typing import Any

from intranet_crawler.fetch.http.cookies import Cookie


def parse_cookie_file(text: str) -> list[Cookie]:
    """Raises ValueError for a file in neither format."""
    if not text.lstrip().startswith(("[", "{")):
        lines = (line.removeprefix("#HttpOnly_") for line in text.splitlines())
        return [_from_line(line) for line in lines if line.strip() and not line.startswith("#")]
    export = json.loads(text)
    try:
        return [_from_json(entry) for entry in (export["cookies"] if isinstance(export, dict) else export)]
    except (KeyError, TypeError, AttributeError):
        raise ValueError("not a list of cookies") from None


def _from_line(line: str) -> Cookie:
    domain, subdomains, path, secure, expires, name, *value = line.split("\t")
    return Cookie(
        name=name,
        value=_as_sent("\t".join(value)),
        domain=domain.lower().removeprefix("."),
        path=path or "/",
        host_only=subdomains.upper() != "TRUE",
        secure=secure.upper() == "TRUE",
        expires=_expiry(expires),
    )


def _from_json(entry: dict[str, Any]) -> Cookie:
    domain = entry["domain"].lower()
    return Cookie(
        name=str(entry["name"]),
        value=_as_sent(entry["value"]),
        domain=domain.removeprefix("."),
        path=entry.get("path") or "/",
        host_only=bool(entry.get("hostOnly", not domain.startswith("."))),
        secure=bool(entry.get("secure")),
        expires=_expiry(entry.get("expirationDate") or entry.get("expires") or entry.get("expiry")),
    )


def _as_sent(value: str) -> str:
    return value.encode().decode("latin-1")


def _expiry(value: str | float | None) -> float:
    """Exports write a session cookie's expiry as 0, -1 or nothing."""
    seconds = float(value or 0)
    return seconds if seconds > 0 else inf
