"""Hidden and deleted text in a document that is one XML file: Word's two kinds, and flat OpenDocument."""

import re

from lxml import etree

from intranet_crawler.extract import xml_tree
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.limits import MAX_PART_BYTES
from intranet_crawler.extract.office.hidden import docx, odf

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*>")  # it names a charset that the text is no longer in


def as_shown(content: str, draft: Draft, *, is_word: bool) -> str:
    data = _DECLARATION.sub("", content).encode(errors="replace")
    root, is_whole = xml_tree.parse_checked(data[:MAX_PART_BYTES])
    if not is_whole:
        draft.note_doubt()
    if is_word:
        docx.erase_in_tree(root, draft)
    else:
        odf.erase_in_tree(root, draft)
    return str(etree.tostring(root, encoding="unicode"))
