"""Runs the models. Importing this loads ONNX Runtime, so no daemon imports it."""

import contextlib
import functools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# ONNX Runtime reads these as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from loregraph.daemon.services.embedding.model import MOST_CHARS, TOKENIZER, ModelFolder
from loregraph.daemon.services.embedding.unigram import Unigram

_MOST_TOKENS = 192
_MOST_RERANKING_THREADS = 4
_LOWEST_PRIORITY = 19


class _Network:
    """Any thread may use it."""

    def __init__(self, folder: ModelFolder) -> None:
        self.folder = folder
        self._tokenizer = _tokenizer_of(folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            str(folder.graph), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]

    def _run(self, *texts: str) -> NDArray[np.float32]:
        """One text or pair at a time: in a quantised model, a result would depend on its batch."""
        # A lone surrogate is no text to the tokenizer.
        cut = [text[:MOST_CHARS].encode(errors="replace").decode() for text in texts]
        ids, types = (np.array([row], np.int64) for row in self._tokens(cut))
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": types}
        return np.asarray(self._session.run(None, {n: feeds[n] for n in self._inputs})[0][0])

    def _tokens(self, texts: list[str]) -> tuple[list[int], list[int]]:
        """Their ids, and which text each is of."""
        if isinstance(self._tokenizer, Unigram):
            ids = self._tokenizer.ids(texts[0], _MOST_TOKENS)
            return ids, [0] * len(ids)
        tokens = self._tokenizer.encode(texts if len(texts) > 1 else texts[0])
        return tokens.ids, tokens.type_ids


def _tokenizer_of(folder: ModelFolder) -> CompiledTokenizer | Unigram:
    if folder.profile == "multilingual":
        return Unigram(folder.path / TOKENIZER)
    tokenizer = Tokenizer.from_file(str(folder.path / TOKENIZER))
    tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
    return tokenizer.compile()


class Encoder(_Network):
    def __init__(self, folder: ModelFolder) -> None:
        super().__init__(folder)
        self.identity = folder.identity
        self.dimensions = len(self.encode("Does it run?"))

    def encode(self, text: str) -> bytes:
        mean = self._run(text).mean(axis=0)
        return bytes(np.rint(127 * mean / np.abs(mean).max()).astype(np.int8))


class Reranker(_Network):
    """Reads a question together with each passage. It knows only English."""

    def __init__(self, folder: ModelFolder, threads: int | None = None) -> None:
        super().__init__(folder)
        # A passage for each thread is quicker than all threads on each passage.
        size = threads or min(os.cpu_count() or 1, _MOST_RERANKING_THREADS)
        self._threads = ThreadPoolExecutor(size, "reranker")
        self.scores("Does it run?", ["It does."])

    def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        """Logits, from about -11 to 11. The time grows with the length of each pair."""
        return list(self._threads.map(lambda one: self._run(question, one).item(), passages))


def encode_all(task: tuple[ModelFolder, list[str]]) -> list[bytes]:
    """Run in a worker process, which gives way to all else that the user is doing."""
    _give_way()
    folder, texts = task
    return list(map(_encoder_of(folder, folder.identity).encode, texts))


@functools.lru_cache(2)
def _encoder_of(folder: ModelFolder, _identity: bytes) -> Encoder:
    return Encoder(folder)


@functools.cache
def _give_way() -> None:
    os.nice(_LOWEST_PRIORITY)
    # Linux may share the cores among sessions first, and only then heed a process's priority.
    with contextlib.suppress(OSError):
        os.setsid()
        Path("/proc/self/autogroup").write_text(str(_LOWEST_PRIORITY))
