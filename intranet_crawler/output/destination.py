"""Where rows go, and in which format."""

import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from intranet_crawler.errors import ConfigError, FatalError
from intranet_crawler.output import formats
from intranet_crawler.output.table import Column, Row, table_lines
from intranet_crawler.text.wording import harmless

FORMATS = ("table", "csv", "jsonl", "json")
_BY_SUFFIX = {".txt": "table", ".csv": "csv", ".jsonl": "jsonl", ".jl": "jsonl", ".ndjson": "jsonl", ".json": "json"}


@dataclass(frozen=True)
class Layout:
    """How one kind of row is shown."""

    columns: Sequence[Column]
    when_empty: str = "Nothing to list."
    fields: Sequence[str] = ()  # the first columns of a CSV file; by default, those of the table

    @property
    def first_fields(self) -> Sequence[str]:
        return self.fields or [column.field for column in self.columns]


@dataclass(frozen=True)
class Destination:
    format: str
    path: Path | None = None  # None is standard output
    mode: int | None = None  # of a new file, less the umask

    def write_rows(self, rows: Iterable[Row], layout: Layout) -> None:
        with self._open() as file:
            if self.format == "jsonl":
                formats.write_json_lines(rows, file)
            elif self.format == "json":
                formats.write_json_array(rows, file)
            elif self.format == "csv":
                formats.write_csv(rows, file, layout.first_fields)
            else:
                lines = table_lines(rows, layout.columns)
                file.write(next(lines, layout.when_empty) + "\n")
                file.writelines(line + "\n" for line in lines)

    def write_answer(self, row: Row, lines: Iterable[str]) -> None:
        """One row, which people get as `lines`."""
        if self.format != "table":
            self.write_rows([row], Layout([]))
            return
        with self._open() as file:
            file.writelines(harmless(line) + "\n" for line in lines)

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        try:
            with _replacing(self.path, self.mode) if self.path else _standard_output(self.format) as file:
                yield file
        except BrokenPipeError:
            # The reader has had enough, as `head` does. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except OSError as error:
            raise FatalError(f"cannot write {self.path or 'the output'}: {error.strerror or error}") from None


def format_of(path: Path) -> str:
    try:
        return _BY_SUFFIX[path.suffix.lower()]
    except KeyError:
        raise ConfigError(f"-o {path}: end the name in .csv, .jsonl, .json or .txt, or give --format") from None


@contextmanager
def _standard_output(format_name: str) -> Iterator[TextIO]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # People read in their terminal's encoding; programs always get UTF-8.
        sys.stdout.reconfigure(encoding=None if format_name == "table" else "utf-8", errors="replace")
    yield sys.stdout
    sys.stdout.flush()


@contextmanager
def _replacing(path: Path, mode: int | None) -> Iterator[TextIO]:
    """A failure half way leaves an earlier file as it was."""
    if path.is_symlink() or (path.exists() and not path.is_file()):  # such as /dev/stdout
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    partial = path.with_name(f".export-{os.getpid()}.partial")
    try:
        partial.touch(mode or 0o666)
        with partial.open("w", encoding="utf-8", newline="") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
