"""What a tool is made of, and the arguments that tools share."""

from collections.abc import Callable
from typing import Annotated, Any, Generic, Literal, TypeVar

import msgspec
from msgspec import Meta

from loregraph.clients.client.client import Client
from loregraph.clients.client.connection import OnProgress
from loregraph.clients.mcp.projects import Projects
from loregraph.clients.present.markdown import code
from loregraph.clients.present.page import USUAL_TOKENS, Page
from loregraph.events.support import limits
from loregraph.events.support.errors import bad_request
from loregraph.events.wire import frames

# Agents cut off a longer result, or refuse it.
_MOST_TOKENS = 20_000
_USUAL_LIMIT = 10

Limit = Annotated[
    int,
    Meta(ge=1, le=limits.RESULTS, description="Items per list. Raise it for a longer answer."),
]


class Arguments(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    project_path: Annotated[
        str | None, Meta(description="A folder of the project. Default: the working directory.")
    ] = msgspec.field(default=None, name="projectPath")

    @property
    def tokens(self) -> int:
        """How long the answer may be."""
        return USUAL_TOKENS


class Query(Arguments, kw_only=True):
    limit: Limit = _USUAL_LIMIT
    as_of: Annotated[
        str | None, Meta(description="Answer as of this date ('1 month ago') or git revision.")
    ] = None

    @property
    def tokens(self) -> int:
        return min(max(USUAL_TOKENS * self.limit // _USUAL_LIMIT, USUAL_TOKENS), _MOST_TOKENS)


ArgumentsT = TypeVar("ArgumentsT", bound=Arguments)


class Tool(msgspec.Struct, Generic[ArgumentsT], frozen=True):
    name: str
    title: str
    description: str
    arguments: type[ArgumentsT]
    answer: Callable[[Client, ArgumentsT], Page]
    effect: Literal["reads", "adds", "removes"] = "reads"

    def schema(self) -> dict[str, Any]:
        (found,) = msgspec.json.schema_components([self.arguments])[1].values()
        return {
            "type": "object",
            "properties": {name: _plain(field) for name, field in found["properties"].items()},
            "required": found["required"],
            "additionalProperties": False,
        }

    def call(
        self, projects: Projects, given: dict[str, Any], on_progress: OnProgress
    ) -> tuple[Page, str]:
        """The page, and its text."""
        arguments = self._checked(given)
        with projects.client(arguments.project_path, on_progress) as lore:
            page = self.answer(lore, arguments)
        if isinstance(arguments, Query) and arguments.as_of:
            page.title += f", as of {code(arguments.as_of)}"
        if lore.cwd != lore.project.root:
            page.footer.append(
                f"Asked from {code(str(lore.cwd.relative_to(lore.project.root)))}; paths are "
                f"relative to {code(str(lore.project.root))}."
            )
        return page, page.render(arguments.tokens)

    def _checked(self, given: dict[str, Any]) -> ArgumentsT:
        frames.check_nesting(given)
        # Models write null for an argument that they mean to leave out, and "5" for 5.
        present = {name: value for name, value in given.items() if value is not None}
        if present.get("as_of") == "":
            del present["as_of"]
        try:
            return msgspec.convert(present, self.arguments, strict=False)
        except msgspec.ValidationError as error:
            names = ", ".join(
                field.encode_name + " (required)" * field.required
                for field in msgspec.structs.fields(self.arguments)
            )
            cause = str(error)[:300].replace("`$.", "`")
            raise bad_request(f"Bad arguments: {cause}. {self.name} takes {names}.") from error


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """One type for each argument, as some models' APIs refuse `anyOf`. The rest is leniency."""
    choices: list[dict[str, Any]] = field.get("anyOf", [{}])
    chosen = next((choice for choice in choices if choice.get("type") == "array"), choices[0])
    plain = chosen | {
        key: value for key, value in field.items() if key != "anyOf" and value not in (None, [])
    }
    if "enum" in (choice := plain.get("items", plain)):
        choice["type"] = "string"
    return plain
