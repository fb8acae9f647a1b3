"""Styles that are based on other styles."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)
Style = TypeVar("Style")


def lineage(styles: Mapping[Name, Style], name: Name | None, base_of: Callable[[Style], Name]) -> Iterator[Style]:
    """A style and then its bases, up to one that is missing or that closes a loop."""
    seen = set()
    while name is not None and name in styles and name not in seen:
        seen.add(name)
        yield styles[name]
        name = base_of(styles[name])
