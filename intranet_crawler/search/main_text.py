"""Where a page's main content is in its whole text."""

from collections.abc import Iterator


def part_text(text: str, main_text: str) -> tuple[str, str]:
    """The main content, and the rest."""
    main, rest = [], []
    position = 0
    for start, end in main_stretches(text, main_text):
        main.append(text[start:end])
        rest.append(text[position:start])
        position = end
    return "\n".join(main), "".join([*rest, text[position:]])


def main_stretches(text: str, main_text: str) -> Iterator[tuple[int, int]]:
    """Whole lines of `text`, so what a user's pipeline struck from that is never found or shown."""
    main_text = main_text or text
    start = text.find(main_text[:200])
    end = start + len(main_text)
    is_stretch = start >= 0 and text.startswith(main_text, start)
    if is_stretch and text[start - 1 : start] in "\n" and text[end : end + 1] in "\n":
        yield start, end
        return
    main_lines = set(main_text.split("\n"))
    start = end = 0
    for line in text.split("\n"):
        if line not in main_lines:
            if start < end:
                yield start, end - 1
            start = end + len(line) + 1
        end += len(line) + 1
    if start < end:
        yield start, end - 1
