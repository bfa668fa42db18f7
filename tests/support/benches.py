"""Runs single agents on findings of a test's own, against a real engine."""

import contextlib

from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.settings import Settings
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.daemon.workflows.agents import agent_named
from loregraph.daemon.workflows.gathering import gather
from loregraph.daemon.workflows.scope import Scope
from loregraph.daemon.workflows.task import Task, World
from loregraph.events.replies import Evidence
from loregraph.events.support.paths import find_project
from loregraph.events.types.findings import Finding, Output
from loregraph.projections.view import View
from support.watching import running_engine


def finding(number, name, *commits, type="Decision", said=None, **more):
    return Finding(
        id=f"git_history:{number}",
        name=name,
        type=type,
        observations=(said or f"{name}.",),
        evidence=tuple(Evidence(commit=sha) for sha in commits or [f"{number:040x}"]),
        confidence=0.8,
        time_ms=86_400_000 * number,
        **more,
    )


class Bench:
    def __init__(self, engine, repo):
        for worker in [*engine.workers.values()] * 2:
            worker.run_to_end()
        self.engine, self.outputs = engine, {}
        self._project, state = find_project(repo), engine.ledger.state
        self._base = View(state)
        self._base.code = engine.code.view_at(self._project, state.position)
        head = state.checkout("").head
        self._scope = Scope(head, 0, True, (), (), frozenset(state.history.ancestors(head)), False)

    def run(self, findings, *agents, is_dry=False, llm=None, after=()):
        """The findings as the agents leave them, in their order. Those in `after` count as run."""
        world = World(
            *map(self.engine.parts.get, (Ledger, Settings, Indexer, Embedder, Sharing)),
            self._project,
            self._base,
            "run",
            is_dry,
            llm=llm,
        )
        outputs = [Output(confidence=1, summary="", findings=tuple(findings))]
        for name in agents:
            agent, (so_far, before) = agent_named(name), gather(outputs, after)
            task = Task(agent.Parameters(), world, self._scope, so_far, before)
            self.outputs[name] = agent.run(task)
            outputs.append(self.outputs[name])
        return gather(outputs, ())[0]

    @property
    def digests(self):
        return self.engine.ledger.state.digests()


@contextlib.contextmanager
def bench_of(repo):
    with running_engine(repo) as engine:
        yield Bench(engine, repo)
