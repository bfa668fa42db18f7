"""A run's events: appended as it goes, and folded into what the orchestrator must remember."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from loregraph.daemon.core.ledger import Ledger, now_ms
from loregraph.events.types import runs
from loregraph.events.types.base import Event
from loregraph.events.types.findings import Fault, Output
from loregraph.projections.runs.fold import RunRow, started


class Journal:
    """All that a run knows is in its events, which is why it can be resumed."""

    def __init__(self, start: runs.RunStarted, earlier: Sequence[Event] | None = None) -> None:
        """`earlier` are the events of a run that is resumed."""
        self.start, self.row = start, started(start)
        self.outputs: dict[str, Output] = {}
        self.faults: dict[str, list[Fault]] = defaultdict(list)
        """All that quality assurance has found, by the finding."""
        self.retries = Counter[str]()
        self._is_resumed = earlier is not None
        self._ledger: Ledger | None = None
        self.record(*earlier or ())

    @classmethod
    def of_logged(cls, ledger: Ledger, row: RunRow) -> "Journal":
        logged = ledger.log.events_at(row.positions)
        start, *rest = (event for position in row.positions if (event := logged[position]))
        assert isinstance(start, runs.RunStarted)
        return cls(start, rest)

    def begin(self, ledger: Ledger | None) -> None:
        """A dry run has no ledger."""
        self._ledger = ledger
        self.record(runs.RunResumed(self.start.run, now_ms()) if self._is_resumed else self.start)

    def record(self, *events: Event) -> None:
        """In one transaction, so that no crash comes between a step's end and what it led to."""
        if self._ledger:
            self._ledger.append(list(events))
        for event in events:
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

    def faults_of(self, agent: str) -> list[Fault]:
        """Those that it could mend. Saying what is already known is no such mistake."""
        return [
            fault
            for found in self.faults.values()
            for fault in found
            if fault.kind != "novelty"
            if agent == ("semantic_analysis" if fault.in_reading else fault.finding.split(":")[0])
        ]
