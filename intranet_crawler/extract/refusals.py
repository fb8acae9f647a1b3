"""The refusals that several readers share."""

from intranet_crawler.extract.labels import claims_to_be_document
from intranet_crawler.extract.reading import Source
from intranet_crawler.states import Reason, RefusedError


def encrypted() -> RefusedError:
    return RefusedError(Reason.UNREADABLE, "The document is encrypted: it opens only with a password.")


def not_text(source: Source, what: str = "a binary file") -> RefusedError:
    if claims_to_be_document(source):
        return RefusedError(Reason.UNREADABLE, "It is named as a document, but is empty, damaged or in another format.")
    return RefusedError(Reason.MEDIA, f"It is {what}, not a page or a document.")
