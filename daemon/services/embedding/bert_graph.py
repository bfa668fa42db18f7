"""Turns a BERT model's published weights into a quantised ONNX graph, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from loregraph.daemon.services.embedding.onnx_file import FLOAT, RUNTIME_OPS, Graph

# Larger weights overflow the 16-bit sums of processors without VNNI.
_LARGEST_WEIGHT = 63


def write_graph(folder: Path, graph: Path, name: str) -> None:
    """From `config.json` and `model.safetensors`. It takes one text, and gives a vector for each
    token, or a classifier's scores."""
    config = json.loads((folder / "config.json").read_bytes())
    named = safetensors.numpy.load_file(folder / "model.safetensors")
    weights = {key.removeprefix("bert."): value for key, value in named.items()}
    file = Graph(graph, ("input_ids", "token_type_ids"))
    file.save(_Builder(weights, config, file).model(), name)


class _Builder:
    def __init__(
        self, weights: dict[str, NDArray[Any]], config: dict[str, Any], graph: Graph
    ) -> None:
        self._weights, self._config, self._op = weights, config, graph.op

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
        rows = self._op("Cast", self._op("Gather", words, "input_ids"), to=FLOAT)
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
        attended = self._op("MultiHeadAttention", *parts, num_heads=heads, domain=RUNTIME_OPS)
        hidden = self._added(hidden, attended, f"{name}.attention.output")
        wide = self._dense(hidden, f"{name}.intermediate.dense")
        return self._added(hidden, self._op("Gelu", wide, domain=RUNTIME_OPS), f"{name}.output")

    def _added(self, hidden: str, change: str, name: str) -> str:
        return self._normalised(self._op("Add", hidden, self._dense(change, f"{name}.dense")), name)

    def _dense(self, given: str, name: str) -> str:
        matrix, scales = _quantised(self._of(name), _LARGEST_WEIGHT)
        zeros, bias = np.zeros(len(scales), np.int8), self._of(name, "bias")
        return self._op(
            "DynamicQuantizeMatMul", given, matrix.T, scales, zeros, bias, domain=RUNTIME_OPS
        )

    def _normalised(self, given: str, name: str) -> str:
        scale, bias = (self._of(f"{name}.LayerNorm", part) for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._op("LayerNormalization", given, scale, bias, epsilon=epsilon)

    def _of(self, name: str, part: str = "weight") -> NDArray[Any]:
        return self._weights[f"{name}.{part}"]


def _quantised(matrix: NDArray[Any], largest: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """With a scale for each row. It overwrites the matrix, which may be hundreds of megabytes."""
    scales = np.maximum(matrix.max(axis=1), -matrix.min(axis=1)).clip(1e-9) / largest
    matrix /= scales[:, None]
    return np.rint(matrix, out=matrix).astype(np.int8), scales.astype(np.float32)
