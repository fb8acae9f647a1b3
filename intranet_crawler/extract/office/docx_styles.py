"""What a paragraph or a run of a docx file has from its styles (ECMA-376, 17.7)."""

from intranet_crawler.extract.office.inheritance import lineage
from intranet_crawler.extract.xml_tree import Element, attribute, find_all


class Styles:
    """A path leads from a style, a paragraph or a run to a property. Its value is empty where none is set."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._styles = {attribute(style, "styleId"): style for style in find_all(root, "style")}
        defaults = (name for name, style in self._styles.items() if attribute(style, "default") in ("1", "true", "on"))
        self._default = next((name for name in defaults if attribute(self._styles[name], "type") == "paragraph"), "")
        self._values: dict[tuple[str, str], str] = {}

    def of_paragraph(self, paragraph: Element, path: str) -> str:
        style = value_at(paragraph, "{*}pPr/{*}pStyle") or self._default
        return value_at(paragraph, path) or self.inherited(style, path)

    def of_run(self, run: Element, paragraph: Element, path: str) -> str:
        return (
            value_at(run, path)
            or self.inherited(value_at(run, "{*}rPr/{*}rStyle"), path)
            or self.of_paragraph(paragraph, path)
            or value_at(self._root, f"{{*}}docDefaults/{{*}}rPrDefault/{path}")
        )

    def is_title(self, paragraph: Element) -> bool:
        """A built-in style has its English name in every language."""
        style = value_at(paragraph, "{*}pPr/{*}pStyle")
        return (self.inherited(style, "{*}name") or style).lower() == "title"

    def inherited(self, style: str, path: str) -> str:
        key = style, path
        if key not in self._values:
            values = (value_at(each, path) for each in lineage(self._styles, style, base_of))
            self._values[key] = next(filter(None, values), "")
        return self._values[key]


def base_of(style: Element) -> str:
    return value_at(style, "{*}basedOn")


def value_at(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else attribute(found, "val")
