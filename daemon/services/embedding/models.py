"""Which models a repository needs, which one makes its vectors, and what the user is told."""

import threading
from collections.abc import Callable
from typing import Any

from loregraph.daemon.core.pool import Pool
from loregraph.daemon.services.embedding import model
from loregraph.daemon.services.embedding.languages import LanguageSurvey
from loregraph.daemon.services.embedding.provider import ModelProvider
from loregraph.daemon.services.embedding.shared import SharedEncoder, SharedReranker, let_go
from loregraph.daemon.settings import Settings
from loregraph.events.replies import Model

_KEYWORDS = "Until then, keywords alone are searched."
_FOREIGN = "Some chats here are not in English"


class Models:
    def __init__(
        self, settings: Settings, survey: LanguageSurvey, on_download: Callable[[], None]
    ) -> None:
        self.english = ModelProvider(model.ENGLISH, settings, SharedEncoder)
        self.multilingual = ModelProvider(model.MULTILINGUAL, settings, SharedEncoder)
        self.reranker = ModelProvider(model.RERANKER, settings, SharedReranker)
        self._survey = survey
        self._is_on, self._on_download = settings.embeddings, on_download
        self._pool, self._asking = Pool(1), threading.Lock()
        self._downloading, self._is_stopped = threading.Lock(), False

    @property
    def chosen(self) -> ModelProvider[SharedEncoder]:
        """The English one serves until the other has come."""
        is_due = self._survey.has_foreign_chats and self.multilingual.is_here
        return self.multilingual if is_due else self.english

    @property
    def has_choice(self) -> bool:
        """Otherwise nothing comes of knowing the chats' language."""
        return self.english.is_here or self.multilingual.is_here or self.multilingual.needs_download

    @property
    def is_downloading(self) -> bool:
        return any(one.is_downloading for one in self._needed())

    def start_downloads(self, *, again: bool) -> list[str]:
        """Returns the notice, if any are due. `again`: even those that have failed."""
        with self._asking:
            for one in self._needed() if again else ():
                one.fault = None
            if not (due := [one for one in self._needed() if one.needs_download]):
                return []
            for one in due:
                one.is_downloading = True
        notice = self._notice(due)
        threading.Thread(None, self._download, "downloads", (due,), daemon=True).start()
        return [notice]

    def unload(self) -> None:
        self.english.loaded = self.multilingual.loaded = self.reranker.loaded = None
        let_go()

    def stop(self) -> None:
        self._is_stopped = True
        self._pool.kill()

    def describe(self, embedded: int) -> Model:
        chosen, name = self.chosen, self.chosen.folder.name
        if not self._is_on:
            off = "Your settings switch it off: keywords alone are searched."
            return Model(name, "off", 0, off)
        if not chosen.is_here:
            message = f"{chosen.why_absent} {_KEYWORDS}"
            if chosen.is_downloading:
                return Model(name, "downloading", 0, message)
            return Model(name, "failed" if chosen.fault else "absent", 0, message)
        lacking = []
        if self.multilingual in self._needed() and not self.multilingual.is_here:
            why = self.multilingual.why_absent
            lacking.append(f"{_FOREIGN}, and the model for them is missing. {why}")
        if not self.reranker.is_here:
            lacking.append(f"`recall` does without its reranker. {self.reranker.why_absent}")
        return Model(name, "ready", embedded, " ".join(lacking))

    def _needed(self) -> list[ModelProvider[Any]]:
        chosen = self.chosen
        is_served = chosen.is_here and chosen.folder.profile == "multilingual"
        wants_more = self._survey.has_foreign_chats and not is_served
        return [chosen, self.reranker, *([self.multilingual] if wants_more else [])]

    def _notice(self, due: list[ModelProvider[Any]]) -> str:
        named = (f"{one.folder.name} ({one.folder.published.download_mb} MB)" for one in due)
        why = f" {_FOREIGN}, and need the multilingual model." if self.multilingual in due else ""
        hub = model.without_login(model.hub())
        return (
            f"Downloading for search, once, from {hub}: {', '.join(named)}.{why} Nothing of "
            "yours is sent. `embeddings = false` in your settings turns this off."
        ) + ("" if self.chosen.is_here else f" {_KEYWORDS}")

    def _download(self, due: list[ModelProvider[Any]]) -> None:
        with self._downloading, self._pool:
            for one in due:
                if not self._is_stopped:
                    one.download(self._pool)
                    one.is_downloading = False
                    self._on_download()
