"""The models that we know, where each one is, and its one download."""

import fcntl
import functools
import hashlib
import os
import re
import shutil
import signal
from pathlib import Path
from typing import Literal

import msgspec

from loregraph.events.support.files import signature
from loregraph.events.support.paths import cache_home

Profile = Literal["words", "english", "multilingual"]
"""Which weights fit the vectors. "words": there are none, or they are an unknown model's."""

TOKENIZER = "tokenizer.json"
MOST_CHARS = 4000
"""Far more than a model reads. The tokenizer would read all of a text before cutting it."""
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_WEIGHTS = ("config.json", "model.safetensors")
_MARKED_BYTES = 1 << 20


class Published(msgspec.Struct, frozen=True):
    repository: str
    revision: str
    download_mb: int
    subfolder: str = ""
    """Its place in the `model_folder` of the settings."""
    is_graph: bool = False
    """Otherwise we make the graph from its weights."""


ENGLISH = Published(
    "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", 24, is_graph=True
)
RERANKER = Published(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    92,
    "reranker",
)
MULTILINGUAL = Published(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    480,
    "multilingual",
)
# What tells a copy from other models of its shape: some weights, or the name that we gave it.
_MARKS: dict[Profile, bytes] = {
    "english": bytes.fromhex("7c84838083827b7c867a85807f88837d"),
    "multilingual": MULTILINGUAL.repository.encode(),
}


class ModelFolder(msgspec.Struct, frozen=True, dict=True):
    path: Path
    is_ours: bool = False
    """We download it, and may replace it. Otherwise the user's settings name it."""
    published: Published = ENGLISH

    @property
    def name(self) -> str:
        return self.published.repository if self.is_ours else self.path.name

    @property
    def graph(self) -> Path | None:
        """None unless the whole model is there."""
        found = (path for name in _GRAPHS if os.path.isfile(path := self.path / name))
        return next(found, None) if os.path.isfile(self.path / TOKENIZER) else None

    @property
    def identity(self) -> bytes:
        """Vectors of different models cannot be compared."""
        if self.is_ours:
            return hashlib.sha256(self.published.revision.encode()).digest()
        return hashlib.sha256(repr(self.graph and signature(self.graph)).encode()).digest()

    @functools.cached_property
    def profile(self) -> Profile:
        """Ask only once the model is there."""
        try:
            with open(self.graph or "", "rb") as file:
                start = file.read(_MARKED_BYTES)
        except OSError:
            return "words"
        return next((profile for profile, mark in _MARKS.items() if mark in start), "words")


def model_folder(published: Published, chosen: str | None) -> ModelFolder:
    if chosen is not None:
        return ModelFolder(Path(os.path.expanduser(chosen), published.subfolder), False, published)
    name = f"{published.repository.partition('/')[2]}-{published.revision[:8]}"
    return ModelFolder(cache_home() / "loregraph" / "models" / name, True, published)


def hub() -> str:
    return os.environ.get("HF_ENDPOINT", "").strip().rstrip("/") or "https://huggingface.co"


def without_login(text: str) -> str:
    """The address of a mirror or a proxy may have one."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "true", "yes")


def download(folder: ModelFolder) -> str | None:
    """Run in a worker process. Returns why it failed, if it did."""
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    # A slow line may need longer than a worker is given, and the client has its own time-outs.
    signal.alarm(0)
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        with open(folder.path / ".lock", "w") as lock:
            # Another repository's daemon may be at it.
            fcntl.flock(lock, fcntl.LOCK_EX)
            if folder.graph is None:
                _fetch(folder.published, folder.path)
    except Exception as error:
        why = without_login(str(error.__cause__ or error))
        return " ".join(why.split())[:200] or type(error).__name__
    return None


def _fetch(published: Published, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    repository, revision = published.repository, published.revision
    for name in (TOKENIZER, *(_GRAPHS[:1] if published.is_graph else _WEIGHTS)):
        hf_hub_download(
            repository, name, revision=revision, local_dir=folder, endpoint=hub(), token=False
        )
    if not published.is_graph:
        from loregraph.daemon.services.embedding.bert_graph import write_graph

        try:
            write_graph(folder, folder / _GRAPHS[-1], repository)
        finally:
            for name in _WEIGHTS:
                (folder / name).unlink()
            shutil.rmtree(folder / ".cache", ignore_errors=True)
