"""Gets the model ready, and says how that stands."""

import logging
import shutil
from concurrent.futures import BrokenExecutor
from typing import TYPE_CHECKING

from loregraph.daemon.core.pool import Pool
from loregraph.daemon.services.embedding import model
from loregraph.daemon.settings import Settings
from loregraph.events.replies import Model

if TYPE_CHECKING:
    from loregraph.daemon.services.embedding.encoder import Encoder

logger = logging.getLogger(__name__)

_KEYWORDS = "Until then, keywords alone are searched."


class ModelProvider:
    def __init__(self, settings: Settings) -> None:
        self.folder = model.model_folder(settings.model_folder)
        self.encoder: Encoder | None = None
        self.is_downloading = False
        self._is_on = settings.embeddings
        self._fault: str | None = None

    @property
    def is_usable(self) -> bool:
        """It is loaded, or will be."""
        if self.encoder is not None or self.is_downloading:
            return True
        return self._is_on and not self._fault and self.folder.graph is not None

    def ask_for_download(self, *, again: bool) -> str | None:
        """Returns the notice, if `load` will now download it. `again`: even if that has failed."""
        if again:
            self._fault = None
        if not (self._is_on and self.folder.is_ours) or model.is_offline():
            return None
        if self._fault or self.is_usable:
            return None
        self.is_downloading = True
        return (
            f"Downloading the search model {self.folder.name} ({model.DOWNLOAD_MB} MB, once) from "
            f"{model.HUB}; nothing of yours is sent. `embeddings = false` in your settings "
            f"turns this off. {_KEYWORDS}"
        )

    def load(self, pool: Pool) -> "Encoder | None":
        if self.is_downloading:
            self._download(pool)
        if self.encoder is None and self.is_usable:
            try:
                from loregraph.daemon.services.embedding.encoder import Encoder

                self.encoder = Encoder(self.folder)
            except Exception as error:
                self._fail(f"{self.folder.path} holds no model that runs", str(error))
                if self.folder.is_ours and not isinstance(error, ImportError):
                    shutil.rmtree(self.folder.path, ignore_errors=True)
        return self.encoder

    def describe(self, embedded: int) -> Model:
        name = self.folder.name
        if not self._is_on:
            return Model(
                name, "off", 0, "Your settings switch it off: keywords alone are searched."
            )
        if self.is_downloading:
            return Model(name, "downloading", 0, f"It is on its way. {_KEYWORDS}")
        if self._fault:
            return Model(name, "failed", 0, f"{self._fault} {_KEYWORDS}")
        if self.is_usable:
            return Model(name, "ready", embedded)
        if not self.folder.is_ours:
            remedy = f"Put {model.TOKENIZER} and model.onnx in {self.folder.path}."
        elif model.is_offline():
            remedy = "The daemon was started with HF_HUB_OFFLINE set, so it is not downloaded."
        else:
            remedy = "`loregraph update` downloads it."
        return Model(name, "absent", 0, f"{remedy} {_KEYWORDS}")

    def _download(self, pool: Pool) -> None:
        logger.info("Downloading %s to %s", self.folder.name, self.folder.path)
        try:
            why_not = pool.submit(model.download, self.folder.path).result()
        except BrokenExecutor:
            why_not = "it was cut off"
        if why_not:
            self._fail(f"The download from {model.HUB} failed", why_not)
        self.is_downloading = False

    def _fail(self, what: str, why: str) -> None:
        self._fault = f"{what}: {' '.join(why.split())[:200]}. `loregraph update` tries again."
        logger.warning("%s", self._fault)
