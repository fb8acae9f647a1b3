"""Hidden and deleted text in OpenDocument. Sections are of ODF 1.3, part 3."""

import re

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.package import Package
from intranet_crawler.extract.xml_tree import Element, all_text, attribute, find_all, name_of, remove

_MAY_HIDE = re.compile(
    rb"""display\s*=\s*["'](?:none|condition|false)|[<:](?:hidden-(?:text|paragraph)|deletion)\b|["']hidden["']"""
)
_ALWAYS = re.compile(b"")
_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text", "table": "table", "page": "drawing-page"}
_INLINE = frozenset({"span", "a", "meta", "ruby", "ruby-base"})  # a span within them may be shown again
_RANGE_MARKS = ("change-start", "change-end")


def as_shown(package: Package, name: str, draft: Draft) -> Element:
    """The content or the styles, which are changed in the package too."""
    shared, is_whole = shared_styles(package)
    styles_may_hide = not is_whole or any(map(_display_of, shared))
    root = package.xml_to_change(name, _ALWAYS if styles_may_hide else _MAY_HIDE, draft)
    if root is None:
        return package.xml(name)
    Eraser(root, shared, is_whole, draft).erase(root)
    package.replace(name, root)
    return root


def shared_styles(package: Package) -> tuple[list[Element], bool]:
    """And whether those are all. Each of the two parts has automatic styles of its own, whose names may be the same."""
    root, is_whole = package.start_of_xml("styles.xml")
    return [style for styles in root.iterfind("{*}styles") for style in styles], is_whole


class Eraser:
    def __init__(self, root: Element, shared: list[Element], knows_all_styles: bool, draft: Draft) -> None:
        self._draft = draft
        self._knows_all_styles = knows_all_styles
        styles = (*shared, *find_all(root, "style", "default-style"))
        self._styles = {(attribute(style, "family"), attribute(style, "name")): style for style in styles}
        self._verdicts: dict[tuple[str, str], bool | None] = {}
        regions = (each for each in find_all(root, "changed-region") if each.find("{*}deletion") is not None)
        self._deletions = {attribute(region, "id") for region in regions}
        self._open_deletions: set[str] = set()  # deleted text may also stand in place, between two marks

    def hides(self, element: Element) -> bool:
        """By its style."""
        return bool(self._style_verdict(element, name_of(element)))

    def erase(self, element: Element, is_hidden: bool = False) -> None:
        """`is_hidden` is of the element's own text."""
        if is_hidden or self._open_deletions:
            element.text = None
        for child in list(element):
            stays = self._erase_child(child, is_hidden)
            if is_hidden or self._open_deletions:
                child.tail = None
            if not stays:
                remove(child)

    def _erase_child(self, child: Element, in_hidden_text: bool) -> bool:
        """Says whether it stays."""
        name = name_of(child)
        if name in _RANGE_MARKS:
            self._open_deletions ^= self._deletions & {attribute(child, "change-id")}
            return True
        if name in ("styles", "automatic-styles"):
            return True
        verdict = self._style_verdict(child, name)
        is_hidden = in_hidden_text if verdict is None else verdict
        holds_spans = name in _INLINE or name in ("p", "h")
        had_text = name == "a" and bool(all_text(child))
        is_unseen = self._is_unseen(child, name) or (is_hidden and not holds_spans)
        if len(child) or is_hidden or self._open_deletions:
            self.erase(child, is_hidden)
        if name == "page" and is_unseen:
            del child[:]  # the next slide keeps its number
            return True
        return not is_unseen and not (had_text and not all_text(child))

    def _is_unseen(self, element: Element, name: str) -> bool:
        if name in ("p", "h"):
            return any(map(self._condition_holds, _own_fields(element)))
        if name == "hidden-text":
            return self._condition_holds(element)
        display = _text_display(element)
        if display == "condition":
            return self._condition_holds(element)
        return display == "none" or name == "tracked-changes"

    def _condition_holds(self, element: Element) -> bool:
        """Conditions are not evaluated. The program that saved the file may have noted the outcome."""
        outcome = attribute(element, "is-hidden")
        if not outcome:
            self._draft.note_doubt()
        return outcome != "false"

    def _style_verdict(self, element: Element, name: str) -> bool | None:
        """Whether its style hides it. None leaves that to the element around it."""
        if name not in _FAMILIES:
            return None
        key = _FAMILIES[name], attribute(element, "style-name")
        if key not in self._verdicts:
            self._verdicts[key] = self._inherited(*key)
        return self._verdicts[key]

    def _inherited(self, family: str, name: str) -> bool | None:
        """The family's default style has no name, and ends each chain of parents (16.2)."""
        seen = set()
        while name not in seen:
            seen.add(name)
            style = self._styles.get((family, name), self._styles.get(("", name)))
            if style is None:
                display = "condition" if name and not self._knows_all_styles else ""
            else:
                display = _display_of(style)
            if display == "condition":
                self._draft.note_doubt()
            if display:
                return display != "true"
            name = "" if style is None else attribute(style, "parent-style-name")
        return None


def _display_of(style: Element) -> str:
    """text:display for text, table:display for a sheet, and presentation:visibility for a slide."""
    if any(attribute(properties, "visibility") == "hidden" for properties in style):
        return "none"
    return next(filter(None, (attribute(properties, "display") for properties in style)), "")


def _text_display(element: Element) -> str:
    """Other namespaces use the name for groups of rows that are folded up, and the like."""
    return next(
        (str(value) for key, value in element.items() if key.endswith(("text:1.0}display", "text}display"))), ""
    )


def _own_fields(paragraph: Element) -> list[Element]:
    """Its hidden-paragraph fields, less those of the notes and frames within it."""
    fields = find_all(paragraph, "hidden-paragraph")
    return [field for field in fields if next(field.iterancestors("{*}p", "{*}h")) is paragraph]
