"""The agents. Each is a module with `Parameters`, and `run` from a `Task` to an `Output`."""

import importlib
from typing import Any, Protocol, cast

from loregraph.daemon.workflows.task import AgentParameters, Task
from loregraph.events.types.findings import Output

AGENTS = (
    "git_history",
    "vibe_history",
    "code_graph",
    "semantic_analysis",
    "ontology_classification",
    "web_search",
    "insight_generation",
    "observation_generation",
    "documentation_linker",
    "quality_assurance",
    "deduplication",
    "content_validation",
    "persistence",
)


class Agent(Protocol):
    Parameters: type[AgentParameters]

    def run(self, task: Task[Any]) -> Output: ...


def agent_named(name: str) -> Agent:
    return cast(Agent, importlib.import_module(f"{__name__}.{name}"))
