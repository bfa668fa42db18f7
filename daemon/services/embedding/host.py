"""The user's one model process. Its standard input is the socket on which it listens.

A model stays loaded while a connection that has used it is open, and the process ends soon after
the last connection. Each has a thread. Long work goes to other processes, as a thread of low
priority would keep the interpreter's lock from a query whenever it had to wait for a core.
"""

import contextlib
import importlib
import os
import signal
import socket
import threading
import time
import weakref
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from loregraph.daemon.batches import batched
from loregraph.daemon.core.pool import Pool
from loregraph.daemon.services.embedding.model import ModelFolder
from loregraph.events.support.files import signature
from loregraph.events.wire.model_line import Line, Order, Outcome

if TYPE_CHECKING:
    from loregraph.daemon.services.embedding.encoder import Encoder, Reranker

_TEXTS_A_TASK = 16
_PROCESSES = 2
_TICK_S = 0.5
# Longer than a daemon takes between two batches.
_WORKERS_STAY_S = 5.0


class _Host:
    def __init__(self, listener: socket.socket) -> None:
        self._listener, self._path = listener, listener.getsockname()
        self._bound = signature(self._path)
        self._models = weakref.WeakValueDictionary[tuple[bytes, bytes], "Encoder | Reranker"]()
        self._loading, self._counting = threading.Lock(), threading.Lock()
        self._pool, self._pool_users, self._pool_used = Pool(_PROCESSES), 0, 0.0

    def serve(self) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: self._end())
        with contextlib.suppress(ImportError):  # Whoever asks for a model is told.
            importlib.import_module(f"{__package__}.encoder")
        self._listener.settimeout(_TICK_S)
        threads: list[threading.Thread] = []
        while True:
            threads = [thread for thread in threads if thread.is_alive()]
            try:
                line = Line(self._listener.accept()[0])
                threads.append(threading.Thread(target=self._attend, args=(line,), daemon=True))
                threads[-1].start()
            except TimeoutError:
                if not threads:
                    self._end()
            with self._counting:
                if not self._pool_users and time.monotonic() - self._pool_used > _WORKERS_STAY_S:
                    self._pool.kill()
                    self._pool.close()

    def _end(self) -> NoReturn:
        if signature(self._path) == self._bound:
            Path(self._path).unlink(missing_ok=True)
        self._pool.kill()
        os._exit(0)

    def _attend(self, line: Line) -> None:
        held: set[Encoder | Reranker] = set()
        with contextlib.closing(line), contextlib.suppress(OSError):
            while True:
                for outcome in self._outcomes(line.receive(Order), held):
                    line.send(outcome)

    def _outcomes(self, order: Order, held: "set[Encoder | Reranker]") -> Iterator[Outcome]:
        texts = [text.decode() for text in order.texts]
        if order.op == "stop":
            self._end()
        try:
            if order.op == "pid":
                yield Outcome(pid=os.getpid())
            elif order.op == "encode_many":
                yield from self._encode_many(_folder(order), texts)
            else:
                held.add(model := self._loaded(order))
                yield _run(model, texts)
        except Exception as error:
            is_ours = isinstance(error, ImportError | MemoryError | BrokenExecutor)
            yield Outcome(fault=str(error) or type(error).__name__, is_model_at_fault=not is_ours)

    def _loaded(self, order: Order) -> "Encoder | Reranker":
        if model := self._models.get(key := (order.folder, order.identity)):
            return model
        with self._loading:
            from loregraph.daemon.services.embedding.encoder import Encoder, Reranker

            kind = Reranker if order.is_reranker else Encoder
            model = self._models[key] = self._models.get(key) or kind(_folder(order))
            return model

    def _encode_many(self, folder: ModelFolder, texts: list[str]) -> Iterator[Outcome]:
        """Those of several repositories take turns, as each has only a few tasks ahead."""
        from loregraph.daemon.services.embedding.encoder import encode_all

        def give_up(_: object) -> NoReturn:
            raise BrokenExecutor("a worker has died")

        tasks = ((folder, batch) for batch in batched(texts, _TEXTS_A_TASK))
        with self._counting:
            self._pool_users += 1
        try:
            yield from map(Outcome, self._pool.map(encode_all, tasks, give_up))
        finally:
            with self._counting:
                self._pool_users, self._pool_used = self._pool_users - 1, time.monotonic()


def _folder(order: Order) -> ModelFolder:
    return ModelFolder(Path(os.fsdecode(order.folder)))


def _run(model: "Encoder | Reranker", texts: list[str]) -> Outcome:
    from loregraph.daemon.services.embedding.encoder import Encoder

    if isinstance(model, Encoder):
        return Outcome(vectors=list(map(model.encode, texts)))
    return Outcome(scores=model.scores(texts[0], texts[1:]) if texts else [])


if __name__ == "__main__":
    _Host(socket.socket(fileno=0)).serve()
