"""Workflows: graphs of steps, read from YAML and checked before anything runs."""

import functools
import graphlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import pydantic
import yaml

from loregraph.daemon.workflows.agents import AGENTS
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited
from loregraph.events.support.paths import Project, stays_inside

INCREMENTAL, COMPLETE = "incremental-analysis", "complete-analysis"
WORKFLOWS_FOLDER = ".data/workflows"
_BUILT_IN = Path(__file__).with_name("built_in")
_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"
_MOST_STEPS = 50
_MOST_BYTES = 64_000
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Spec(pydantic.BaseModel, coerce_numbers_to_str=True):
    @pydantic.model_validator(mode="before")
    @classmethod
    def _keys_in_any_case(cls, given: object) -> object:
        return {_spelled(str(k)): v for k, v in given.items()} if isinstance(given, dict) else given


class StepSpec(_Spec, extra="forbid", str_strip_whitespace=True):
    name: str = pydantic.Field("", pattern=_NAME)
    agent: str
    needs: list[str] = pydantic.Field(
        [], validation_alias=pydantic.AliasChoices("needs", "dependencies", "depends_on")
    )
    parameters: dict[str, Any] = {}
    retries: int = pydantic.Field(1, ge=0, le=5)
    optional: bool = False
    """If it fails it is skipped, and the user is not troubled."""

    @pydantic.field_validator("needs", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value or []

    @pydantic.model_validator(mode="after")
    def _suits_its_agent(self) -> "StepSpec":
        self.agent = _spelled(self.agent)
        self.name = _spelled(self.name) or self.agent
        self.needs = list(dict.fromkeys(map(_spelled, self.needs)))
        if self.agent not in AGENTS:
            raise ValueError(f"there is no agent {self.agent!r}; the agents: {', '.join(AGENTS)}")
        model = AGENTS[self.agent]
        try:
            model.model_validate(self.parameters)
        except pydantic.ValidationError as error:
            takes = ", ".join(model.model_fields)
            raise ValueError(f"{_explained(error)} ({self.agent} takes {takes})") from error
        return self


class WorkflowSpec(_Spec, extra="forbid"):
    version: int = pydantic.Field(1, ge=1, le=1)
    name: str = pydantic.Field(pattern=_NAME)
    description: str = pydantic.Field("", max_length=1000)
    scope: Literal["incremental", "complete"] = "incremental"
    steps: list[StepSpec] = pydantic.Field(min_length=1, max_length=_MOST_STEPS)

    @pydantic.field_validator("scope", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @pydantic.model_validator(mode="after")
    def _is_a_sound_graph(self) -> "WorkflowSpec":
        names = [step.name for step in self.steps]
        for step in self.steps:
            if names.count(step.name) > 1:
                raise ValueError(f"two steps are named {step.name!r}")
            if unknown := sorted(set(step.needs) - set(names)):
                raise ValueError(f"{step.name!r} needs {unknown[0]!r}, which is no step")
        try:
            self.order()
        except graphlib.CycleError as error:
            raise ValueError(f"the steps go in a circle: {' → '.join(error.args[1])}") from error
        for step in self.steps:
            if step.agent == "persistence":
                self._check_persistence(step)
        return self

    def _check_persistence(self, step: StepSpec) -> None:
        if len(before := self.before(step.name)) < len(self.steps) - 1:
            raise ValueError(f"{step.name!r} must come after every other step")
        checks = [other for other in before if other.agent == "quality_assurance"]
        checked = {other.name for check in checks for other in self.before(check.name)}
        for other in before:
            if AGENTS[other.agent].brings_findings and other.name not in checked:
                raise ValueError(f"{other.name!r} needs a quality_assurance step after it")

    def step(self, name: str) -> StepSpec:
        return next(step for step in self.steps if step.name == name)

    @functools.cached_property
    def ancestors(self) -> dict[str, set[str]]:
        """For each step, all that it depends on. They come in an order in which they can run."""
        needs = {step.name: step.needs for step in self.steps}
        found: dict[str, set[str]] = {}
        for name in graphlib.TopologicalSorter(needs).static_order():
            found[name] = set(needs[name]).union(*(found[need] for need in needs[name]))
        return found

    def order(self) -> list[StepSpec]:
        return [self.step(name) for name in self.ancestors]

    def before(self, name: str) -> list[StepSpec]:
        return [step for step in self.order() if step.name in self.ancestors[name]]

    def after(self, name: str) -> list[StepSpec]:
        return [step for step in self.order() if name in self.ancestors[step.name]]

    def with_parameters(self, parameters: Mapping[str, Mapping[str, Any]]) -> "WorkflowSpec":
        parameters = {_spelled(name): values for name, values in parameters.items()}
        if unknown := sorted(parameters.keys() - {step.name for step in self.steps}):
            steps = ", ".join(step.name for step in self.steps)
            raise _unfit(self.name, f"it has no step {unknown[0]!r}; its steps: {steps}")
        document = self.model_dump()
        for step in document["steps"]:
            step["parameters"] |= parameters.get(step["name"], {})
        return _validated(document, self.name)


def workflow_files(project: Project) -> Iterator[tuple[str, Path, str | None]]:
    """Each one's name and file, and its path from the root unless it is built in."""
    yield from ((name, _BUILT_IN / "analysis.yaml", None) for name in (INCREMENTAL, COMPLETE))
    if stays_inside(project.root, folder := project.root / WORKFLOWS_FOLDER) and folder.is_dir():
        for file in sorted(folder.iterdir()):
            if file.suffix.lower() in (".yaml", ".yml"):
                yield file.stem, file, f"{WORKFLOWS_FOLDER}/{file.name}"


def find_workflow(project: Project, name: str) -> WorkflowSpec:
    """The project's own file takes the place of a built-in workflow of that name."""
    files = list(workflow_files(project))
    for found, file, path in reversed(files):
        if found.lower() == name.strip().lower():
            return read_workflow(project, found, file, path)
    known = ", ".join(dict.fromkeys(found for found, _, _ in files))
    raise LoregraphError("not_found", f"There is no workflow {name[:80]!r}. There are: {known}.")


def read_workflow(project: Project, name: str, file: Path, path: str | None) -> WorkflowSpec:
    if path is not None and not stays_inside(project.root, file):
        raise _unfit(path, "it is a link that leads out of the checkout")
    try:
        text = decode_text(read_limited(file, _MOST_BYTES, within=project.root if path else None))
        _check_shape(text)
        document = yaml.load(text, _LOADER)
    except (OSError, LoregraphError, yaml.YAMLError, ValueError) as error:
        why = " ".join(str(error).split()).replace('in "<unicode string>", ', "at ")
        raise _unfit(path or name, why) from error
    except (LookupError, AttributeError, TypeError, ArithmeticError) as error:
        # PyYAML lets these out for such as `!!bool maybe`.
        raise _unfit(path or name, "a value does not suit its `!!` tag") from error
    if not isinstance(document, dict):
        raise _unfit(path or name, "it must be a mapping that has `steps`")
    if path is None and name == COMPLETE:
        document |= {"scope": "complete", "description": "Analyses all commits and chats anew."}
    return _validated({**document, "name": name}, path or name)


def _spelled(name: str) -> str:
    return name.lower().replace("-", "_").replace(" ", "_")


def _check_shape(text: str) -> None:
    """Aliases can make a small file huge, and deep nesting overflows the parser's stack."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > limits.JSON_NESTING:
            raise ValueError("it uses an alias, or is nested too deeply")


def _validated(document: dict[str, Any], shown: str) -> WorkflowSpec:
    try:
        return WorkflowSpec.model_validate(document)
    except pydantic.ValidationError as error:
        raise _unfit(shown, _explained(error)) from error


def _explained(error: pydantic.ValidationError) -> str:
    fault = error.errors()[0]
    where = " ".join(str(part + 1) if isinstance(part, int) else part for part in fault["loc"])
    why = "there is no such key" if fault["type"] == "extra_forbidden" else fault["msg"]
    return f"{where}: {why.removeprefix('Value error, ')}".removeprefix(": ")


def _unfit(shown: str, why: str) -> LoregraphError:
    return LoregraphError("bad_workflow", f"The workflow {shown} cannot run: {why.rstrip('.')}.")
