"""The names on a share that are not documents."""

import re

_ADMINISTRATIVE = re.compile(r"(?:[a-z]|admin|ipc|print|fax)\$|sysvol|netlogon", re.I)
_SCAFFOLDING = re.compile(
    r"""
      ~\$.* | ~.*\.tmp | \.~lock\..*\# | .*\.(?:laccdb|ldb|dwl2?) | \..*\.swp    # lock files
    | [$\#@.]recycle(?:\.bin)? | recycle[rd] | \.trash(?:es|-\d+)?               # recycle bins
    | [~\#.]snapshots? | @recently-snapshot | \.zfs | \.ckpt.* | @GMT-[\d.-]+    # snapshots
    | system\ volume\ information | dfsrprivate | @eadir | \.@__thumb | thumbs\.db | desktop\.ini | \.ds_store | \._.*
    """,
    re.I | re.X,
)
# Separators, wildcards, and the colon of a stream: with these, one file would have many URLs.
_NOT_A_NAME = re.compile(r'[\\/:*?"<>|\0-\x1f]|^\.\.?$')
_SHORT_NAME = re.compile(r"(?=[^.]*~)[^. ]{2,8}(?:\.[^. ]{1,3})?")


def is_administrative(share: str) -> bool:
    return bool(_ADMINISTRATIVE.fullmatch(share))


def is_scaffolding(name: str) -> bool:
    return bool(_SCAFFOLDING.fullmatch(name))


def is_valid(name: str) -> bool:
    return bool(name) and not _NOT_A_NAME.search(name)


def is_spellable(name: str) -> bool:
    """Whether Windows can open it by this name."""
    return is_valid(name) and not name.endswith((".", " "))


def may_be_short(name: str) -> bool:
    """Whether it has the form of a generated 8.3 name, such as `HUMANR~1`."""
    return bool(_SHORT_NAME.fullmatch(name))
