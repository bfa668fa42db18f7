"""How a verb describes itself to the command line, to MCP and to the viewer's server."""

import enum
from typing import Any, ClassVar, Literal

import msgspec

ToolSet = Literal["core", "all"]


class HelpGroup(enum.Enum):
    """The groups of `loregraph --help`, in their order."""

    EVERYDAY = "Every day"
    CODE = "Understand the code"
    KNOWLEDGE = "Keep and correct knowledge"
    ANALYSIS = "Learn from commits and chats"
    SETUP = "Set up and look after"
    RECORD = "Audit, import and export"


class Option(msgspec.Struct, frozen=True):
    """Makes a field an option of the command line, and an argument of the verb's MCP tool.

    Its type gives the rest: a `bool` is a flag, a sequence repeats, a `Literal` lists the choices.
    """

    help: str
    metavar: str | tuple[str, ...] | None = None
    flags: tuple[str, ...] = ()
    """By default, the field's name."""
    choices: tuple[str, ...] = ()
    """Those that no `Literal` can list."""
    one_of: str = ""
    """Options with the same word here exclude each other."""
    in_tool: bool = True
    tool_name: str | None = None
    """By default, the field's name."""


class Argument(Option, frozen=True):
    """An option that the command line takes by position."""

    is_phrase: bool = False
    """Several words are one value, and need no quotes."""


class Tool(msgspec.Struct, frozen=True):
    """Makes a verb an MCP tool."""

    name: str
    title: str
    description: str
    advice: str = ""
    """When to use it. With its name, that is a line of the server's instructions."""
    effect: Literal["reads", "adds", "removes"] = "reads"
    fetches_all: bool = False
    """The page counts or sorts the whole answer, so `limit` cuts the page and not the reply."""


class Verb(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Its docstring is its help, whose first line stands in the list of verbs."""

    op: ClassVar[str]
    group: ClassVar[HelpGroup | None] = None
    """Without one, it is not on the command line."""
    tool: ClassVar[Tool | None] = None


def options_of(kind: type[Verb]) -> list[tuple[msgspec.structs.FieldInfo, Option]]:
    """The fields that have an `Option`. The others are for programs only."""
    return [
        (field, note)
        for field in msgspec.structs.fields(kind)
        for note in getattr(field.type, "__metadata__", ())
        if isinstance(note, Option)
    ]


def shape_of(annotation: Any) -> tuple[msgspec.inspect.Type, bool]:
    """The type of one value, and whether a field of this type takes several."""
    whole = msgspec.inspect.type_info(annotation)
    choices = whole.types if isinstance(whole, msgspec.inspect.UnionType) else (whole,)
    for choice in choices:
        if isinstance(choice, msgspec.inspect.CollectionType):
            return choice.item_type, True
    given = [choice for choice in choices if not isinstance(choice, msgspec.inspect.NoneType)]
    return whole if given[1:] else given[0], False
