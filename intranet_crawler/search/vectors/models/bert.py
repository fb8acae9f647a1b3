"""An ONNX graph for a BERT encoder that was published only as safetensors. It takes one text, with no padding."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from intranet_crawler.search.vectors.models.embedder import Vectors

# By `model_type`, the position of a text's first token.
_FIRST_POSITION = {"bert": 0, "roberta": 2, "xlm-roberta": 2}
_DTYPES = {"F32": np.float32, "F16": np.float16, "BF16": np.uint16}
_LARGEST_WEIGHT = 63  # with all 8 bits, sums overflow on processors that lack VNNI
_CONTRIB = "com.microsoft"


class Bert:
    """The token embeddings are most of a model, so they stay in the file, and only the rows in use are read."""

    def __init__(self, weights: Path, config: dict[str, Any]) -> None:
        is_plain = config.get("position_embedding_type", "absolute") == "absolute"
        if config["model_type"] not in _FIRST_POSITION or config["hidden_act"] != "gelu" or not is_plain:
            raise ValueError(f"a model of type {config['model_type']} needs an ONNX file")
        self._config = config
        self._tensors = _mapped(weights)
        self._positions = self._tensor("embeddings.position_embeddings.weight")[_FIRST_POSITION[config["model_type"]] :]
        self._positions += self._tensor("embeddings.token_type_embeddings.weight")[0]

    def inputs(self, tokens: list[int]) -> dict[str, Vectors]:
        words = _as_floats(self._tensors["embeddings.word_embeddings.weight"][tokens])
        return {"embeddings": (words + self._positions[: len(tokens)])[np.newaxis]}

    def graph(self) -> bytes:
        graph = helper.make_graph([], "bert", [_hidden_states("embeddings")], [])

        def node(kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
            output = f"node{len(graph.node)}"
            names = []
            for each in inputs:
                if not isinstance(each, str):
                    graph.initializer.append(numpy_helper.from_array(each, f"weight{len(graph.initializer)}"))
                    each = graph.initializer[-1].name
                names.append(each)
            graph.node.append(helper.make_node(kind, names, [output], **attributes))
            return output

        def dense(name: str, states: str) -> str:
            weight = self._tensor(f"{name}.weight").T
            scales = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _LARGEST_WEIGHT
            rounded = np.rint(weight / scales).astype(np.int8)
            bias = self._tensor(f"{name}.bias")
            return node("DynamicQuantizeMatMul", states, rounded, scales, "", bias, domain=_CONTRIB)

        def norm(name: str, states: str) -> str:
            gain, bias = self._tensor(f"{name}.LayerNorm.weight"), self._tensor(f"{name}.LayerNorm.bias")
            return node("LayerNormalization", states, gain, bias, epsilon=self._config["layer_norm_eps"])

        def output(name: str, states: str, residual: str) -> str:
            return norm(name, node("Add", dense(f"{name}.dense", states), residual))

        states = norm("embeddings", "embeddings")
        heads = self._config["num_attention_heads"]
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            projections = [dense(f"{layer}.attention.self.{name}", states) for name in ("query", "key", "value")]
            attended = node("MultiHeadAttention", *projections, num_heads=heads, domain=_CONTRIB)
            states = output(f"{layer}.attention.output", attended, states)
            expanded = node("Gelu", dense(f"{layer}.intermediate.dense", states), domain=_CONTRIB)
            states = output(f"{layer}.output", expanded, states)
        graph.output.append(_hidden_states(states))
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())

    def _tensor(self, name: str) -> Vectors:
        return _as_floats(self._tensors[name])


def _hidden_states(name: str) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", "width"])


def _mapped(path: Path) -> dict[str, NDArray[Any]]:
    """A safetensors file is the length of a JSON header, that header, and the tensors' bytes."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors = {}
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if entry.get("dtype") in _DTYPES:
            first, last = entry["data_offsets"]
            tensor = data[start + first : start + last].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
            tensors[name.removeprefix("bert.").removeprefix("roberta.")] = tensor
    return tensors


def _as_floats(tensor: NDArray[Any]) -> Vectors:
    if tensor.dtype == np.uint16:  # bfloat16, which is the upper half of a float32
        return (tensor.astype(np.uint32) << 16).view(np.float32)
    return tensor.astype(np.float32)
