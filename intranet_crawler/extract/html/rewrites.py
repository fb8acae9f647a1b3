"""Markup that an HTML parser would read otherwise than a browser shows it, put into plain HTML."""

import html
import re

_VOID = frozenset("area base br col embed frame hr img input link meta param source track wbr".split())  # noqa: SIM905
_XML_ONLY = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<([a-z][\w:-]*+)(\s[^<>]*?)?/>", re.S | re.I)
_TEMPLATE_TAG = re.compile(r"<(/?)template(?![\w-])([^<>]*+)>", re.I)


def from_xhtml(markup: str) -> str:
    """In HTML `<title/>` and `<script/>` stay open, and swallow the page."""

    def rewrite(match: re.Match[str]) -> str:
        characters, name, attributes = match.groups()
        if name is None:
            return html.escape(characters, quote=False)
        return match[0] if name.lower() in _VOID else f"<{name}{attributes or ''}></{name}>"

    return _XML_ONLY.sub(rewrite, markup)


def with_shadow_roots_opened(markup: str) -> str:
    """A <template shadowrootmode> is shown as part of its parent, unlike any other template."""
    open_templates: list[bool] = []  # whether each is a shadow root

    def rewrite(tag: re.Match[str]) -> str:
        if tag[1]:
            is_root = bool(open_templates) and open_templates.pop()
        else:
            is_root = "shadowroot" in tag[2].lower()
            open_templates.append(is_root)
        return "" if is_root else tag[0]

    return _TEMPLATE_TAG.sub(rewrite, markup)
