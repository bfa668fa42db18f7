"""What an agent is given: parameters, what is new, what earlier steps found, and the world."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import pydantic

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.worker import Stopping
from loregraph.daemon.services.llm.session import Llm
from loregraph.daemon.settings import Settings
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.daemon.workflows.scope import Scope
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import Project
from loregraph.events.types.findings import Fault, Finding
from loregraph.projections.view import View


class AgentParameters(pydantic.BaseModel, extra="forbid"):
    """A workflow may come with a clone, so none may name a command, an endpoint or a path."""

    min_confidence: float = pydantic.Field(0.0, ge=0, le=1)
    """The orchestrator leaves out the agent's findings that are less sure than this."""
    use_llm: bool = True
    """Only if the user has configured one."""


P = TypeVar("P", bound=AgentParameters)


class Cancelled(LoregraphError):
    def __init__(self) -> None:
        super().__init__("cancelled", "The run was cancelled.")


@dataclass(frozen=True)
class World:
    ledger: Ledger
    settings: Settings
    indexer: Indexer
    embedder: Embedder
    sharing: Sharing
    project: Project
    base: View
    """Has the code as it is committed. Read it through `reading`."""
    run: str
    is_dry: bool = False
    """Nothing may be written or sent."""
    moves_checkpoint: bool = True
    """False for a workflow of the user's own, which may leave out what the usual one would find."""
    llm: Llm | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)
    stopping: threading.Event = field(default_factory=threading.Event)

    @contextlib.contextmanager
    def reading(self) -> Iterator[View]:
        """Writes wait while this is held, so take what is needed and do the work outside."""
        self.check_cancelled()
        with self.ledger.reading():
            view = View(self.ledger.state, self.base.checkout)
            view.code, view.known_past = self.base.code, self.base.known_past
            view.foreign = self.base.foreign
            yield view

    def check_cancelled(self) -> None:
        if self.stopping.is_set():
            raise Stopping
        if self.cancelled.is_set():
            raise Cancelled


@dataclass(frozen=True)
class Before:
    """What the steps before one say of the findings of earlier runs."""

    covers: tuple[str, ...] = ()
    dropped: dict[str, str] = field(default_factory=dict)
    refreshed: dict[str, tuple[str, ...]] = field(default_factory=dict)
    agents: frozenset[str] = frozenset()
    """Those that did their work, or had none to do."""

    def retires(self, finding: str) -> bool:
        """Unless this run has found it again."""
        return finding in self.dropped or finding.startswith(self.covers)


@dataclass(frozen=True)
class Task(Generic[P]):
    parameters: P
    world: World
    scope: Scope
    findings: Sequence[Finding] = ()
    before: Before = field(default_factory=Before)
    confidence: float = 1.0
    """Of the steps before it."""
    faults: Sequence[Fault] = ()
    """On a retry, what was wrong with the last attempt."""

    @property
    def llm(self) -> Llm | None:
        return self.world.llm if self.parameters.use_llm else None
