"""The headings of a Markdown file, by CommonMark's rules."""

import re
from collections.abc import Iterator

_FRONT_MATTER = re.compile(r"---\r?\n.*?\n(?:---|\.\.\.)\r?\n", re.S)
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_HASHES = re.compile(r" {0,3}#{1,6}[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+)[ \t]*")
_PARAGRAPH = re.compile(r" {0,3}(?![-*+] |\d+[.)] |[>|])\S")


def split_at_headings(content: str) -> Iterator[tuple[str, str]]:
    """Each section's heading and its whole text. What comes before the first heading has an empty one."""
    front_matter = _FRONT_MATTER.match(content)
    lines = content.splitlines()
    heading, start = "", 0
    for number, following in _headings(lines, len(front_matter[0].splitlines()) if front_matter else 0):
        yield heading, "\n".join(lines[start:number])
        heading, start = following, number
    yield heading, "\n".join(lines[start:])


def _headings(lines: list[str], first: int) -> Iterator[tuple[int, str]]:
    fence = ""
    block_start = first
    for number in range(first, len(lines)):
        line = lines[number]
        is_second_line = number == block_start + 1
        if fence:
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif hashes := _HASHES.match(line):
            yield number, _without_closing_hashes(hashes[1].strip())
        elif is_second_line and _UNDERLINE.fullmatch(line) and _PARAGRAPH.match(lines[block_start]):
            yield block_start, lines[block_start]
        elif line.strip():
            continue
        block_start = number + 1


def _without_closing_hashes(heading: str) -> str:
    bare = heading.rstrip("#")
    return bare if bare.endswith((" ", "\t")) else heading  # "C#" keeps its own
