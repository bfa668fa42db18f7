"""Where the embedding model is, and its one download."""

import hashlib
import os
from pathlib import Path

import msgspec

from loregraph.events.support.files import signature
from loregraph.events.support.paths import cache_home

HUB = "https://huggingface.co"
DOWNLOAD_MB = 24
TOKENIZER = "tokenizer.json"
_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class ModelFolder(msgspec.Struct, frozen=True):
    path: Path
    is_ours: bool
    """We download it, and may replace it. Otherwise the user's settings name it."""

    @property
    def name(self) -> str:
        return _REPOSITORY if self.is_ours else self.path.name

    @property
    def graph(self) -> Path | None:
        """None unless the whole model is there."""
        found = (path for name in _GRAPHS if os.path.isfile(path := self.path / name))
        return next(found, None) if os.path.isfile(self.path / TOKENIZER) else None

    @property
    def identity(self) -> bytes:
        """Vectors of different models cannot be compared."""
        named = _REVISION if self.is_ours else repr(self.graph and signature(self.graph))
        return hashlib.sha256(named.encode()).digest()


def model_folder(chosen: str | None) -> ModelFolder:
    if chosen is not None:
        return ModelFolder(Path(os.path.expanduser(chosen)), is_ours=False)
    name = f"{_REPOSITORY.partition('/')[2]}-{_REVISION[:8]}"
    return ModelFolder(cache_home() / "loregraph" / "models" / name, is_ours=True)


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "true", "yes")


def download(folder: Path) -> str | None:
    """Run in a worker process. Returns why it failed, if it did."""
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    from huggingface_hub import hf_hub_download

    try:
        for name in (TOKENIZER, _GRAPHS[0]):
            hf_hub_download(
                _REPOSITORY, name, revision=_REVISION, local_dir=folder, endpoint=HUB, token=False
            )
    except Exception as error:
        return " ".join(str(error.__cause__ or error).split())[:200] or type(error).__name__
    return None
