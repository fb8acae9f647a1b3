"""Scrapy's `Headers`, read and filled as the dict that it is.

Its own methods respell every name and value at every use, which is 3% of the work for an unchanged page.
"""

from collections.abc import Iterable

from scrapy.http import Headers, Response


def header(response: Response, name: bytes) -> str:
    """The last value, or an empty string. `name` is in Title-Case."""
    values = dict.get(response.headers, name)
    return values[-1].decode("latin-1") if values else ""


def robots_tags(response: Response) -> list[str]:
    return [value.decode("latin-1") for value in dict.get(response.headers, b"X-Robots-Tag", ())]


def to_scrapy(pairs: Iterable[tuple[str, str]]) -> Headers:
    headers = Headers()
    for name, value in pairs:
        dict.setdefault(headers, name.encode("latin-1").title(), []).append(value.encode("latin-1"))
    return headers


def from_scrapy(headers: Headers) -> dict[str, str]:
    return {name.decode(): b", ".join(values).decode("latin-1") for name, values in dict.items(headers) if values}
