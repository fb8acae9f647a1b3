"""The refusals that several readers share."""

import re

from intranet_crawler.extract.labels import claims_to_be_document, file_name
from intranet_crawler.extract.reading import Source
from intranet_crawler.states import Reason, RefusedError

# Less usual kinds of document, most of which no reader here knows.
_OTHER_DOCUMENT = re.compile(
    r"\.(?:chm|djvu|dps|epub|et|hwpx?|indd|mobi|mpp|msg|numbers|ofd|one|pages|pst|pub|vsdx?|wpd|wps|xlsb|xps)$", re.I
)


def encrypted() -> RefusedError:
    return RefusedError(Reason.UNREADABLE, "The document is encrypted: it opens only with a password.")


def not_text(source: Source) -> RefusedError:
    if claims_to_be_document(source):
        return RefusedError(Reason.UNREADABLE, "It is named as a document, but is empty, damaged or in another format.")
    if _OTHER_DOCUMENT.search(file_name(source)):
        return RefusedError(Reason.UNREADABLE, "It is a document in a format that is not read, or is damaged.")
    return RefusedError(Reason.MEDIA, "It is a binary file, not a page or a document.")
