"""The way in: whatever a server sent, read into a title, text and links."""

from hashlib import sha256

from intranet_crawler.extract.directives import header_directives, refresh_target
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.page import read_page
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.similarity import sketch
from intranet_crawler.states import Reason, Refusal, RefusedError


def read(source: Source) -> Reading:
    """Never raises: what cannot be read comes back with a refusal."""
    try:
        return _read(source)
    except RefusedError as error:
        refusal = error.refusal
    except MemoryError:
        refusal = Refusal(Reason.TOO_LARGE, "Reading it needs more memory than a reader may use.")
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is not an Exception
        refusal = Refusal(Reason.UNREADABLE, f"It could not be read: {type(error).__name__}: {error}"[:300])
    return Reading(refusal=refusal)


def _read(source: Source) -> Reading:
    if source.expect_sitemap:
        return Reading(is_sitemap=True)
    reading = read_page(source)
    _apply_headers(reading, source)
    reading.content_hash = sha256(f"{reading.title}\0{reading.text}".encode()).hexdigest()[:32]
    reading.sketch = sketch(reading.main_text)
    return reading


def _apply_headers(reading: Reading, source: Source) -> None:
    if source.refresh:
        link = LinkList(source.url).add(refresh_target(source.refresh))
        if link and all(link.url != known.url for known in reading.links):
            reading.links.append(link)
    directives = header_directives(source.robots_tags, source.agent)
    reading.noindex = reading.noindex or "noindex" in directives
    if "nofollow" in directives:
        for link in reading.links:
            link.follow = False
