"""How a page marks a link as one that acts. Frameworks differ in their attributes' names, and agree in their words."""

import re
from collections.abc import Mapping
from functools import lru_cache

from intranet_crawler.scope.actions.kinds import Hazard

_PLAIN_ATTRIBUTES = frozenset(["href", "title", "id", "name", "rel", "target", "style", "lang", "accesskey"])
_SENDING_ATTRIBUTE = re.compile(r"(?:.*[-:])?(?:hx|ic|data|ajax)-(?:post|put|patch|delete)(?:-to|-from|-url)?")
_SENDING_METHOD = re.compile(r"post|put|patch|delete", re.I)
_HANDLER = re.compile(r"on[a-z]+|@.+|.*[-:(](?:on[-:])?click.*")
_SENDING_SCRIPT = re.compile(r"submit\w*\s*\(|\bpost\w*\s*\(|postback|['\"](?:post|put|patch|delete)['\"]", re.I)
_ASKING = re.compile(r"confirm|are.?you.?sure|\bswal\b|确[定认]", re.I)
_BUTTON_ROLES = frozenset(["button", "switch", "checkbox", "menuitemcheckbox", "menuitemradio"])
_BUTTON_ATTRIBUTES = frozenset(["aria-pressed", "aria-checked", "data-remote", "data-ajax", "data-request"])
_BUTTON_CLASS = re.compile(r"delete|remove|danger|destructive|trash|use-ajax|ajax-(?:get|post)|link-action", re.I)
_STRONGEST_FIRST = (Hazard.METHOD, Hazard.CONFIRMATION, Hazard.BUTTON)


def may_follow(attributes: Mapping[str, str | None]) -> bool:
    return "rel" not in attributes or "nofollow" not in (attributes["rel"] or "").lower()


def mark_of(attributes: Mapping[str, str | None]) -> Hazard | None:
    mark = None
    for name, value in attributes.items():
        if name not in _PLAIN_ATTRIBUTES and (found := _mark(name, value or "")):
            mark = strongest(found, mark)
    return mark


def strongest(first: Hazard, second: Hazard | None) -> Hazard:
    return next((mark for mark in _STRONGEST_FIRST if mark in (first, second)), first)


def mark_of_script(script: str) -> Hazard | None:
    if _ASKING.search(script):
        return Hazard.CONFIRMATION
    return Hazard.METHOD if _SENDING_SCRIPT.search(script) else None


@lru_cache(maxsize=4096)
def _mark(name: str, value: str) -> Hazard | None:
    if value == "false" and not name.startswith("aria-"):
        return None
    if name.endswith(("method", "verb")) and _SENDING_METHOD.fullmatch(value.strip()):
        return Hazard.METHOD
    if _SENDING_ATTRIBUTE.fullmatch(name) and not value.isdigit():
        return Hazard.METHOD
    if _HANDLER.fullmatch(name):
        return mark_of_script(value)
    if _ASKING.search(name) or (name in ("class", "data-toggle", "data-action") and _ASKING.search(value)):
        return Hazard.CONFIRMATION
    has_role = name == "role" and value.strip().lower() in _BUTTON_ROLES
    has_class = name == "class" and _BUTTON_CLASS.search(value)
    return Hazard.BUTTON if has_role or has_class or name in _BUTTON_ATTRIBUTES else None
