"""The settings for reading files: archives, OCR and the number of reader processes."""

import os
import re
from dataclasses import dataclass
from typing import Any, Self

from intranet_crawler.config import values
from intranet_crawler.config.sites import Site, Sites
from intranet_crawler.config.values import Values
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope.archives import ArchiveScope

_LANGUAGES = re.compile(r"[A-Za-z][\w/-]{2,}(?:\+[A-Za-z][\w/-]{2,})*", re.ASCII)
_OFF = ("", "0", "false", "no", "off")
# The crawl's own process takes about as long over a page as its reader does, so more readers would only wait.
_MOST_READERS = 4


@dataclass(frozen=True, kw_only=True)
class ReadingConfig:
    readers: int = 2  # processes for pages, and as many for documents
    ocr: str = ""  # Tesseract's languages; empty is off
    ocr_timeout: float = 600

    @classmethod
    def read(cls, given: Values, sites: Sites) -> Self:
        for pattern, site in sites.as_written.items():
            try:
                _languages(site.ocr)
            except ValueError as error:
                raise ConfigError(f"INTRANET_SITES: {pattern}: ocr: {site.ocr!r} {error}") from None
        return cls(
            readers=given.whole_number("INTRANET_READ_PROCESSES") or min(max(_cores(), 2), _MOST_READERS),
            ocr=given.read("INTRANET_OCR", _languages),
            ocr_timeout=given.number("INTRANET_OCR_TIMEOUT", least=1),
        )

    def ocr_for(self, site: Site) -> str:
        return self.ocr if site.ocr is None else _languages(site.ocr)

    def ocr_languages(self, sites: Sites) -> set[str]:
        """All that the crawl may need."""
        choices = {self.ocr, *map(self.ocr_for, sites.as_written.values())}
        return {language for choice in choices for language in choice.split("+") if language}


def archive_scope(given: Values, sites: Sites) -> ArchiveScope:
    choices = [(pattern, site.archives) for pattern, site in sites.as_written.items() if site.archives is not None]
    return ArchiveScope(given.read("INTRANET_ARCHIVES", values.flag), tuple(choices))


def _languages(value: Any) -> str:
    if value is None or str(value).strip().lower() in _OFF:
        return ""
    languages = "+".join(values.words(value))
    if not _LANGUAGES.fullmatch(languages):
        raise ValueError("does not name Tesseract's languages, such as eng or eng+chi_sim")
    return languages


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
