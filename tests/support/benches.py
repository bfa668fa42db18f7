"""Runs single agents on findings of a test's own, against a real daemon."""

import contextlib

from loregraph.daemon.settings import Settings
from loregraph.daemon.workflows.agents import AGENTS, Toolbox
from loregraph.daemon.workflows.scope import RunScope
from loregraph.daemon.workflows.task import Task, World
from loregraph.events.support.paths import find_project
from loregraph.events.types.findings import Finding, Output
from loregraph.events.types.values import Evidence
from loregraph.projections.view import View
from support.watching import running_daemon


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
    def __init__(self, daemon, repo):
        for worker in [*daemon.workers.values()] * 2:
            worker.run_to_end()
        self.daemon, self.outputs = daemon, {}
        self._project, state = find_project(repo), daemon.ledger.state
        self._base = View(state)
        self._base.code = daemon.code.view_at(self._project, self._base)
        head = state.checkout("").head
        self._scope = RunScope(
            head, 0, True, (), (), frozenset(state.history.ancestors(head)), False
        )

    def run(self, findings, *agents, is_dry=False, after=()):
        """The findings as the agents leave them, in their order. Those in `after` count as run."""
        settings, toolbox = map(self.daemon.parts.get, (Settings, Toolbox))
        ledger = self.daemon.ledger
        world = World("run", self._scope, self._project, self._base, ledger, settings, is_dry)
        outputs = [Output(confidence=1, summary="", findings=tuple(findings))]
        for name in agents:
            self.outputs[name] = toolbox.run(AGENTS[name](), Task(world, outputs, set(after)))
            outputs.append(self.outputs[name])
        return Task(world, outputs, set()).findings

    @property
    def digests(self):
        return self.daemon.ledger.state.digests()


@contextlib.contextmanager
def bench_of(repo):
    with running_daemon(repo) as daemon:
        yield Bench(daemon, repo)
