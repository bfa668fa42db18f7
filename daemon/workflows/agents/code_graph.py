"""Answers questions about the code. It records nothing, as `explain` has all its facts."""

from typing import Annotated

import pydantic

from loregraph.daemon.workflows.task import Agent, Task, World
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.wording import counted, first_few
from loregraph.events.types.findings import Output
from loregraph.projections.queries.code.ask import MOST_CHARS, ask, asked_for_users
from loregraph.projections.queries.code.unread import trace

_MOST_ANSWERS = 10


class CodeGraph(Agent):
    max_components: int = pydantic.Field(24, ge=0, le=500)
    max_abstractions: int = pydantic.Field(16, ge=0, le=500)
    """These two have no effect. Workflows that were written for earlier releases give them."""
    questions: list[Annotated[str, pydantic.Field(max_length=MOST_CHARS)]] = pydantic.Field(
        [], max_length=20
    )
    """In plain words. The answers are in the step's summary."""

    brings_findings = True

    def why_idle(self, task: Task) -> str | None:
        has_changed = task.scope.commits or task.scope.has_left or task.scope.full
        return None if has_changed else "The code has not changed."

    def run(self, task: Task) -> Output:
        answers = [_answer(task.world, asked) for asked in self.questions]
        return Output(
            confidence=1.0,
            summary=" ".join([f"Answered {counted(len(answers), 'question')}.", *answers]),
            # Earlier releases recorded packages and types.
            covers=("code_graph:",),
        )


def _answer(world: World, question: str) -> str:
    with world.reading() as view:
        try:
            traces = [trace(view.code, *used) for used in asked_for_users(view, question)]
            answer = ask(view, question, 1000, traces[0][1] if traces else {})
        except LoregraphError as error:
            return f"“{question}” {error.message}"
    found = [
        f"{hit.title} ({hit.path})" if hit.path not in (None, hit.title) else hit.title
        for hit in answer.results
    ]
    said = f"“{question}” {first_few(found, _MOST_ANSWERS) or 'None found in the parsed code'}."
    unread = first_few([item.path for item in answer.unread])
    return f"{said} Not understood: {unread}." if unread else said
