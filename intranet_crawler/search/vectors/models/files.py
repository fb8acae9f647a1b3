"""A model's files, in the layout of Hugging Face and sentence-transformers."""

import logging
import re
from collections.abc import Container
from pathlib import Path

from intranet_crawler.config import values
from intranet_crawler.errors import ConfigError

logger = logging.getLogger(__name__)

SUGGESTED_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
SAFETENSORS = "model.safetensors"

# The first that a model has is used. Those in 8 bits take a quarter of the memory.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
    SAFETENSORS,
)
_DESCRIPTION = (
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "sentencepiece.bpe.model",
)
_HUB_TIMEOUT = 15  # seconds; a firewall may drop the request without a word
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def model_error(name: object, problem: str) -> ConfigError:
    return ConfigError(f"INTRANET_EMBEDDING_MODEL: {name} {problem}")


def folder_of(name: str) -> Path:
    """The hub is asked only for a model that is neither a folder nor in the cache."""
    folder = values.path(name)
    if folder.is_dir():
        return folder
    if not _HUB_NAME.fullmatch(name):
        raise model_error(name, f"is not a folder; give a model's folder, or a name such as {SUGGESTED_MODEL}")
    return cached(name) or _download(name)


def weights_in(folder: Path) -> Path | None:
    return next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)


def cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    for weights in _WEIGHTS:
        path = try_to_load_from_cache(name, weights)
        if isinstance(path, str):
            return Path(path.removesuffix(weights))
    return None


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, model_info

    logger.info("Downloading the model %s from Hugging Face", name)
    logging.getLogger("httpx2").setLevel(logging.WARNING)
    try:
        published = model_info(name, timeout=_HUB_TIMEOUT).siblings or []
        for file in _files_to_download({each.rfilename for each in published}):
            hf_hub_download(name, file)
    except Exception as error:  # the hub's own, its HTTP client's, and the disk's
        cause = str(error).strip().partition("\n")[0]
        advice = f"check the name, or run `hf download {name} --local-dir FOLDER` elsewhere and give that folder"
        raise model_error(name, f"is not a folder, and cannot be downloaded ({cause}); {advice}") from None
    folder = cached(name)
    if folder is None:
        raise model_error(name, f"has no ONNX file and no {SAFETENSORS}; try {SUGGESTED_MODEL}")
    return folder


def _files_to_download(published: Container[str]) -> list[str]:
    """The weights are last, so a cache that has them has the rest."""
    weights = next((name for name in _WEIGHTS if name in published), None)
    if weights is None:
        return []
    return [name for name in (*_DESCRIPTION, f"{weights}_data", weights) if name in published]
