"""Search by meaning. This module alone can be imported without the meaning extra."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from intranet_crawler.config.declaration import Settings
from intranet_crawler.config.settings import Meaning
from intranet_crawler.errors import ConfigError, needs_extra

if TYPE_CHECKING:
    from intranet_crawler.search.vectors.reader import VectorReader

# Both libraries report home by default, and read these when they are first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

_EXTRA = ("huggingface_hub", "numpy", "onnx", "onnxruntime", "sentencepiece", "tokenizers")


def meaning_settings(given: Settings) -> Meaning | None:
    """None if no model is named."""
    settings = Meaning(given)
    settings.check()
    if settings.model is None:
        return None
    if not all(map(find_spec, _EXTRA)):
        raise ConfigError(needs_extra("INTRANET_EMBEDDING_MODEL", "meaning"))
    return settings


def vector_reader(store: Path, given: Settings, *, keeps_up: bool = False) -> "VectorReader | None":
    settings = meaning_settings(given)
    if settings is None:
        return None
    from intranet_crawler.search.vectors.models.loading import load_and_try
    from intranet_crawler.search.vectors.reader import VectorReader

    return VectorReader(store, settings, load_and_try(settings), keeps_up=keeps_up)
