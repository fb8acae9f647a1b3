"""A second reader, office-oxide. It reads Word 6 and 95, early Excel, and every part of a doc file.

It is an extra, as its wheel needs a recent system.
"""

import re
from collections.abc import Iterator
from typing import Any

try:
    import office_oxide
except ImportError:
    IS_INSTALLED = False
else:
    IS_INSTALLED = True

_ITS_OWN_LABEL = re.compile(r"\[Embedded [^\]\n]*\]")


def text_of(data: bytes, ending: str) -> str | None:
    """None if it is not installed, or cannot read the file."""
    if not IS_INSTALLED:
        return None
    try:
        document = office_oxide.Document.from_bytes(data, ending)  # type: ignore[arg-type, unused-ignore]
        if ending == "doc":
            return _ITS_OWN_LABEL.sub("", document.plain_text()).replace("\t\t", "\n")  # that ends a row
        # Its plain text would have the hidden sheets too.
        return "".join(_pieces([sheet for sheet in document.to_ir()["sections"] if not sheet.get("hidden")]))
    except office_oxide.OfficeOxideError:
        return None


def _pieces(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        for child in node:
            yield from _pieces(child)
    elif isinstance(node, dict):
        yield node.get("text") or ""
        yield from _pieces(list(node.values()))
        if "cells" in node or node.get("type") == "endnote":  # a row, or a comment
            yield "\n"
        elif node.get("type") == "paragraph":
            yield " "
