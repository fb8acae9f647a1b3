"""A model that runs in this process, on the CPU."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from intranet_crawler.search.vectors.models.embedder import Vectors
from intranet_crawler.search.vectors.models.files import SAFETENSORS, SUGGESTED_MODEL, model_error, weights_in

Tokenizer = Callable[[str], list[int]]

_MOST_TOKENS = 512
_POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "cls": lambda tokens: tokens[0],
    "mean": lambda tokens: tokens.mean(axis=0),
}
_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize"}


class LocalModel:
    """Texts run one by one, so no time goes on padding, and no vector depends on the rest of its batch."""

    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._threads = threads
        try:
            self._load(folder)
            self.embed(["test"])
        except Exception as error:  # onnxruntime's errors have no narrower base
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
            advice = f"download it again, run it behind INTRANET_EMBEDDING_URL, or use {SUGGESTED_MODEL}"
            raise model_error(folder, f"cannot be used ({cause}); {advice}") from None

    def embed(self, texts: Sequence[str]) -> Vectors:
        if self._threads == 1:
            return np.stack([self._embed(text) for text in texts])
        with ThreadPoolExecutor(self._threads) as pool:
            return np.stack(list(pool.map(self._embed, texts)))

    def _embed(self, text: str) -> Vectors:
        states = self._session.run(None, self._inputs(self._tokenize(text)))[0][0]
        return self._pool(states) if states.ndim == 2 else states  # some graphs pool by themselves

    def _load(self, folder: Path) -> None:
        weights = weights_in(folder)
        if weights is None:
            raise ValueError(f"it has no ONNX file and no {SAFETENSORS}")
        prompts = _json(folder / "config_sentence_transformers.json").get("prompts", {})
        self.query_prefix: str = prompts.get("query", "")
        self.passage_prefix: str = prompts.get("document") or prompts.get("passage", "")
        self._pool = _pooling(folder)
        self._tokenize = _tokenizer(folder)
        self._inputs: Callable[[list[int]], dict[str, Any]]
        if weights.name == SAFETENSORS:
            from intranet_crawler.search.vectors.models.bert import Bert

            bert = Bert(weights, json.loads((folder / "config.json").read_bytes()))
            self._session = _session(bert.graph())
            self._inputs = bert.inputs
        else:
            self._session = _session(str(weights))
            self._inputs = self._usual_inputs

    def _usual_inputs(self, tokens: list[int]) -> dict[str, Any]:
        ids = np.array([tokens], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return {each.name: known[each.name] for each in self._session.get_inputs()}


def _session(model: str | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # it raises whatever it would log
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _pooling(folder: Path) -> Callable[[Vectors], Vectors]:
    modules = {module["type"].rpartition(".")[2] for module in _json(folder / "modules.json")}
    if unknown := modules - _PLAIN_MODULES:
        raise ValueError(f"its {min(unknown)} module is not supported")
    config = _json(folder / "1_Pooling/config.json")
    switched_on = [key.split("_")[2] for key, value in config.items() if key.startswith("pooling_mode_") and value]
    mode = config.get("pooling_mode") or "+".join(switched_on) or "mean"
    if mode not in _POOLINGS:
        raise ValueError(f"its {mode} pooling is not supported")
    return _POOLINGS[mode]


def _tokenizer(folder: Path) -> Tokenizer:
    length = min(_json(folder / "sentence_bert_config.json").get("max_seq_length", _MOST_TOKENS), _MOST_TOKENS)
    pieces = folder / "sentencepiece.bpe.model"
    kind = _json(folder / "tokenizer_config.json").get("tokenizer_class", "")
    if kind.startswith("XLMRoberta") and pieces.exists():
        return _xlm_roberta_tokenizer(pieces, length)
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(folder / "tokenizer.json").compile()
    truncation = tokenizers.Truncation(length)
    return lambda text: list(tokenizer.encode(text, padding=None, truncation=truncation).ids)


def _xlm_roberta_tokenizer(pieces: Path, length: int) -> Tokenizer:
    """`tokenizers` gives the same tokens, and takes 290 MB more for this vocabulary."""
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor(str(pieces))
    start, end, unknown = 0, 2, 3

    def tokenize(text: str) -> list[int]:
        numbers = processor.encode(text)[: length - 2]
        return [start, *(number + 1 if number else unknown for number in numbers), end]

    return tokenize


def _json(path: Path) -> Any:
    """Each of these files is optional."""
    return json.loads(path.read_bytes()) if path.exists() else {}
