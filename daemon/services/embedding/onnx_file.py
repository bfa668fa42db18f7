"""Writes the few messages of `onnx.proto` that our graphs need.

The `onnx` package would do it, and add 25 MB to every installation for one use after a download.
"""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FLOAT, INT8, INT64 = 1, 3, 7
RUNTIME_OPS = "com.microsoft"

_TYPES = {"float32": FLOAT, "int8": INT8, "int64": INT64}
_IR_VERSION, _OPSETS = 8, {"": 17, RUNTIME_OPS: 1}
_FLOAT_ATTRIBUTE, _INT_ATTRIBUTE, _EXTERNAL = 1, 2, 1
# A larger table gets a file of its own, of which only the rows in use take up memory.
_MAPPED_BYTES = 20 << 20

_Value = int | float | str | bytes


class Graph:
    """Its inputs are one row of integers each."""

    def __init__(self, path: Path, inputs: Sequence[str]) -> None:
        self._path, self._inputs = path, inputs
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def op(self, kind: str, *inputs: str | NDArray[Any], domain: str = "", **settings: Any) -> str:
        """Returns the name of its output."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"value{len(self._nodes)}"
        attributes = [
            _message({1: name, 2: value, 20: _FLOAT_ATTRIBUTE})
            if isinstance(value, float)
            else _message({1: name, 3: value, 20: _INT_ATTRIBUTE})
            for name, value in settings.items()
        ]
        self._nodes.append(_message({1: names, 2: output, 4: kind, 5: attributes, 7: domain}))
        return output

    def save(self, output: str, description: str) -> None:
        row = _message({1: [_message({1: 1}), _message({2: "tokens"})]})
        inputs = [_tensor_named(name, {1: INT64, 2: row}) for name in self._inputs]
        outputs = _tensor_named(output, {1: FLOAT})
        graph = _message({1: self._nodes, 2: "bert", 5: self._constants, 11: inputs, 12: outputs})
        opsets = [_message({1: domain, 2: version}) for domain, version in _OPSETS.items()]
        partial = self._path.with_suffix(".part")
        partial.write_bytes(_message({1: _IR_VERSION, 6: description, 7: graph, 8: opsets}))
        partial.replace(self._path)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        fields: dict[int, Any] = {1: list(array.shape), 2: _TYPES[array.dtype.name], 8: name}
        if array.nbytes < _MAPPED_BYTES:
            fields[9] = array.tobytes()
        else:
            array.tofile(mapped := self._path.with_suffix(f".{name}.data"))
            fields |= {13: _message({1: "location", 2: mapped.name}), 14: _EXTERNAL}
        self._constants.append(_message(fields))
        return name


def _tensor_named(name: str, tensor_type: dict[int, Any]) -> bytes:
    return _message({1: name, 2: _message({1: _message(tensor_type)})})


def _message(fields: dict[int, _Value | list[Any]]) -> bytes:
    """Protobuf's encoding, by field number. A list is a repeated field."""
    pieces: list[bytes] = []
    for number, given in fields.items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, int):
                pieces += _varint(number << 3), _varint(value)
            elif isinstance(value, float):
                pieces += _varint(number << 3 | 5), struct.pack("<f", value)
            else:
                content = value.encode() if isinstance(value, str) else value
                pieces += _varint(number << 3 | 2), _varint(len(content)), content
    return b"".join(pieces)


def _varint(number: int) -> bytes:
    rest, lowest = divmod(number % (1 << 64), 128)
    return bytes([lowest | 128]) + _varint(rest) if rest else bytes([lowest])
