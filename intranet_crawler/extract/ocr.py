"""The text in a picture of a page, by the Tesseract program."""

import os
import re
import subprocess

from intranet_crawler.errors import ConfigError

_CJK = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_SPACE_IN_CJK = re.compile(f"(?<=[{_CJK}]) +(?=[{_CJK}])")  # Tesseract parts words that these scripts do not
_LISTING_SECONDS = 30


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


def recognise(picture: bytes, languages: str, *, dpi: int, seconds: float | None) -> str:
    """Raises subprocess.TimeoutExpired or CalledProcessError."""
    # Mode 1 turns a page that was scanned sideways. Tesseract's own threads cost more than they save.
    command = ["tesseract", "stdin", "stdout", "-l", languages, "--dpi", str(dpi), "--psm", "1"]
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    result = subprocess.run(command, input=picture, capture_output=True, check=True, timeout=seconds, env=environment)
    return _SPACE_IN_CJK.sub("", result.stdout.decode(errors="replace"))


def _install(languages: set[str]) -> str:
    packages = (f"tesseract-ocr-{re.sub('[_/]', '-', language).lower()}" for language in sorted(languages))
    return f"apt-get install tesseract-ocr {' '.join(packages)}"
