"""Architectural changes, decisions, and how the code evolved."""

from loregraph.daemon.analysis.task import AgentParameters, Task
from loregraph.events.findings import Output


class Parameters(AgentParameters):
    pass


def run(task: Task[Parameters]) -> Output:
    return Output(confidence=0.0, summary="Not built yet.")
