"""Lists of targets and names, as typed in an argument or saved in a file."""

import logging
import re
from collections.abc import Callable, Iterator

from intranet_crawler.config import values
from intranet_crawler.config.lists.cells import LineError, Row, checked, rows_of, tidy, words
from intranet_crawler.config.lists.names import host_name, names_in
from intranet_crawler.config.lists.targets import targets_in
from intranet_crawler.config.sources import read_source
from intranet_crawler.errors import ConfigError
from intranet_crawler.text.decode import decode_text

_FILE_MARK = re.compile(r"(?:^|(?<=[\s,;]))@")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_RowReader = Callable[[list[Row]], Iterator[tuple[Row, list[str]]]]  # each row but headers, with what it yields
_LINES_NAMED = 10

logger = logging.getLogger(__name__)


def read_targets(value: object) -> list[str]:
    """Each target once, with every `@FILE` read."""
    return _read(value, checked, targets_in)


def read_exclusions(value: object) -> list[str]:
    """As `read_targets`, but a line that yields nothing is an error: it may have been meant to keep a site out."""
    return _read(value, checked, _every_row_of_targets)


def read_names(value: object) -> list[str]:
    """Each host name once, in lower case, with every `@FILE` read."""
    return _read(value, _checked_name, names_in)


def _every_row_of_targets(rows: list[Row]) -> Iterator[tuple[Row, list[str]]]:
    for row, found in targets_in(rows):
        if not found:
            text = " ".join(filter(None, row.cells))
            raise LineError(row.line, f"{text!r} excludes nothing; give a host its own line, or put # before a remark")
        yield row, found


def _checked_name(word: str) -> str:
    if name := host_name(word):
        return name
    raise ConfigError(f"{word!r} is not a host name; addresses and ranges belong in targets")


def _read(value: object, read_word: Callable[[str], str], read_rows: _RowReader) -> list[str]:
    found: list[str] = []
    for item in values.strings(value):
        typed, *files = _FILE_MARK.split(item)
        found += map(read_word, words(tidy(typed)))
        for text in files:
            name, typed = _split_file_name(text)
            found += _read_file(name, read_rows)
            found += map(read_word, words(tidy(typed)))
    return list(dict.fromkeys(found))


def _split_file_name(text: str) -> tuple[str, str]:
    """A file's name may hold spaces and commas, so the longest start that names a file counts."""
    ends = [match.start() for match in re.finditer(r"[\s,;]|\Z", text)]
    end = next((end for end in reversed(ends[:20]) if _is_file(text[:end])), ends[0])
    return text[:end], text[end:]


def _is_file(name: str) -> bool:
    try:
        path = values.path(name)
        return path.exists() and not path.is_dir()
    except OSError:  # such as a name that is too long
        return False


def _read_file(name: str, read_rows: _RowReader) -> list[str]:
    if not name:
        raise ConfigError("'@' must be followed by a file's name")
    try:
        content = read_source(values.path(name))  # the shell leaves a ~ alone after @
    except OSError as error:
        raise ConfigError(f"cannot read {name}: {error.strerror}") from None
    if content.startswith(_WORKBOOKS):
        raise ConfigError(f"{name} is a workbook or an archive; save it as CSV")
    text = decode_text(content)
    if "\0" in text:
        raise ConfigError(f"{name} is not a text file; save it as CSV or plain text")
    try:
        rows = rows_of(text)
        yields = list(read_rows(rows))
    except LineError as error:
        raise ConfigError(f"{name}, {error}") from None
    found = [word for _, words_of_row in yields for word in words_of_row]
    # A failed export must not pass for a list with no exclusions.
    if not text.strip():
        raise ConfigError(f"{name} is empty; if that is meant, put a # comment in it")
    if rows and not found:
        raise ConfigError(f"{name}, line {rows[0].line}: no address or host name is found here or below")
    if passed_over := [row for row, words_of_row in yields if not words_of_row]:
        logger.warning("%s: passed over %s", name, _in_words(passed_over))
    return found


def _in_words(rows: list[Row]) -> str:
    named = [f"line {row.line} ({' '.join(filter(None, row.cells))[:40]!r})" for row in rows[:_LINES_NAMED]]
    rest = ", ".join(str(row.line) for row in rows[_LINES_NAMED : 10 * _LINES_NAMED])
    more = f" and {len(rows) - 10 * _LINES_NAMED:,} more" if len(rows) > 10 * _LINES_NAMED else ""
    return ", ".join(named) + (f", lines {rest}{more}" if rest else "")
