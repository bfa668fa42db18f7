"""Classes and their properties, whether values fit them, and the built-in upper ontology."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pydantic
import pydantic_core

from loregraph.events.types.registers import UPPER_ONTOLOGY

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "reference": (str,),
    "date": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


@functools.lru_cache(512)
def _matcher(pattern: str) -> pydantic_core.SchemaValidator:
    """Rust's engine takes linear time, whatever pattern a clone brings."""
    schema = pydantic_core.core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
    return pydantic_core.SchemaValidator(schema)


class HandWritten(pydantic.BaseModel, frozen=True, coerce_numbers_to_str=True):
    """A key may be in any case, and null says nothing."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        return {key.lower(): value for key, value in given.items() if value is not None}


class Property(HandWritten, frozen=True):
    type: str = "string"
    description: str = ""
    required: bool = False
    enum: list[Any] | None = None
    pattern: str | None = pydantic.Field(default=None, max_length=500)

    @pydantic.field_validator("type")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name.lower() not in _TYPES:
            raise ValueError(f"it must be one of {', '.join(_TYPES)}")
        return name.lower()

    @pydantic.field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            _matcher(pattern or "")
        except pydantic_core.SchemaError as error:
            cause = str(error).splitlines()[-1].strip().removeprefix("error: ")
            raise ValueError(f"it cannot be used: {cause}") from error
        return pattern

    def fault(self, value: object) -> str | None:
        if type(value) not in _TYPES[self.type]:
            return f"is not of the type {self.type}"
        if self.enum is not None and value not in self.enum:
            return f"is none of {', '.join(map(str, self.enum))}"
        if self.pattern and isinstance(value, str):
            matches = _matcher(self.pattern).isinstance_python(value)
            return None if matches else f"does not match {self.pattern}"
        return None


@dataclass(frozen=True)
class OntologyClass:
    name: str
    ontology: str
    description: str
    extends: str | None = None
    properties: Mapping[str, Property] = field(default_factory=dict)
    """With those that it inherits."""
    relationships: Any = field(default_factory=dict)

    def violations(self, values: Mapping[str, object]) -> Iterator[str]:
        for name, wanted in self.properties.items():
            if name not in values:
                if wanted.required:
                    yield f"`{name}` is required"
            elif fault := wanted.fault(values[name]):
                yield f"`{name}` {fault}"


@dataclass(frozen=True)
class Ontologies:
    classes: dict[str, OntologyClass]
    """By name. A project's class takes the place of a built-in one of its name."""
    problems: tuple[str, ...] = ()
    """Each names a file and what is wrong in it."""


_PLACED = {"path": Property(description="The file or folder where it is.")}
_DATED = {
    "commit": Property(description="The commit that brought it.", pattern="^[0-9a-f]{7,64}$"),
    "date": Property(type="date", description="The day of its newest evidence."),
}
_SYMBOL = {**_PLACED, "symbol": Property(description="Its name in the code.")}

# It has UKB's upper class names, so that UKB's lower ontologies extend it.
UPPER = {
    name: OntologyClass(name, UPPER_ONTOLOGY, description, parent, properties)
    for name, parent, properties, description in (
        ("Project", None, {}, "A repository as a whole."),
        ("Component", None, _PLACED, "Code that belongs together and has one job."),
        ("Service", "Component", _PLACED, "A component that is started and keeps running."),
        ("File", None, _PLACED, "One tracked file."),
        ("Config", None, _PLACED, "Settings, and where they are kept."),
        ("Abstraction", None, _SYMBOL, "A type or function that other code is built on."),
        ("Contract", None, _SYMBOL, "An interface or rule that others rely on."),
        ("Pattern", None, {}, "A way of doing something that recurs."),
        ("Feature", None, {}, "Something that users can do."),
        ("Process", None, {}, "A program while it runs."),
        ("Container", None, {}, "An image or sandbox that a process runs in."),
        ("Port", None, {}, "A network address that a process listens on."),
        ("RuntimeDiagnostics", None, {}, "Logs, metrics and traces."),
        ("StaticDiagnostics", None, {}, "Linters, type checkers and other checks of source."),
        ("Fault", None, _DATED, "Something that went wrong."),
        ("Solution", "Fault", _DATED, "A fault, with what put it right."),
        ("Limitation", None, {}, "What the system is known not to do."),
        ("Decision", None, _DATED, "A choice, and its reason."),
        ("Revision", None, _DATED, "A change worth remembering."),
        ("ArchitecturalChange", "Revision", _DATED, "A change in how the code is divided."),
        ("Evolution", "Revision", _PLACED, "How one part changed over many commits."),
        ("Insight", None, {}, "Knowledge that no other class fits."),
    )
}
