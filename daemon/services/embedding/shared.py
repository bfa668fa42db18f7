"""The models as a daemon has them: in the user's one model process, which is started on demand."""

import contextlib
import fcntl
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from loregraph.daemon.services.embedding.model import MOST_CHARS, ModelFolder
from loregraph.events.support.errors import LoregraphError
from loregraph.events.wire import environment
from loregraph.events.wire.model_line import Line, Order, Outcome, model_socket

_QUERY_PATIENCE_S = 3.0
_LOAD_PATIENCE_S = 120.0
_LOOK_EVERY_S = 0.2
# One may be ending just as we connect.
_LOAD_ATTEMPTS = 3

_spare_lines: list[Line] = []
"""They keep the process running, and its models loaded."""


class ModelsGone(LoregraphError):
    """It is not the fault of a model's files."""

    def __init__(self, why: object) -> None:
        super().__init__("io", f"The model process does not answer: {why}.")


class BrokenModel(Exception):
    pass


class _Shared:
    """Any thread may use it. Its methods raise `ModelsGone`."""

    is_reranker = False

    def __init__(self, folder: ModelFolder) -> None:
        self.folder, self.identity = folder, folder.identity
        self._model = os.fsencode(folder.path), self.identity, self.is_reranker

    def load(self, *texts: str) -> Outcome:
        """Starts the process if need be, and waits long. May also raise `BrokenModel`."""
        order = Order("load", _sent(texts), *self._model)
        for _ in range(_LOAD_ATTEMPTS - 1):
            with contextlib.suppress(ModelsGone):
                return _ask(order, _LOAD_PATIENCE_S)
        return _ask(order, _LOAD_PATIENCE_S)


class SharedEncoder(_Shared):
    def __init__(self, folder: ModelFolder) -> None:
        super().__init__(folder)
        self.dimensions = len(self.load("Does it run?").vectors[0])

    def encode(self, text: str) -> bytes:
        """For a query, which does not wait for a process to start."""
        return _ask(Order("encode", _sent([text]), *self._model), _QUERY_PATIENCE_S).vectors[0]

    def encode_few(self, texts: Sequence[str]) -> list[bytes]:
        return self.load(*texts).vectors if texts else []

    def encode_many(self, texts: Sequence[str]) -> Generator[list[bytes], None, None]:
        """In parts, some of them empty. Closing it ends the work."""
        order, left = Order("encode_many", _sent(texts), *self._model), len(texts)
        # A line of its own, as hanging up on a spare one would unload the models.
        with _gone_on_failure(), contextlib.closing(_start(model_socket())) as line:
            line.send(order)
            while left:
                try:
                    vectors = _checked(order, line.receive(Outcome, _LOOK_EVERY_S)).vectors
                except TimeoutError:
                    vectors = []
                left -= len(vectors)
                yield vectors


class SharedReranker(_Shared):
    is_reranker = True

    def __init__(self, folder: ModelFolder) -> None:
        super().__init__(folder)
        self.load()

    def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        order = Order("rerank", _sent([question, *passages]), *self._model)
        return _ask(order, _QUERY_PATIENCE_S).scores


def start_early() -> None:
    """So that the process loads its libraries while the daemon loads its own."""
    with contextlib.suppress(ModelsGone), _line(may_start=True):
        pass


def let_go() -> None:
    """The process ends once nobody else uses it."""
    with contextlib.suppress(IndexError):
        while True:
            _spare_lines.pop().close()


def _sent(texts: Sequence[str]) -> list[bytes]:
    return [text[:MOST_CHARS].encode(errors="replace") for text in texts]


def _ask(order: Order, patience_s: float) -> Outcome:
    with _line(may_start=order.op == "load") as line:
        line.send(order)
        outcome = line.receive(Outcome, patience_s)
    return _checked(order, outcome)


def _checked(order: Order, outcome: Outcome) -> Outcome:
    if outcome.fault is None:
        return outcome
    is_broken = order.op == "load" and outcome.is_model_at_fault
    raise (BrokenModel if is_broken else ModelsGone)(outcome.fault)


@contextlib.contextmanager
def _line(*, may_start: bool) -> Iterator[Line]:
    with _gone_on_failure(), contextlib.ExitStack() as unless_done:
        try:
            line = _spare_lines.pop()
        except IndexError:
            path = model_socket()
            line = _start(path) if may_start else Line.to(path, _QUERY_PATIENCE_S)
        # A late reply must never be taken for the next order's.
        unless_done.callback(line.close)
        yield line
        unless_done.pop_all()
    _spare_lines.append(line)


@contextlib.contextmanager
def _gone_on_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        let_go()
        raise ModelsGone(error.strerror or error) from error


def _start(path: Path) -> Line:
    """Unless it runs. We bind its socket, so all can connect while it starts."""
    with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
        return Line.to(path, _QUERY_PATIENCE_S)
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, turn := os.open(path.parent, os.O_RDONLY))
        fcntl.flock(turn, fcntl.LOCK_EX)
        with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
            return Line.to(path, _QUERY_PATIENCE_S)
        path.unlink(missing_ok=True)
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(str(path))
        listener.listen(socket.SOMAXCONN)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.host"],
            stdin=listener.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
            # It outlives this daemon, and needs none of its keys.
            env={n: value for n, value in os.environ.items() if n not in environment.VARIABLES},
        )
        threading.Thread(target=process.wait, name="models", daemon=True).start()
        return Line.to(path, _QUERY_PATIENCE_S)
