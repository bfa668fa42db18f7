"""What every handler needs: who asks, and a settled view to answer from."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from loregraph.daemon.core.bulk_masking import with_masked_keys
from loregraph.daemon.core.indexer import IndexUnfit
from loregraph.daemon.core.ledger import Ledger, now_ms
from loregraph.daemon.core.scheduler import QUERY_PATIENCE_S, Scheduler
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.tips import find_commit, list_tree
from loregraph.daemon.handlers.strangers import Strangers
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.code.ua_graph import UaGraphSource
from loregraph.daemon.sources.code.workspace import Workspace
from loregraph.daemon.sources.git.edits import Edits
from loregraph.daemon.sources.git.source import GitSource
from loregraph.events.replies import Answer, Freshness
from loregraph.events.requests.base import Moment, Query
from loregraph.events.support import limits
from loregraph.events.support.dates import parse_date
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.paths import Project
from loregraph.projections.git.checkouts import Checkout
from loregraph.projections.queries.caveats import history_caveats, lost_files, mark_gone
from loregraph.projections.view import AsOf, View

CodeUse = Literal["unused", "wanted", "needed"]
_CODE_PATIENCE_S = 3.0
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:$|[T ])")
AnswerT = TypeVar("AnswerT", bound=Answer)


class Caller(NamedTuple):
    project: Project
    """The checkout that asks."""
    cwd: Path
    request_id: str | None


class Call:
    """Who asks, and the state as they see it."""

    def __init__(
        self,
        caller: Caller,
        ledger: Ledger,
        scheduler: Scheduler,
        git: GitSource,
        edits: Edits,
        code: CodeSource,
        ua_graph: UaGraphSource,
        strangers: Strangers,
    ) -> None:
        self.project, self.cwd, self.request_id = caller
        self.ledger, self.checkout = ledger, ledger.as_stored(caller.project.checkout)
        self._scheduler, self._git, self._edits = scheduler, git, edits
        self._code, self._ua_graph, self._strangers = code, ua_graph, strangers

    @property
    def git(self) -> Git:
        return Git(self.project.root)

    def present(self) -> View:
        """The state as it is, unsettled and with no code."""
        return View(self.ledger.state, self.checkout)

    def checked_out(self) -> Checkout:
        return self.ledger.state.checkout(self.checkout)

    def settle(self, patience_s: float = QUERY_PATIENCE_S) -> None:
        self._scheduler.settle(self.project, patience_s)

    def catch_up(self) -> None:
        self._scheduler.catch_up()

    def freshness(self) -> Freshness:
        edits = self._edits.paths.get(self.project.checkout)
        if self._git.worker.progress is not None:
            return "stale"
        if not self._git.has_scanned(self.project):
            return "unknown"
        if self._git.may_be_behind(self.project):
            return "stale"
        if edits is None:
            return "unknown"
        return "dirty" if edits else "fresh"

    def view(self, request: Query, code: CodeUse = "unused") -> View:
        """The settled state, at the moment that the request names. No lock is held afterwards."""
        if request.at is not None and request.as_of is not None:
            raise bad_request("Give --at or --as-of, and not both.")
        self.settle()
        view = self.view_at(request.at, request.as_of)
        if code != "unused":
            self._add_code(view, is_needed=code == "needed")
        return view

    def view_at(self, at: Moment | None, as_of: str | None) -> View:
        # The state is taken first, so that the view is never newer than its files' names.
        ledger, state = self.ledger, self.ledger.state
        if (error := self._git.worker.error) and not ledger.position:
            raise LoregraphError(error.code, error.message)
        position = None if at is None else ledger.log.position_at(at, now_ms())
        then = None if as_of is None else self.as_of(as_of)
        view = View(state, self.checkout, position, then)
        view.strangers_chats = self._strangers.chats(self.git)
        return view

    def as_of(self, text: str) -> AsOf:
        """The moment that a date or a revision names."""
        git, ledger = self.git, self.ledger
        commit = None if _ISO_DAY.match(text) else find_commit(git, text)
        with ledger.reading():
            history = ledger.state.history
            if commit is None:
                try:
                    time_ms = parse_date(text, day_end=True, now_ms=now_ms())
                except ValueError as error:
                    raise bad_request(f"git knows no such revision, and {error}.") from error
                found = history.first_parent_at(self.checked_out().head, time_ms)
            elif commit in history.commits:
                found, time_ms = commit, history.commits[commit].time_ms
            else:
                message = (
                    f"{text!r} is not in the indexed history: no branch or tag reaches it yet."
                )
                raise LoregraphError("not_found", message)
        files = with_masked_keys(list_tree(git, found), ledger.as_stored) if found else {}
        return AsOf(time_ms, found, files, commit is not None)

    def answer(
        self, request: Query, query: Callable[[View], AnswerT], code: CodeUse = "unused"
    ) -> AnswerT:
        return self.answer_from(self.view(request, code), query)

    def answer_from(self, view: View, query: Callable[[View], AnswerT]) -> AnswerT:
        """Run a query under the shared lock, and have its answer say how fresh it is."""
        try:
            return self._answer_from(view, query)
        except IndexUnfit:
            self.settle()
            return self._answer_from(view, query)

    def _answer_from(self, view: View, query: Callable[[View], AnswerT]) -> AnswerT:
        # Taken first: work that ends during the query may be missing from the answer.
        pending, freshness = self._scheduler.pending(), self.freshness()
        pending.pop("export", None)
        with self.ledger.reading():
            self.ledger.check_not_erased_since(view.state.last_erasure)
            answer = query(view)
            answer.position = view.state.position if view.at is None else view.at
            answer.notes += history_caveats(view.state) + lost_files(view.code.lost)
            mark_gone(answer, view.state.sessions)
        answer.notes += self._scheduler.failures()
        answer.pending, answer.freshness = pending, freshness
        return answer

    def workspace(self) -> Workspace:
        if self.checkout not in self._code.workspaces:
            # A restart links the code again, which is soon done.
            self._code.worker.wait_briefly(time.monotonic() + _CODE_PATIENCE_S)
        if (found := self._code.workspaces.get(self.checkout)) is not None:
            return found
        if error := self._git.worker.error or self._code.worker.error:
            raise LoregraphError(error.code, error.message)
        made = self._code.worker.progress
        how_far = f"{made.done:,} of {made.total:,} files" if made else "history comes first"
        raise LoregraphError(
            "indexing", f"Indexing is under way ({how_far}). Ask again in a moment."
        )

    def whole_view(self) -> View:
        """The present, with all of the checkout's code, whichever folder asks."""
        view = self.present()
        self._add_code(view, is_needed=True)
        view.scope = ""
        return view

    def committed_view(self) -> View:
        """As `whole_view`, with a copy of HEAD's code, which no edit changes."""
        view = self.whole_view()
        view.code = self._code.view_at(self.project, view)
        return view

    def with_code_at_hand(self, view: View) -> View:
        if space := self._code.workspaces.get(self.checkout):
            view.code, view.known_file_history = space.view, space.file_history
        return view

    def _add_code(self, view: View, *, is_needed: bool) -> None:
        view.scope = "" if self.cwd == self.project.root else self.shown(self.cwd)
        view.ua_graph = self._ua_graph.graph(self.checkout, view.at)
        if not view.is_now:
            view.code = self._code.view_at(self.project, view)
        else:
            if is_needed:
                self.workspace()
            self.with_code_at_hand(view)

    def revision(self, text: str) -> str | None:
        return find_commit(self.git, text)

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


def check_query_size(text: str) -> None:
    if len(text.encode()) > limits.QUERY_BYTES:
        raise LoregraphError(
            "too_large", f"A query may be {limits.QUERY_BYTES // limits.MB} MB at most."
        )
