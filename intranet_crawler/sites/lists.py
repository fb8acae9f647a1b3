"""Tells a page that quotes others and leads to them, such as a tag's or a category's, from one with its own text."""

from collections.abc import Collection

_FEWEST_ENTRIES = 3  # where no heading marks them
_LONGEST_EXCERPT = 600  # characters, likewise
_SHORTEST_TITLE = 8
_MOSTLY = 0.6


def is_list(text: str, headings: Collection[str], labels: Collection[str], *, is_generated: bool) -> bool:
    """`labels` are the texts of its links to the site's other pages.

    People look for a table of contents that someone wrote, so only a generated page is judged by its bare links.
    """
    titles = {heading for heading in headings if heading in labels}
    if not (titles or is_generated):
        return False
    lines = text.split("\n")
    # A chapter whose title leads back to the contents has headings of its own below that.
    is_mostly_titles = 2 * len(titles) >= len(headings) or len(titles) >= _FEWEST_ENTRIES
    is_chapter = len(titles) == 1 and next(iter(headings)) in titles
    if titles and is_mostly_titles and not is_chapter:
        return sum(_entries(lines, titles, headings)) > _MOSTLY * len(text)
    if not is_generated:
        return False
    titles = {line for line in lines if len(line) >= _SHORTEST_TITLE and line in labels}
    excerpts = [size for size in _entries(lines, titles, headings) if size <= _LONGEST_EXCERPT]
    return len(excerpts) >= _FEWEST_ENTRIES and sum(excerpts) > _MOSTLY * len(text)


def _entries(lines: list[str], titles: set[str], headings: Collection[str]) -> list[int]:
    """The size of each stretch from a title to the next title or heading."""
    sizes: list[int] = []
    ends = set(headings)
    is_inside = False
    for line in lines:
        if line in titles:
            sizes.append(0)
            is_inside = True
        elif line in ends:
            is_inside = False
        if is_inside:
            sizes[-1] += len(line) + 1
    return sizes
