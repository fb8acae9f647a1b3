"""The way in: whatever a server sent, read into a title, text and links."""

from hashlib import sha256

from intranet_crawler.documents.content import pack
from intranet_crawler.documents.positions import cut_at
from intranet_crawler.documents.similarity import sketch
from intranet_crawler.extract import formats
from intranet_crawler.extract.copies import RecentPages
from intranet_crawler.extract.directives import forbids_copies, header_directives, refresh_target
from intranet_crawler.extract.html.page import read_page
from intranet_crawler.extract.labels import claims_to_be_document, file_name
from intranet_crawler.extract.language import language_of
from intranet_crawler.extract.limits import MAX_LINKS, MAX_TEXT_CHARS, MAX_TITLE_CHARS
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.members import Members
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.sitemap import read_sitemap
from intranet_crawler.extract.sniff import sniff
from intranet_crawler.extract.text import one_line
from intranet_crawler.states import Reason, Refusal, RefusedError

_recent_pages = RecentPages()


def read(source: Source) -> Reading:
    """Never raises: what cannot be read comes back with a refusal."""
    reading = _read_or_refuse(source)
    if reading.attachments:
        Members(reading, source, _read_or_refuse).read()
        # Two archives may list the same names, and two mails say only "see attached".
        hashes = "".join(each.content_hash for each in (reading, *reading.members))
        reading.content_hash = sha256(hashes.encode()).hexdigest()[:32]
    return reading


def _read_or_refuse(source: Source) -> Reading:
    try:
        return _read(source)
    except RefusedError as error:
        refusal = error.refusal
    except MemoryError:
        refusal = Refusal(Reason.TOO_LARGE, "Reading it needs more memory than INTRANET_READ_MEMORY_MB allows.")
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is not an Exception
        refusal = Refusal(Reason.UNREADABLE, f"It could not be read: {type(error).__name__}: {error}"[:300])
    return Reading(refusal=refusal)


def _read(source: Source) -> Reading:
    if source.expect_sitemap:
        return read_sitemap(source)
    reader = sniff(source)
    # A page that is sent as a document may have its name for a title, which a copy does not share.
    if reader is not formats.HTML or claims_to_be_document(source):
        return _complete(reader.read(source), reader, source)
    if copy := _recent_pages.find(source):
        return copy
    reading, links = read_page(source)
    _recent_pages.keep(source, _complete(reading, reader, source), links)
    return reading


def _complete(reading: Reading, reader: formats.Reader, source: Source) -> Reading:
    _apply_headers(reading, source)
    if reading.is_sitemap or reading.refusal:
        return reading
    reading.reader = f"{reader.label} {reading.reader}".rstrip()
    _bound_text(reading)
    if len(reading.links) >= MAX_LINKS:
        reading.add_remark(f"Any links or entries after the first {MAX_LINKS:,} were left out, and are not crawled.")
    # A scan has no text to tell it from another scan.
    content = f"{reading.title}\0{reading.text}".encode() if reading.text or reader is formats.HTML else source.body
    reading.content_hash = sha256(content).hexdigest()[:32]
    is_file = reader is not formats.HTML or (claims_to_be_document(source) and not reading.is_sent_as_page)
    if is_file and not reading.title:
        # Named after the hash is taken, so that a copy under another name is still a copy.
        reading.title = one_line(file_name(source), MAX_TITLE_CHARS)
    if reader is not formats.HTML and not reading.text:
        reading.remark = reading.remark or "It holds no text: it is empty, or has only pictures."
    reading.language = language_of(reading.main_text, reading.language)
    reading.sketch = sketch(reading.main_text)
    reading.packed = pack(reading.content)
    return reading


def _bound_text(reading: Reading) -> None:
    if len(reading.text) > MAX_TEXT_CHARS:
        reading.add_remark(f"Only the first {MAX_TEXT_CHARS:,} characters of its text were kept.")
        reading.text = reading.text[:MAX_TEXT_CHARS].rstrip()
        reading.positions = cut_at(reading.positions, len(reading.text))
        kept = set(reading.text.split("\n"))
        reading.main_text = "\n".join(line for line in reading.main_text[:MAX_TEXT_CHARS].split("\n") if line in kept)
    reading.main_text = reading.main_text or reading.text


def _apply_headers(reading: Reading, source: Source) -> None:
    if source.refresh:
        reading.refresh = refresh_target(source.refresh)
        link = LinkList(source.url).add(reading.refresh)
        if link and all(link.url != known.url for known in reading.links):
            reading.links.append(link)
    directives = header_directives(source.robots_tags, source.agent)
    reading.noindex = reading.noindex or "noindex" in directives
    reading.noarchive |= forbids_copies(directives)
    reading.nofollow = reading.nofollow or "nofollow" in directives
    if reading.nofollow:
        for link in reading.links:
            link.follow = False
