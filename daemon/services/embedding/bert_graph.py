"""Turns a BERT model's published weights into a quantised ONNX graph, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors.numpy
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_RUNTIME_OPS = "com.microsoft"
# Larger weights overflow the 16-bit sums of processors without VNNI.
_LARGEST_WEIGHT = 63
# A larger table gets a file of its own, of which only the rows in use take up memory.
_MAPPED_BYTES = 20 << 20


def write_graph(folder: Path, graph: Path, name: str) -> None:
    """From `config.json` and `model.safetensors`. It takes one text, and gives a vector for each
    token, or a classifier's scores."""
    config = json.loads((folder / "config.json").read_bytes())
    named = safetensors.numpy.load_file(folder / "model.safetensors")
    builder = _Builder({key.removeprefix("bert."): value for key, value in named.items()}, config)
    inputs = [
        helper.make_tensor_value_info(given, TensorProto.INT64, [1, "tokens"])
        for given in ("input_ids", "token_type_ids")
    ]
    output = helper.make_tensor_value_info(builder.model(), TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph(builder.nodes, "bert", inputs, [output], builder.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_OPS, 1)],
        ir_version=8,
        doc_string=name,
    )
    partial, mapped = graph.with_suffix(".part"), graph.with_suffix(".data")
    mapped.unlink(missing_ok=True)
    onnx.save(
        model,
        partial,
        format="protobuf",
        save_as_external_data=True,
        location=mapped.name,
        size_threshold=_MAPPED_BYTES,
    )
    partial.replace(graph)


class _Builder:
    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        self._weights, self._config = weights, config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def model(self) -> str:
        hidden = self._embeddings()
        *layers, last = (f"encoder.layer.{n}" for n in range(self._config["num_hidden_layers"]))
        for name in layers:
            hidden = self._layer(hidden, hidden, name)
        if "classifier.weight" not in self._weights:
            return self._layer(hidden, hidden, last)
        # A classifier reads only the first token, so the last layer need make no other.
        first = self._layer(self._op("Gather", hidden, np.array([0]), axis=1), hidden, last)
        return self._dense(self._op("Tanh", self._dense(first, "pooler.dense")), "classifier")

    def _embeddings(self) -> str:
        words, scales = _quantised(self._weights["embeddings.word_embeddings.weight"], 127)
        rows = self._op("Cast", self._op("Gather", words, "input_ids"), to=TensorProto.FLOAT)
        total = self._op("Mul", rows, self._op("Gather", scales[:, None], "input_ids"))
        length = self._op("Shape", "input_ids", start=1)
        for added in (
            self._op("Slice", self._of("embeddings.position_embeddings"), np.array([0]), length),
            self._op("Gather", self._of("embeddings.token_type_embeddings"), "token_type_ids"),
        ):
            total = self._op("Add", total, added)
        return self._normalised(total, "embeddings")

    def _layer(self, hidden: str, context: str, name: str) -> str:
        given = {"query": hidden, "key": context, "value": context}
        parts = [self._dense(given[part], f"{name}.attention.self.{part}") for part in given]
        heads = self._config["num_attention_heads"]
        attended = self._op("MultiHeadAttention", *parts, num_heads=heads, domain=_RUNTIME_OPS)
        hidden = self._added(hidden, attended, f"{name}.attention.output")
        wide = self._dense(hidden, f"{name}.intermediate.dense")
        return self._added(hidden, self._op("Gelu", wide, domain=_RUNTIME_OPS), f"{name}.output")

    def _added(self, hidden: str, change: str, name: str) -> str:
        return self._normalised(self._op("Add", hidden, self._dense(change, f"{name}.dense")), name)

    def _dense(self, given: str, name: str) -> str:
        matrix, scales = _quantised(self._of(name), _LARGEST_WEIGHT)
        zeros, bias = np.zeros(len(scales), np.int8), self._of(name, "bias")
        return self._op(
            "DynamicQuantizeMatMul", given, matrix.T, scales, zeros, bias, domain=_RUNTIME_OPS
        )

    def _normalised(self, given: str, name: str) -> str:
        scale, bias = (self._of(f"{name}.LayerNorm", part) for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._op("LayerNormalization", given, scale, bias, epsilon=epsilon)

    def _of(self, name: str, part: str = "weight") -> NDArray[Any]:
        return self._weights[f"{name}.{part}"]

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def _quantised(matrix: NDArray[Any], largest: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """With a scale for each row. It overwrites the matrix, which may be hundreds of megabytes."""
    scales = np.maximum(matrix.max(axis=1), -matrix.min(axis=1)).clip(1e-9) / largest
    matrix /= scales[:, None]
    return np.rint(matrix, out=matrix).astype(np.int8), scales.astype(np.float32)
