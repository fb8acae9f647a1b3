"""The groups in a proxy's header: names with commas between them, or distinguished names."""

import re

_HAS_A_DN = re.compile(r'(?:^|[,;])[\s"]*+cn=', re.I)
# One attribute of a DN (RFC 4514), or a plain name, with what ends it. Proxies also put | ^ : or a space between two
# DNs, but those may be part of a name, so they count only after a domain's label.
_PART = re.compile(
    r"""[\s"]*+(?:
        (?P<label>dc=[\w-]+)(?P<after_label>"?\s*[,;|^:]|"?\s+|"?$)
        | (?:(?P<type>[a-z][\w-]*)=\ *+)?(?P<value>(?:\ *+(?:\\.|[^\\,;"\ ]))*+)[\ "]*+(?P<after>[,;]|$)
    )""",
    re.I | re.X | re.S,
)
_ESCAPE = re.compile(rb"\\(?:([0-9a-f]{2})|(.))", re.I | re.S)


def group_names(header: str) -> frozenset[str]:
    """A DN stands for the value that it starts with. Nothing above that is a group, not even in `CN=hr,CN=Users`."""
    names = _first_values(header) if _HAS_A_DN.search(header) else map(str.strip, header.split(","))
    return frozenset(filter(None, names))


def _first_values(header: str) -> list[str]:
    """Empty if the list cannot be read."""
    names = []
    position, is_inside, is_at_root = 0, False, False
    while position < len(header):
        part = _PART.match(header, position)
        if part is None:
            return []
        kind = "dc" if part["label"] else (part["type"] or "").lower()
        # Where commas also part the DNs, a new one begins after the root of the last.
        begins_a_name = not is_inside or (is_at_root and kind in ("cn", ""))
        if begins_a_name and kind != "dc":
            names.append(_unescaped(part["value"]))
        elif not kind:
            return []  # a comma in a name that was not escaped
        is_inside = bool(kind) and (part["after_label"] or part["after"] or "").strip() == ","
        is_at_root = kind in ("dc", "o", "c")
        position = part.end()
    return names


def _unescaped(value: str) -> str:
    raw = _ESCAPE.sub(lambda escape: escape[2] or bytes.fromhex(escape[1].decode()), value.encode())
    return raw.decode(errors="replace")
