"""Hidden text and tracked deletions in a word processor's HTML. They go before anything is read, link texts too."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

_EXPORT_SIGNS = (b"Microsoft Word", b"Word.Document", b"office:word", b"LibreOffice", b"OpenOffice")
_HEAD_BYTES = 4096  # they come first
# Word's markup may be pasted into any page.
_HIDING_SIGN = re.compile(b"mso(?:-hide|Del)")
_DELETION_SIGN = b'cite="mailto:'
_GENERATORS = ("Microsoft Word", "Word.Document", "LibreOffice", "OpenOffice")
_WORD_NAMESPACE = "urn:schemas-microsoft-com:office:word"
_DELETIONS = ".msoDel,del[cite^='mailto:'][datetime]"
_RULE = re.compile(r"([^{}]*+)\{([^{}]*+)\}|[^{}]++")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_SIMPLE_SELECTOR = re.compile(r"(?P<tag>[a-z][a-z\d]*)?(?:\.(?P<name>[\w-]+))?", re.I)
_NOTE_REFERENCE = re.compile(r"#(?:_(?=ftn|edn)|(?=sd(?:foot|end)note))([a-z]+\d+)(?:sym)?")  # holds the note's id


def erase_unseen(document: LexborHTMLParser, markup: bytes) -> None:
    head = markup[:_HEAD_BYTES]
    is_export = any(sign in head for sign in _EXPORT_SIGNS) and _is_by_word_processor(document)
    if not (is_export or _HIDING_SIGN.search(markup) or _DELETION_SIGN in markup):
        return
    unseen = document.css("del,.msoDel" if is_export else _DELETIONS)
    unseen += (node for node in document.css("[style]") if _hides(_style_of(node), node.tag, is_export))
    unseen += _hidden_by_rules(document, is_export)
    unseen += _notes_of(unseen, document)
    for node in {node.mem_id: node for node in unseen}.values():
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)


def _is_by_word_processor(document: LexborHTMLParser) -> bool:
    makers = document.css("meta[name='generator' i],meta[name='progid' i]")
    if any((node.attributes.get("content") or "").startswith(_GENERATORS) for node in makers):
        return True
    return document.root is not None and _WORD_NAMESPACE in document.root.attributes.values()


def _notes_of(unseen: list[LexborNode], document: LexborHTMLParser) -> list[LexborNode]:
    """The footnotes and endnotes whose marks are in these elements."""
    references = (mark.attributes["href"] or "" for node in unseen for mark in node.css("a[href^='#']"))
    ids = {found[1] for found in map(_NOTE_REFERENCE.fullmatch, references) if found}
    return [node for node in document.css("div[id]") if node.id in ids] if ids else []


def _hidden_by_rules(document: LexborHTMLParser, is_export: bool) -> Iterator[LexborNode]:
    """Word writes each of its styles as a rule for a tag, a class or both."""
    hidden = set()
    for sheet in document.css("style"):
        for selectors, declarations in _RULE.findall(_COMMENT.sub("", sheet.text())):
            for selector in filter(None, map(str.strip, selectors.split(","))):
                parts = _SIMPLE_SELECTOR.fullmatch(selector)
                if parts and _hides(declarations, (parts["tag"] or "div").lower(), is_export):
                    hidden.add(((parts["tag"] or "").lower(), (parts["name"] or "").lower()))
    for node in document.css("body *") if hidden else ():
        names = (node.attributes.get("class") or "").lower().split()
        if any((tag, name) in hidden for tag in (node.tag, "") for name in (*names, "")):
            yield node


def _hides(declarations: str, tag: str | None, is_export: bool) -> bool:
    """A filtered page has no mso-hide. A hidden <div> there is a later addition, such as a tab."""
    style = ";" + "".join(declarations.lower().split())
    return ";display:none" in style and (";mso-hide:all" in style or (is_export and tag != "div"))


def _style_of(node: LexborNode) -> str:
    return node.attributes["style"] or ""
