"""Gets one model ready, and says how that stands."""

import logging
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import Generic, TypeVar

from loregraph.daemon.core.pool import Pool
from loregraph.daemon.services.embedding import model
from loregraph.daemon.services.embedding.shared import BrokenModel, ModelsGone
from loregraph.daemon.settings import Settings

logger = logging.getLogger(__name__)

Loaded = TypeVar("Loaded")


class ModelProvider(Generic[Loaded]):
    def __init__(
        self,
        published: model.Published,
        settings: Settings,
        loader: Callable[[model.ModelFolder], Loaded],
    ) -> None:
        self.folder = model.model_folder(published, settings.model_folder)
        self.loaded: Loaded | None = None
        self.is_downloading = False
        self.fault: str | None = None
        self._is_on, self._loader = settings.embeddings, loader
        self._loading = threading.Lock()

    @property
    def is_here(self) -> bool:
        """It is loaded, or can be."""
        if self.loaded is not None:
            return True
        is_wanted = self._is_on and not (self.fault or self.is_downloading)
        return is_wanted and self.folder.graph is not None

    @property
    def needs_download(self) -> bool:
        may_download = self._is_on and self.folder.is_ours and not model.is_offline()
        return may_download and not (self.fault or self.is_downloading or self.is_here)

    @property
    def why_absent(self) -> str:
        if self.is_downloading:
            return "It is on its way."
        if self.fault:
            return self.fault
        if not self.folder.is_ours:
            return f"Put {model.TOKENIZER} and model.onnx in {self.folder.path}."
        if model.is_offline():
            return "The daemon was started with HF_HUB_OFFLINE set, so it is not downloaded."
        return "`loregraph update` downloads it."

    def load(self) -> Loaded | None:
        with self._loading:
            if self.loaded is None and self.is_here:
                try:
                    self.loaded = self._loader(self.folder)
                except (BrokenModel, ModelsGone) as error:
                    self._fail(f"{self.folder.path} holds no model that runs", str(error))
                    if self.folder.is_ours and isinstance(error, BrokenModel):
                        shutil.rmtree(self.folder.path, ignore_errors=True)
            return self.loaded

    def download(self, pool: Pool) -> None:
        logger.info("Downloading %s to %s", self.folder.name, self.folder.path)
        try:
            why_not = pool.submit(model.download, self.folder).result()
        except (BrokenExecutor, OSError):
            why_not = "it was cut off"
        if why_not:
            self._fail(f"The download from {model.without_login(model.hub())} failed", why_not)

    def _fail(self, what: str, why: str) -> None:
        self.fault = f"{what}: {' '.join(why.split())[:200]}. `loregraph update` tries again."
        logger.warning("%s", self.fault)
