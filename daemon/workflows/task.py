"""What an agent is, and what it is given: the run's world, and what earlier steps found."""

import contextlib
import statistics
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import pydantic
from msgspec.structs import replace

from loregraph.daemon.batches import batched
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.worker import Stopping
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.daemon.services.llm.session import Llm
from loregraph.daemon.settings import Settings
from loregraph.daemon.workflows.scope import RunScope
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project
from loregraph.events.types.findings import Amendment, Fault, Finding, Output, RelationTo
from loregraph.projections.view import View

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_A_READING = 50
_MOST_PLACES = 4
_ADDED = ("observations", "evidence", "about", "tags", "relations")
_REPLACED = ("name", "type", "significance", "confidence", "is_repeat", "reading")


class RunCancelled(LoregraphError):
    def __init__(self) -> None:
        super().__init__("cancelled", "The run was cancelled.")


@dataclass
class World:
    """The repository as one run sees it. It is the same for all steps."""

    run: str
    scope: RunScope
    project: Project
    base: View
    """Has the code as it is committed. Read its state through `reading`."""
    ledger: Ledger
    settings: Settings
    is_dry: bool = False
    """Nothing may be written or sent."""
    moves_checkpoint: bool = True
    """False for a workflow of the user's own, which may leave out what the usual one would find."""
    cancelled: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self.stopping = threading.Event()
        llm = Llm(self.settings.llm, self.ledger, self.check_cancelled, is_dry=self.is_dry)
        self.llm = None if llm.is_off else llm

    @contextlib.contextmanager
    def reading(self) -> Iterator[View]:
        """Writes wait while this is held, so take what is needed and do the work outside."""
        self.check_cancelled()
        with self.ledger.reading():
            view = View(self.ledger.state, self.base.checkout)
            view.code, view.known_file_history = self.base.code, self.base.known_file_history
            view.ua_graph = self.base.ua_graph
            yield view

    def read_each(self, read: Callable[[View, T], R], items: Sequence[T]) -> list[R]:
        """A few at a time, so that no write waits long."""
        results: list[R] = []
        for batch in batched(items, _ITEMS_A_READING):
            with self.reading() as view:
                results += (read(view, item) for item in batch)
        return results

    def contents(self, blobs: Sequence[str], limit_bytes: int) -> dict[str, bytes]:
        """Without the blobs that are missing or larger."""
        found = read_blobs(Git(self.project.root), blobs, limit_bytes)
        return {blob: content for blob, content in found if isinstance(content, bytes)}

    def check_cancelled(self) -> None:
        if self.stopping.is_set():
            raise Stopping
        if self.cancelled.is_set():
            raise RunCancelled


class Task:
    """One attempt at a step, with the outputs of the steps before it added up."""

    def __init__(
        self,
        world: World,
        outputs: Sequence[Output],
        agents: Set[str],
        faults: Sequence[Fault] = (),
        use_llm: bool = True,
        failed: Set[str] = frozenset(),
    ) -> None:
        """`agents` did their work, or had none. `faults` are those of the last attempt."""
        self.world, self.scope, self.agents, self.faults = world, world.scope, agents, faults
        self.failed = failed
        self.faulty = {fault.finding for fault in faults if not fault.in_reading}
        """A commit, a chat or the code cannot say more at a second look, so these are left out."""
        self.llm = world.llm if use_llm else None
        self.findings = _findings_of(outputs)
        self.confidence = mean(one.confidence for one in outputs if one.findings or one.amendments)
        self.dropped = {finding for one in outputs for finding in one.dropped}
        self.refreshed = {name: about for one in outputs for name, about in one.refreshed.items()}
        self._covers = tuple(start for one in outputs for start in one.covers)

    def retires(self, finding: str) -> bool:
        """Whether an earlier run's finding no longer holds, unless this run has found it again."""
        return finding in self.dropped or finding.startswith(self._covers)


class Agent(pydantic.BaseModel, extra="forbid"):
    """Its fields are the parameters that a workflow may give it.

    A workflow may come with a clone, so none may name a command, an endpoint or a path.
    """

    min_confidence: float = pydantic.Field(0.0, ge=0, le=1)
    """The orchestrator leaves out the agent's findings that are less sure than this."""
    use_llm: bool = True
    """Only if the user has configured one."""

    brings_findings: ClassVar[bool] = False
    runs_without_findings: ClassVar[bool] = False
    prompts_llm: ClassVar[bool] = False

    def why_idle(self, task: Task) -> str | None:
        """Why the step is skipped, if it is."""
        has_work = task.findings or self.brings_findings or self.runs_without_findings
        return None if has_work else "Nothing was found for it."

    def run(self, task: Task, *parts: Any, **_: Any) -> Output:
        """After the task, its parameters name the parts of `Toolbox` that it needs."""
        raise NotImplementedError


def mean(confidences: Iterable[float], otherwise: float = 1.0) -> float:
    return statistics.fmean(list(confidences) or [otherwise])


def present_files(view: View, paths: Iterable[str]) -> tuple[str, ...]:
    """The first few that are still there, by the names that they have now."""
    latest = dict.fromkeys(map(view.file_history.latest_name, paths))
    return tuple(filter(view.has_file, latest))[:_MOST_PLACES]


def _findings_of(outputs: Iterable[Output]) -> list[Finding]:
    findings: dict[str, Finding] = {}
    for output in outputs:
        findings |= {finding.id: finding for finding in output.findings}
        for amendment in output.amendments:
            if amendment.id in findings:
                findings[amendment.id] = _amended(findings[amendment.id], amendment)
        for fault in output.faults:
            if not fault.in_reading:
                findings.pop(fault.finding, None)
            elif fault.finding in findings:
                findings[fault.finding] = replace(findings[fault.finding], reading=None)
    return list(findings.values())


def _amended(finding: Finding, amendment: Amendment) -> Finding:
    changes = {name: value for name in _REPLACED if (value := getattr(amendment, name)) is not None}
    for name in _ADDED:
        changes[name] = tuple(dict.fromkeys([*getattr(finding, name), *getattr(amendment, name)]))
    changes["relations"] = tuple(
        RelationTo(link.type, amendment.retargets.get(link.target, link.target))
        for link in changes["relations"]
    )
    return replace(finding, fields=finding.fields | amendment.fields, **changes)
