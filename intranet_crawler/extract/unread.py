"""A file that cannot be read gets a record all the same, so that it can be found by its name."""

from hashlib import sha256

from intranet_crawler.extract.directives import header_directives
from intranet_crawler.extract.formats import BY_ENDING, HTML
from intranet_crawler.extract.labels import claims_to_be_document, declared_type, file_name
from intranet_crawler.extract.limits import MAX_TITLE_CHARS
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.signatures import is_packed
from intranet_crawler.extract.text import one_line
from intranet_crawler.states import Reason, Refusal

NAME_ONLY = "name/1"  # in the place of a reader's label


def name_only(source: Source, refusal: Refusal) -> Reading | None:
    """None for what may be a web page, whose meta tags may forbid a record."""
    name = one_line(file_name(source), MAX_TITLE_CHARS)
    stem, _, ending = name.lower().rpartition(".")
    known = BY_ENDING.get(ending)
    declared = declared_type(source)
    may_be_a_page = not stem or "html" in declared or ending == "htm" or (known is not None and known.reader is HTML)
    is_file = is_packed(source.body) or claims_to_be_document(source) or not may_be_a_page
    is_forbidden = "noindex" in header_directives(source.robots_tags, source.agent)
    if refusal.reason not in (Reason.UNREADABLE, Reason.TOO_LARGE) or not (name and is_file) or is_forbidden:
        return None
    return Reading(
        content_type=known.content_type if known else declared or "application/octet-stream",
        title=name,
        content_hash=sha256(source.url.encode()).hexdigest()[:32],  # nothing shows it to be a copy of another
        remark="Only its name can be searched for.",
        reader=NAME_ONLY,
        refusal=refusal,
    )
