"""The size of a paragraph's type in OpenDocument (ODF 1.3, part 3, 20.190)."""

import re

from intranet_crawler.extract.office.inheritance import lineage
from intranet_crawler.extract.xml_tree import Element, all_text, attribute, find_all

_SIZE = re.compile(r"(\d+(?:\.\d+)?)(pt|%)")
_DEFAULT_POINTS = 12.0


class Sizes:
    def __init__(self, content: Element, shared: list[Element]) -> None:
        styles = (*shared, *content.iterfind("{*}automatic-styles/*"))
        self._styles = {(attribute(style, "family"), attribute(style, "name")): style for style in styles}

    def of(self, paragraph: Element) -> float:
        """That of most of its text."""
        size = self._styled("paragraph", "", _DEFAULT_POINTS)
        size = self._styled("paragraph", attribute(paragraph, "style-name"), size)
        spans = list(find_all(paragraph, "span"))
        if sum(len(all_text(span)) for span in spans) * 2 > len(all_text(paragraph)):
            longest = max(spans, key=lambda span: len(all_text(span)))
            return self._styled("text", attribute(longest, "style-name"), size)
        return size

    def _styled(self, family: str, name: str, inherited: float) -> float:
        """A family's default style has no name."""
        scale = 1.0
        for style in lineage(self._styles, (family, name), lambda each: (family, attribute(each, "parent-style-name"))):
            for size in filter(None, (_SIZE.fullmatch(attribute(each, "font-size")) for each in style)):
                if size[2] == "pt":
                    return scale * float(size[1])
                scale *= float(size[1]) / 100
        return scale * inherited
