"""One report as a file for each site or owner."""

import json
import re
import tempfile
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from intranet_crawler.errors import FatalError
from intranet_crawler.output.destination import Destination, Layout
from intranet_crawler.output.table import Row

_SUFFIXES = {"table": "txt", "csv": "csv", "jsonl": "jsonl", "json": "json"}
_NOT_IN_NAMES = re.compile(r"[^\w.@-]+")
_LONGEST_STEM = 50  # characters, of up to four bytes each


def write_split(
    rows: Iterable[Row], layout: Layout, *, by: str, report: str, folder: Path, kind: str, mode: int | None
) -> list[Row]:
    """Returns a row for each file: its site or owner, its path, and how many rows it holds."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # The groups come mixed, and a request log is too long for memory.
        with tempfile.TemporaryFile(dir=folder) as spool:
            groups = _spool(rows, by, spool)
            written: list[Row] = []
            taken: set[str] = set()
            for group in sorted(groups, key=str):
                path = folder / f"{report}-{_free_stem(group or f'no-{by}', taken)}.{_SUFFIXES[kind]}"
                Destination(kind, path, mode).write_rows(_replay(spool, groups[group]), layout)
                written.append({by: group, "file": str(path), "rows": len(groups[group])})
            return written
    except OSError as error:
        raise FatalError(f"cannot write to {folder}: {error.strerror or error}") from None


def _spool(rows: Iterable[Row], by: str, spool: IO[bytes]) -> dict[str | None, "array[int]"]:
    offsets: dict[str | None, array[int]] = defaultdict(lambda: array("q"))
    for row in rows:
        offsets[row[by]].append(spool.tell())
        spool.write(json.dumps(row).encode() + b"\n")
    return offsets


def _replay(spool: IO[bytes], offsets: Iterable[int]) -> Iterator[Row]:
    for offset in offsets:
        spool.seek(offset)
        yield json.loads(spool.readline())


def _free_stem(group: str, taken: set[str]) -> str:
    """A name that any file system and mail program takes, and that no other group has in any case."""
    wanted = stem = _NOT_IN_NAMES.sub("_", group)[:_LONGEST_STEM].strip("._") or "unnamed"
    copies = 1
    while stem.casefold() in taken:
        copies += 1
        stem = f"{wanted}-{copies}"
    taken.add(stem.casefold())
    return stem
