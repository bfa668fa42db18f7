"""A run's events: appended as it goes, and folded into what the orchestrator must remember."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from loregraph.events.types import runs
from loregraph.events.types.base import Event
from loregraph.events.types.findings import Fault, Output
from loregraph.projections.runs.fold import started


class Journal:
    """All that a run knows is in its events, which is why it can be resumed."""

    def __init__(
        self,
        start: runs.RunStarted,
        append: Callable[[list[Event]], object],
        earlier: Iterable[Event] = (),
    ) -> None:
        self.row = started(start)
        self.outputs: dict[str, Output] = {}
        self.faults: dict[str, list[Fault]] = defaultdict(list)
        """All that quality assurance has found, by the finding."""
        self.retries: dict[str, int] = defaultdict(int)
        self._append = append
        for event in earlier:
            self._fold(event)

    def record(self, *events: Event) -> None:
        """In one transaction, so that no crash comes between a step's end and what it led to."""
        self._append(list(events))
        for event in events:
            self._fold(event)

    def _fold(self, event: Event) -> None:
        self.row.fold(event, 0)
        match event:
            case runs.StepEnded(state="done"):
                self.outputs[event.step] = event.output
                for fault in event.output.faults:
                    self.faults[fault.finding].append(fault)
            case runs.RouteDecided():
                self.retries[event.step] += event.decision == "retry"
                for name in event.repeats:
                    self.outputs.pop(name, None)
                if event.decision == "skip":
                    self.outputs.pop(event.step, None)
