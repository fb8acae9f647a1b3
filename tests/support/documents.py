"""Documents for tests that fill a store without a crawl."""

import hashlib
import time

from intranet_crawler.documents.content import Content
from intranet_crawler.documents.document import Document
from intranet_crawler.documents.positions import Part, Position
from intranet_crawler.extract.formats import HTML


def document(text, title="", *, main_text=None, headings=(), extra=None, **fields):
    main_text = text if main_text is None else main_text
    defaults = {
        "needs_login": False,
        "reader": HTML.label,
        "status": 200,
        "content_type": "text/html",
        "charset": "utf-8",
        "language": "en",
        "score": None,
        "content_hash": hashlib.sha256(f"{title} {text}".encode()).hexdigest(),
        "sketch": b"",
        "fetched_at": time.time(),
    }
    return Document(title=title, content=Content(text, main_text, list(headings), extra or {}), **defaults | fields)


def in_parts(kind, texts):
    """The `text` and `positions` of a document with a part for each text. A section is named by its first line."""
    positions, start = [], 0
    for number, text in enumerate(texts, 1):
        if kind is Part.SECTION:
            positions.append(Position(kind, start, start + len(text), 0, text.partition("\n")[0], f"s{number}"))
        else:
            positions.append(Position(kind, start, start + len(text), number))
        start += len(text) + 1
    return {"text": "\n".join(texts), "positions": positions}
