"""Hidden and deleted text in Word's XML. Sections are of ECMA-376, part 1."""

import re
from collections.abc import Iterator

from lxml import etree

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.docx_styles import base_of, value_at
from intranet_crawler.extract.office.inheritance import lineage
from intranet_crawler.extract.office.package import Package
from intranet_crawler.extract.xml_tree import Element, attribute, find_all, name_of, remove

_MAY_HIDE = rb"[<:](?:vanish|del|delText|moveFrom|cellDel|hidden)[\s/>]"
_ALWAYS = re.compile(b"")
_PLAIN_NAME = re.compile(r"[\w-]+", re.ASCII)
_STORIES = ("header", "footer", "footnotes", "endnotes", "comments")
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}
_RUN_WRAPPERS = ("hyperlink", "hlink", "fldSimple", "oMath", "oMathPara")
_OFF = ("0", "false", "off")


class _Styles:
    def __init__(self, root: Element, draft: Draft, *, is_whole: bool) -> None:
        self._draft = draft
        self._is_whole = is_whole
        self._styles = {attribute(style, "styleId"): style for style in find_all(root, "style")}
        defaults = (item for item in self._styles.items() if attribute(item[1], "default") not in ("", *_OFF))
        self._defaults = {attribute(style, "type"): name for name, style in defaults}
        self._hides_all = bool(_switch(root, ".//{*}rPrDefault/{*}rPr/{*}vanish"))
        self._verdicts: dict[str, bool] = {}

    def signs(self) -> re.Pattern[bytes]:
        """A part in which this is not found hides nothing."""
        names = [name for name, style in self._styles.items() if style.find(".//{*}vanish") is not None]
        for name in names:  # it grows as it is read
            names += (other for other, style in self._styles.items() if base_of(style) == name and other not in names)
        hides_by_default = self._hides_all or not set(names).isdisjoint(self._defaults.values())
        has_one_spelling = all(map(_PLAIN_NAME.fullmatch, names))
        if hides_by_default or not has_one_spelling or not self._is_whole:
            return _ALWAYS
        return re.compile(b"|".join([_MAY_HIDE, *(re.escape(name.encode()) for name in names)]))

    def hide(self, run: Element) -> bool:
        """17.7.3: the run's own word stands. Otherwise each kind of style that says "hidden" toggles it."""
        direct = _switch(run, "{*}rPr/{*}vanish")
        if direct is not None:
            return direct
        # Early versions of Word hide every comment's mark by its style.
        is_comment_mark = run.find("{*}commentReference") is not None
        toggles = (
            not is_comment_mark and self._hides(run, "character", "{*}rPr/{*}rStyle"),
            self._hides(next(run.iterancestors("{*}p"), None), "paragraph", "{*}pPr/{*}pStyle"),
            self._hides(next(run.iterancestors("{*}tbl"), None), "table", "{*}tblPr/{*}tblStyle"),
        )
        if not self._is_whole:  # a lost style only may hide, so it cannot undo another
            return self._hides_all or any(toggles)
        return self._hides_all or sum(toggles) % 2 == 1

    def _hides(self, element: Element | None, kind: str, path: str) -> bool:
        if element is None:
            return False
        name = value_at(element, path)
        if not name or (self._is_whole and name not in self._styles):
            name = self._defaults.get(kind, "")
        if name not in self._verdicts:
            self._verdicts[name] = self._inherited(name)
        return self._verdicts[name]

    def _inherited(self, name: str) -> bool:
        for style in lineage(self._styles, name, base_of):
            if any(_switch(region, "{*}rPr/{*}vanish") for region in style.iterfind("{*}tblStylePr")):
                self._draft.note_doubt()  # it hides some rows or columns of a table
                return True
            if (verdict := _switch(style, "{*}rPr/{*}vanish")) is not None:
                return verdict
            name = base_of(style)
        is_lost = bool(name) and not self._is_whole and name not in self._styles
        if is_lost:
            self._draft.note_doubt()
        return is_lost


def erase_in_package(package: Package, main: str, styles_part: str, draft: Draft) -> list[str]:
    """Returns the parts that were looked at although their names may not end in .xml."""
    root, is_whole = package.start_of_xml(styles_part)
    styles = _Styles(root, draft, is_whole=is_whole)
    signs = styles.signs()
    stories = [name for kind in _STORIES for name in package.related(main, kind)]
    unseen_notes: set[tuple[str, str]] = set()
    # The body comes first, as it has the marks of the notes.
    for name in dict.fromkeys([main, *stories, *package.xml_names()]):
        may_have_unseen_notes = bool(unseen_notes) and name in stories
        root = package.xml_to_change(name, _ALWAYS if may_have_unseen_notes else signs, draft)
        if root is None:
            continue
        with package.changing(name, root):
            _erase(root, styles, unseen_notes)
        if name == main and main in package.incomplete:  # a note's mark may have been hidden in the lost part
            notes = (note for story in stories for note in find_all(package.xml(story), *_NOTES.values()))
            unseen_notes |= {(name_of(note), attribute(note, "id")) for note in notes} - _note_marks(root)
    return [main, styles_part, *stories]


def _erase(root: Element, styles: _Styles, unseen_notes: set[tuple[str, str]]) -> None:
    """`unseen_notes` has the kind and id of each note whose mark is gone, and gains those of this part."""
    marks = _note_marks(root)
    wrappers = [each for each in find_all(root, *_RUN_WRAPPERS) if _has_content(each)]
    unseen_paragraphs = [each for each in find_all(root, "p") if _has_unseen_mark(each, styles)]
    for element in list(_deleted(root)):
        remove(element)
    for run in [run for run in find_all(root, "r") if styles.hide(run)]:
        # A field's marks stay, or its end would not be found.
        run[:] = run.findall("{*}fldChar")
        for mark in run:
            del mark[:]
    for wrapper in wrappers:
        if not _has_content(wrapper):
            remove(wrapper)
    for paragraph in unseen_paragraphs:
        if paragraph.find(".//{*}t") is None:
            etree.strip_elements(paragraph, "{*}pPr")  # or it would still take a number
    unseen_notes |= marks - _note_marks(root)
    for note in list(find_all(root, *_NOTES.values())):
        if (name_of(note), attribute(note, "id")) in unseen_notes:
            remove(note)


def _deleted(root: Element) -> Iterator[Element]:
    """17.13.5: a row or a cell is marked in its properties."""
    for row in find_all(root, "tr"):
        if row.find("{*}trPr/{*}del") is not None or _switch(row, "{*}trPr/{*}hidden"):
            yield row
    for cell in find_all(root, "tc"):
        if cell.find("{*}tcPr/{*}cellDel") is not None:
            yield cell
    for run in find_all(root, "r"):
        if run.find("{*}rPr/{*}del") is not None:
            yield run
    yield from find_all(root, "del", "moveFrom", "delText", "delInstrText")


def _has_unseen_mark(paragraph: Element, styles: _Styles) -> bool:
    """A paragraph's properties hold those of its closing mark, as a run holds its own."""
    properties = paragraph.find("{*}pPr")
    if properties is None:
        return False
    is_deleted = any(properties.find(f"{{*}}rPr/{{*}}{name}") is not None for name in ("del", "moveFrom"))
    return is_deleted or styles.hide(properties)


def _has_content(wrapper: Element) -> bool:
    return any(len(run) for run in find_all(wrapper, "r"))


def _note_marks(root: Element) -> set[tuple[str, str]]:
    return {(_NOTES[name_of(mark)], attribute(mark, "id")) for mark in find_all(root, *_NOTES)}


def _switch(element: Element, path: str) -> bool | None:
    """17.17.4: a property that is named with no value is on."""
    found = element.find(path)
    return None if found is None else attribute(found, "val").strip().lower() not in _OFF
