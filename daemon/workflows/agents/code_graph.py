"""The code's structure: its components and abstractions, and answers to questions about it."""

from typing import Annotated

import pydantic

from loregraph.daemon.analysers.structure.abstractions import abstraction, main_types, type_name
from loregraph.daemon.analysers.structure.components import component, main_parts
from loregraph.daemon.analysers.structure.outline import outline_of
from loregraph.daemon.workflows.task import Agent, Task, World, mean
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.wording import counted, first_few
from loregraph.events.types.findings import Output
from loregraph.projections.queries.code.ask import MOST_CHARS, ask

_MOST_ANSWERS = 10


class CodeGraph(Agent):
    max_components: int = pydantic.Field(24, ge=0, le=500)
    max_abstractions: int = pydantic.Field(16, ge=0, le=500)
    questions: list[Annotated[str, pydantic.Field(max_length=MOST_CHARS)]] = pydantic.Field(
        [], max_length=20
    )
    """In plain words. The answers are in the step's summary."""

    brings_findings = True

    def why_idle(self, task: Task) -> str | None:
        has_changed = task.scope.commits or task.scope.has_left or task.scope.full
        return None if has_changed else "The code has not changed."

    def run(self, task: Task) -> Output:
        world = task.world
        outline = outline_of(world.base.code)
        types = main_types(outline, self.max_abstractions)
        parts = main_parts(outline, self.max_components, set(types))
        with world.reading() as view:
            touches = {path: list(view.file_history.of(path)) for path in outline.into}
        names = {part.place: part.name for part in parts}
        names |= {":".join(named): type_name(outline, named) for named in types}
        findings = [component(outline, part, names, touches) for part in parts]
        findings += [abstraction(outline, named, names, touches) for named in types]
        summary = (
            f"Found {counted(len(parts), 'component')} and {counted(len(types), 'abstraction')} "
            f"in {counted(len(outline.into), 'source file')}."
        )
        return Output(
            confidence=mean(finding.confidence for finding in findings),
            summary=" ".join([summary, *(_answer(world, asked) for asked in self.questions)]),
            findings=tuple(findings),
            covers=("code_graph:",),
            counts={"components": len(parts), "abstractions": len(types)},
        )


def _answer(world: World, question: str) -> str:
    with world.reading() as view:
        try:
            answer = ask(view, question, limit=1000)
        except LoregraphError as error:
            return f"“{question}” {error.message}"
    found = [
        f"{hit.title} ({hit.path})" if hit.path not in (None, hit.title) else hit.title
        for hit in answer.results
    ]
    return f"“{question}” {first_few(found, _MOST_ANSWERS) or 'None found'}."
