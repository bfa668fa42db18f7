"""What a handler is given besides its request."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from loregraph.daemon.core.indexer import IndexUnfit
from loregraph.daemon.core.jobs import Jobs
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.engine import Engine
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.tips import find_commit
from loregraph.daemon.handlers.moments import resolve_as_of
from loregraph.daemon.handlers.views import old_code
from loregraph.daemon.sources.code.workspace import Workspace
from loregraph.events.replies import Answer
from loregraph.events.requests.base import Moment, Query
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.paths import Project
from loregraph.events.wire.daemon_lock import Presence
from loregraph.projections.queries.caveats import history_caveats
from loregraph.projections.queries.chats.naming import mark_gone
from loregraph.projections.view import View

CodeUse = Literal["unused", "wanted", "needed"]
_CODE_PATIENCE_S = 3.0
AnswerT = TypeVar("AnswerT", bound=Answer)


class Services(msgspec.Struct, frozen=True):
    engine: Engine
    jobs: Jobs
    presence: Presence
    stop: Callable[[], None]


class Call(msgspec.Struct, frozen=True):
    services: Services
    project: Project
    """The checkout that asks."""
    cwd: Path
    request_id: str | None

    @property
    def engine(self) -> Engine:
        return self.services.engine

    @property
    def checkout(self) -> str:
        return self.engine.ledger.as_stored(self.project.checkout)

    def answer(
        self,
        request: Query,
        query: Callable[[View], AnswerT],
        code: CodeUse = "unused",
        *,
        is_settled: bool = False,
    ) -> AnswerT:
        """Run a query on a settled state, and have its answer say how fresh it is."""
        if request.at is not None and request.as_of is not None:
            raise bad_request("Give --at or --as-of, and not both.")
        moments = [(request.at, request.as_of)]
        try:
            return self.answer_between(moments, query, code, is_settled=is_settled)
        except IndexUnfit:
            self.engine.workers["index"].request()
            return self.answer_between(moments, query, code)

    def answer_between(
        self,
        moments: list[tuple[Moment | None, str | None]],
        query: Callable[..., AnswerT],
        code: CodeUse = "unused",
        *,
        is_settled: bool = False,
    ) -> AnswerT:
        """As `answer`, with a view for each pair of `at` and `as_of`."""
        engine, ledger = self.engine, self.engine.ledger
        if not is_settled:
            engine.settle(self.project)
        if (error := engine.workers["git"].error) and not ledger.state.position:
            raise LoregraphError(error.code, error.message)
        resolved = [
            (
                None if at is None else ledger.log.position_at(at, now_ms()),
                None if as_of is None else resolve_as_of(ledger, self.project, as_of),
            )
            for at, as_of in moments
        ]
        views = [View(ledger.state, self.checkout, at, as_of) for at, as_of in resolved]
        for view in views if code != "unused" else ():
            self._add_code(view, is_needed=code == "needed")
        # Taken first: work that ends during the query may be missing from the answer.
        pending, freshness = engine.pending(), engine.freshness(self.project)
        pending.pop("export", None)
        with ledger.lock:
            state = ledger.state
            answer = query(*views)
            answer.position = state.position if resolved[-1][0] is None else resolved[-1][0]
            answer.notes += history_caveats(state)
            mark_gone(answer, state.sessions)
        answer.notes += engine.failures()
        answer.pending, answer.freshness = pending, freshness
        return answer

    def workspace(self) -> Workspace:
        engine = self.engine
        if self.checkout not in engine.code.workspaces:
            # A restart links the code again, which is soon done.
            engine.workers["code"].wait_briefly(time.monotonic() + _CODE_PATIENCE_S)
        if (found := engine.code.workspaces.get(self.checkout)) is not None:
            return found
        if error := engine.workers["git"].error or engine.workers["code"].error:
            raise LoregraphError(error.code, error.message)
        made = engine.workers["code"].progress
        how_far = f"{made.done:,} of {made.total:,} files" if made else "history comes first"
        raise LoregraphError(
            "indexing", f"Indexing is under way ({how_far}). Ask again in a moment."
        )

    def whole_view(self) -> View:
        """The present, with all of the checkout's code, whichever folder asks."""
        view = View(self.engine.ledger.state, self.checkout)
        self._add_code(view, is_needed=True)
        view.scope = ""
        return view

    def _add_code(self, view: View, *, is_needed: bool) -> None:
        engine = self.engine
        view.scope = "" if self.cwd == self.project.root else self.shown(self.cwd)
        view.foreign = engine.foreign.graph(self.checkout, view.at)
        if not view.is_now:
            view.code = old_code(engine, self.project, self.checkout, view.at, view.as_of)
        elif space := self.workspace() if is_needed else engine.code.workspaces.get(self.checkout):
            view.code, view.known_past = space.view, space.past

    def revision(self, text: str) -> str | None:
        return find_commit(Git(self.project.root), text)

    def destination(self, out: str, name: str) -> Path:
        """The file that `--out` means: in a folder, it is called `name`."""
        path = self.locate(out)
        return path / name if out.endswith("/") or path.is_dir() else path

    def in_checkout(self, path: str) -> str:
        """Made relative to the root, from the caller's folder unless only the root has it."""
        root, named = self.project.root, self.locate(path)
        if not os.path.lexists(named) and os.path.lexists(root / path):
            named = root / path
        if os.path.isabs(shown := self.shown(Path(os.path.normpath(named)))):
            raise bad_request(f"{path} is outside this checkout.")
        return shown

    def locate(self, path: str) -> Path:
        """A path that the caller named, which is relative to the caller's folder."""
        if not path or "\0" in path:
            raise bad_request(f"{path!r} is not a path.")
        return self.cwd / path

    def shown(self, path: Path) -> str:
        root = self.project.root
        real = path.parent.resolve() / path.name
        return str(real.relative_to(root) if real.is_relative_to(root) else real)
