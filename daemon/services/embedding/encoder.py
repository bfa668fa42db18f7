"""Runs the model. Importing this loads ONNX Runtime, so it is imported only when needed."""

import functools
import os

# ONNX Runtime reads these as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from loregraph.daemon.services.embedding.model import TOKENIZER, ModelFolder

_MOST_TOKENS = 192
_LOWEST_PRIORITY = 19


class Encoder:
    """Any thread may use it."""

    def __init__(self, folder: ModelFolder) -> None:
        tokenizer = Tokenizer.from_file(str(folder.path / TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            str(folder.graph), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.dimensions = len(self.encode("Does it run?"))

    def encode(self, text: str) -> bytes:
        """One at a time: in a quantised model, a text's vector would depend on its batch."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        feeds = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        tokens = self._session.run(None, {name: feeds[name] for name in self._inputs})[0][0]
        mean = tokens.mean(axis=0)
        return bytes(np.rint(127 * mean / np.abs(mean).max()).astype(np.int8))


def encode_all(task: tuple[ModelFolder, list[str]]) -> list[bytes]:
    """Run in a worker process, which gives way to all else that the user is doing."""
    folder, texts = task
    return list(map(_background_encoder(folder).encode, texts))


@functools.cache
def _background_encoder(folder: ModelFolder) -> Encoder:
    os.nice(_LOWEST_PRIORITY)
    return Encoder(folder)
