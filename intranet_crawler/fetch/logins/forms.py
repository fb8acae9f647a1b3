"""Reads the pages of a login: which form to send, and with what."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

from intranet_crawler.config.sites import Site
from intranet_crawler.fetch.messages import FetchResponse
from intranet_crawler.scope import urls

MAX_PAGE = 2 * 1024 * 1024
_SHORT_PAGE = 600  # characters
_USER_FIELD = re.compile(r"user|login|logon|mail|account|uid|identifier", re.I)
_NOT_LOGIN_BUTTON = re.compile(r"cancel|reset|forgot|regist|sign.?up|back", re.I)
_REFRESH = re.compile(r"""\s*[0-5](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_SIGN_OUT = re.compile(r"(?:log|sign)[-_]?(?:out|off)", re.I)


@dataclass(slots=True, repr=False)
class Form:
    action: str
    method: str
    charset: str
    values: list[tuple[str, str]] = field(default_factory=list)  # what a browser would send if nothing were typed
    typed: list[str] = field(default_factory=list)  # the names of the text boxes
    passwords: list[str] = field(default_factory=list)
    user_box: str | None = None  # the likeliest text box for the user's name

    def encode(self, entries: dict[str, str]) -> str:
        pairs = [pair for pair in self.values if pair[0] not in entries] + list(entries.items())
        return urlencode(pairs, encoding=self.charset, errors="xmlcharrefreplace")


class Page:
    def __init__(self, url: str, response: FetchResponse) -> None:
        content_type = response.header("content-type").lower()
        body = response.body[:MAX_PAGE] if "html" in content_type or not content_type else b""
        self._charset = _charset(content_type, body)
        self._tree = LexborHTMLParser(body.decode(self._charset, "replace"))
        self._url = url
        base = self._tree.css_first("base[href]")
        self._base = (base and urls.resolve(_attribute(base, "href"), url)) or url
        self.forms = [form for node in self._tree.css("form") if (form := self._read_form(node))]

    def login_form(self, site: Site) -> Form | None:
        """A form with two password boxes is for registering or for changing a password."""
        if site.password_field:
            return next((f for f in self.forms if site.password_field in dict(f.values) and len(f.passwords) < 2), None)
        return next((form for form in self.forms if len(form.passwords) == 1), None)

    def user_form(self, site: Site) -> Form | None:
        """The first page of a login that asks for the password on a second."""
        for form in self.forms:
            if form.method == "POST" and len(form.typed) == 1 and not form.passwords:
                name = form.typed[0]
                asks_for_user = (name == site.user_field) if site.user_field else _USER_FIELD.search(name)
                if asks_for_user:
                    return form
        return None

    def relay_form(self) -> Form | None:
        """A form of hidden fields that sends itself, as in SAML and WS-Federation."""
        if len(self.forms) != 1 or self.forms[0].typed or self.forms[0].passwords:
            return None
        form = self.forms[0]
        standard = {"SAMLRequest", "SAMLResponse", "wresult", "id_token"}.intersection(dict(form.values))
        body = self._tree.body
        if standard or (body and "submit()" in _attribute(body, "onload")):
            return form
        # On a page with more to it, a script that sends a form may be the one behind "Log out".
        scripted = any(".submit()" in script.text() for script in self._tree.css("script"))
        return form if scripted and not self._tree.css_first("a[href]") else None

    def is_short(self) -> bool:
        nodes = self._tree.css("body, body :not(script, style)")
        return sum(len(node.text(deep=False, strip=True)) for node in nodes) < _SHORT_PAGE

    def offers_to_sign_out(self) -> bool:
        references = [_attribute(link, "href") for link in self._tree.css("a[href]")]
        return any(map(_SIGN_OUT.search, [*references, *(form.action for form in self.forms)]))

    def refresh(self) -> str | None:
        for meta in self._tree.css("meta[http-equiv=refresh i]"):
            in_noscript = meta.parent is not None and meta.parent.tag == "noscript"
            if not in_noscript and (match := _REFRESH.match(_attribute(meta, "content"))):
                return urls.resolve(match[1], self._base)
        return None

    def _read_form(self, node: LexborNode) -> Form | None:
        reference = _attribute(node, "action").strip()
        action = urls.resolve(reference, self._base) if reference else self._url
        if not action or not action.startswith(urls.WEB):
            return None
        charset = "utf-8" if "utf-8" in _attribute(node, "accept-charset").lower() else self._charset
        form = Form(action, "POST" if _attribute(node, "method").lower() == "post" else "GET", charset)
        selector = "input, select, textarea, button"
        # The parser empties a form that stands between a table's rows, though its controls still belong to it.
        controls = node.css(selector) or (node.parent.css(selector) if node.parent else [])
        pressed = False
        for control in controls:
            name = _attribute(control, "name")
            kind = _attribute(control, "type").lower() or ("submit" if control.tag == "button" else "text")
            if "disabled" in control.attributes and kind != "submit":
                continue
            if kind in ("submit", "image"):
                if not pressed and not _NOT_LOGIN_BUTTON.search(f"{name} {_attribute(control, 'value')}"):
                    pressed = True
                    form.values += _press(control, name, kind)
            elif name:
                _add_control(form, control, name, kind)
        return form


def _press(button: LexborNode, name: str, kind: str) -> list[tuple[str, str]]:
    if not name:
        return []
    return [(f"{name}.x", "1"), (f"{name}.y", "1")] if kind == "image" else [(name, _attribute(button, "value"))]


def _add_control(form: Form, control: LexborNode, name: str, kind: str) -> None:
    value = _attribute(control, "value")
    if control.tag == "select":
        if option := control.css_first("option[selected]") or control.css_first("option"):
            form.values.append((name, _attribute(option, "value") if "value" in option.attributes else option.text()))
    elif control.tag == "textarea":
        form.values.append((name, control.text()))
    elif kind in ("checkbox", "radio"):
        if "checked" in control.attributes:
            form.values.append((name, value or "on"))
    elif kind not in ("button", "reset", "file"):
        form.values.append((name, value))
        if kind == "password":
            form.passwords.append(name)
        elif kind != "hidden":
            form.typed.append(name)
            _weigh_user_box(form, name)


def _weigh_user_box(form: Form, name: str) -> None:
    """A telling name wins. Failing that, it is the last box before the password."""
    if form.user_box and _USER_FIELD.search(form.user_box):
        return
    if _USER_FIELD.search(name) or not form.passwords:
        form.user_box = name


def _attribute(node: LexborNode, name: str) -> str:
    return node.attributes.get(name) or ""


def _charset(content_type: str, body: bytes) -> str:
    """The declared one, which a browser would send the form in, unless it cannot spell a form."""
    name = http_content_type_encoding(content_type) or html_body_declared_encoding(body) or "utf-8"
    try:
        return name if "a=1".encode(name) == b"a=1" and b"\xff".decode(name, "replace") else "utf-8"
    except (LookupError, ValueError):
        return "utf-8"
