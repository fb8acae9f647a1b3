"""A page that only asks for proof that its visitor is a person."""

import re

from selectolax.lexbor import LexborNode

from intranet_crawler.extract.html.elements import Elements

_PROMPT_CHARS = 300
_CAPTCHA = re.compile(r"captcha|verification code|security code|[验驗][证證]码|驗證碼|校验码|画像認証", re.I)
_PICTURE = re.compile(r"captcha|verif|valid|(?<!qr)(?<!qr[-_])code|rand|yzm|create_?im|^data:", re.I)
_WIDGET = re.compile(r"""class=["'][^"'<>]*(?:g-recaptcha|h-captcha|cf-turnstile)""")


def is_captcha(body: LexborNode | None, elements: Elements, main_text: str) -> bool:
    """A form that asks for anything else as well, such as a message or a password, is a page of its own."""
    if body is None or len(main_text) > _PROMPT_CHARS or not (elements.inputs or elements.buttons or elements.forms):
        return False
    kinds = [(node.attributes.get("type") or "text").lower() for node in elements.inputs]
    boxes = sum(kind not in ("hidden", "submit", "button", "image", "reset") for kind in kinds)
    if boxes > 1 or "password" in kinds or body.css_first("textarea"):
        return False
    if not boxes:
        return bool(_WIDGET.search(body.html or ""))
    pictures = [f"{node.attributes.get('src')} {node.attributes.get('id')}" for node in elements.images]
    return any(map(_PICTURE.search, pictures)) and any(map(_CAPTCHA.search, [main_text, *pictures]))
