"""The text in a picture of a page, by the Tesseract program."""

import os
import re
import subprocess
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from intranet_crawler.errors import ConfigError
from intranet_crawler.extract.titles import SizedLine

_CJK = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_SPACE_IN_CJK = re.compile(f"(?<=[{_CJK}]) +(?=[{_CJK}])")  # Tesseract parts words that these scripts do not
_LISTING_SECONDS = 30
_HEIGHT = re.compile(r"x_size ([\d.]+)")  # of a line's type in hOCR, in pixels
_SAME_SIZE = 0.13  # the heights of one type are measured this far apart
POINTS_AN_INCH = 72


def check_ocr(languages: set[str]) -> None:
    """Raises ConfigError if the program or one of the languages is missing."""
    if not languages:
        return
    try:
        listing = subprocess.run(
            ["tesseract", "--list-langs"], capture_output=True, text=True, check=True, timeout=_LISTING_SECONDS
        )
    except FileNotFoundError:
        raise ConfigError(f"OCR needs the program tesseract on PATH: {_install(languages)}") from None
    except (OSError, subprocess.SubprocessError) as error:
        raise ConfigError(f"OCR needs the program tesseract, which does not run: {error}") from None
    installed = listing.stdout.splitlines()[1:]
    if missing := languages.difference(installed):
        raise ConfigError(
            f"OCR: Tesseract has no language {', '.join(sorted(missing))}, only {', '.join(installed) or 'none'};"
            f" correct the name, or {_install(missing)}"
        )


def recognise(picture: bytes, languages: str, *, dpi: int, seconds: float | None) -> list[SizedLine]:
    """Raises subprocess.TimeoutExpired or CalledProcessError."""
    # Mode 1 turns a page that was scanned sideways. Tesseract's own threads cost more than they save.
    command = ["tesseract", "stdin", "stdout", "-l", languages, "--dpi", str(dpi), "--psm", "1", "hocr"]
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    result = subprocess.run(command, input=picture, capture_output=True, check=True, timeout=seconds, env=environment)
    return list(_lines(result.stdout.decode(errors="replace"), dpi))


def _lines(hocr: str, dpi: int) -> Iterator[SizedLine]:
    sizes: list[float] = []
    for line in LexborHTMLParser(hocr).css(".ocr_par > span"):
        height = _HEIGHT.search(line.attributes.get("title") or "")
        measured = float(height[1]) * POINTS_AN_INCH / dpi if height else 0
        size = next((known for known in sizes if abs(known - measured) <= _SAME_SIZE * known), measured)
        if size not in sizes:
            sizes.append(size)
        if words := line.text().split():
            yield SizedLine(_SPACE_IN_CJK.sub("", " ".join(words)), size)


def _install(languages: set[str]) -> str:
    packages = (f"tesseract-ocr-{re.sub('[_/]', '-', language).lower()}" for language in sorted(languages))
    return f"apt-get install tesseract-ocr {' '.join(packages)}"
