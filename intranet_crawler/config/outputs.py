"""Where a crawl's results go besides the store: raw copies, metrics and a search server."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from intranet_crawler.config import values
from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.config.values import Settings, Values


@dataclass(frozen=True, kw_only=True)
class Outputs:
    warc_folder: Path | None
    files_folder: Path | None
    keeps_copies: bool  # in either folder; for a worker, whether its owner does
    metrics_address: str
    metrics_port: int  # 0 serves none
    search_server: SearchSettings | None

    @classmethod
    def read(cls, settings: Settings, *, is_worker: bool) -> Self:
        given = Values(settings, {})
        warc_folder = given.read("INTRANET_WARC_DIR", _folder)
        files_folder = given.read("INTRANET_FILES_DIR", _folder)
        return cls(
            warc_folder=warc_folder,
            files_folder=files_folder,
            keeps_copies=bool(warc_folder or files_folder),
            metrics_address=given.read("INTRANET_METRICS_BIND", values.text) or "127.0.0.1",
            metrics_port=given.read("INTRANET_METRICS_PORT", _port),
            search_server=None if is_worker else SearchSettings.read(settings),
        )


def _folder(value: Any) -> Path | None:
    """It need not exist yet."""
    text = values.text(value)
    if text is None:
        return None
    folder = values.path(text)
    try:
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    except OSError as error:  # such as a folder above it that we may not enter
        raise ValueError(f"cannot be written to: {error.strerror}") from None
    if not existing.is_dir():
        raise ValueError(f"cannot be made a folder: {existing} is a file")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise ValueError("cannot be written to")
    return folder


def _port(value: Any) -> int:
    text = str(value or 0).strip()
    if not (text.isdecimal() and int(text) < 65536):
        raise ValueError("is not a port from 1 to 65535")
    return int(text)
