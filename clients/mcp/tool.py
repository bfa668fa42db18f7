"""Serves a verb as a tool: its schema, the check of its arguments, and its page."""

import abc
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from loregraph.clients.client.client import DaemonClient
from loregraph.clients.client.connection import OnProgress
from loregraph.clients.mcp.projects import Projects
from loregraph.clients.present import markdown
from loregraph.clients.present.catalog import page_for
from loregraph.clients.present.inline import Code
from loregraph.clients.present.page import Page
from loregraph.events.requests.base import USUAL_LIMIT, Query, Request
from loregraph.events.requests.code import Onboard
from loregraph.events.requests.daemon import GetStatus
from loregraph.events.requests.verb import Tool, Verb, options_of, shape_of
from loregraph.events.support import limits
from loregraph.events.support.errors import bad_request
from loregraph.events.wire import frames

# Agents cut off a longer result, or refuse it.
_MOST_TOKENS = 20_000


class AgentVerb(Verb, frozen=True):
    """A tool that is more than one request to the daemon."""

    @abc.abstractmethod
    def answer(self, lore: DaemonClient) -> Page: ...


class _Arguments(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    project_path: Annotated[
        str | None, Meta(description="A folder of the project. Default: where you work.")
    ] = msgspec.field(default=None, name="projectPath")


class ServedTool:
    def __init__(self, kind: type[Request | AgentVerb], tool: Tool) -> None:
        self._kind, self.tool = kind, tool
        self._blank_is_absent = set[str]()
        fields = []
        for field, option in options_of(kind):
            if not option.in_tool:
                continue
            name = option.tool_name or field.name
            # To a write, a blank is an item: it empties the tags, and forgets no whole entity.
            if not field.required and (tool.effect == "reads" or not shape_of(field.type)[1]):
                self._blank_is_absent.add(name)
            is_question = field.required and issubclass(kind, Query)
            described = Meta(description=option.help, min_length=1 if is_question else None)
            default = USUAL_LIMIT if name == "limit" else field.default
            if field.default_factory is msgspec.NODEFAULT:
                given = msgspec.field(default=default, name=name)
            else:
                given = msgspec.field(default_factory=field.default_factory, name=name)
            fields.append((field.name, Annotated[field.type, described], given))
        self._arguments = msgspec.defstruct(tool.name, fields, bases=(_Arguments,), kw_only=True)

    def schema(self) -> dict[str, Any]:
        (found,) = msgspec.json.schema_components([self._arguments])[1].values()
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
        with projects.client(arguments.pop("project_path"), on_progress) as lore:
            verb = self._kind(**arguments)
            page = verb.answer(lore) if isinstance(verb, AgentVerb) else self._page(lore, verb)
            page.state = page.state or lore.status()
        if self.tool.effect != "reads":
            # The write already counts. The daemon is only reading back the file that it wrote.
            page.state.pending.pop("knowledge", None)
        if lore.cwd != (root := lore.project.root):
            folder = Code(str(lore.cwd.relative_to(root)))
            whence = ("Asked from ", folder, "; paths are relative to ", Code(str(root)), ".")
            page.blocks.append(whence)
        if page.structured:
            # Claude Code and Codex show a model the structured content alone.
            blocks = [block for block in page.blocks if block not in page.also_structured]
            summary = markdown.draw(msgspec.structs.replace(page, blocks=blocks))
            page.structured = {"summary": summary, **page.structured}
        scale = max(arguments.get("limit", 0) / USUAL_LIMIT, 1)
        return page, markdown.draw(page, min(int(markdown.USUAL_TOKENS * scale), _MOST_TOKENS))

    def _page(self, lore: DaemonClient, request: Request) -> Page:
        if self.tool.fetches_all and isinstance(request, Query):
            whole = lore.call(msgspec.structs.replace(request, limit=limits.RESULTS))
            return page_for(request, whole).first(request.limit)
        page = page_for(request, lore.call(request))
        # An agent asks these first, and may not know which project it has reached.
        if isinstance(request, GetStatus):
            page.title = (page.title, " of ", Code(str(lore.project.root)))
        elif isinstance(request, Onboard):
            page.title = (page.title, " to ", Code(lore.project.root.name))
        return page

    def _checked(self, given: dict[str, Any]) -> dict[str, Any]:
        frames.check_nesting(given)
        # Models write null or "" for an argument that they mean to leave out, and "5" for 5.
        present = {
            name: value
            for name, value in given.items()
            if value is not None and not (value == "" and name in self._blank_is_absent)
        }
        try:
            return msgspec.structs.asdict(msgspec.convert(present, self._arguments, strict=False))
        except msgspec.ValidationError as error:
            names = ", ".join(
                field.encode_name + " (required)" * field.required
                for field in msgspec.structs.fields(self._arguments)
            )
            cause = str(error)[:300].replace("`$.", "`")
            raise bad_request(f"Bad arguments: {cause}. {self.tool.name} takes {names}.") from error


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """One type for each argument, as some models' APIs refuse `anyOf`. The rest is leniency."""
    choices: list[dict[str, Any]] = field.get("anyOf", [{}])
    chosen = next((choice for choice in choices if choice.get("type") == "array"), choices[0])
    plain = chosen | {
        key: value for key, value in field.items() if key != "anyOf" and value not in (None, [], ())
    }
    if "enum" in (choice := plain.get("items", plain)):
        choice["type"] = "string"
    return plain
