"""The protocol, on the official SDK."""

import logging
from typing import Any, cast

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from loregraph import __version__
from loregraph.clients.mcp.input_lines import InputLines
from loregraph.clients.mcp.progress import ProgressReporter
from loregraph.clients.mcp.projects import Projects
from loregraph.clients.mcp.tool import ServedTool
from loregraph.clients.mcp.tools import CORE, INSTRUCTIONS, TOOLS
from loregraph.clients.present import markdown
from loregraph.clients.present.inline import OwnWords
from loregraph.events.requests.verb import ToolSet
from loregraph.events.support.errors import LoregraphError, bad_request, explain

_PARALLEL_CALLS = 16
_FAILURE_CHARS = 1500


def run(projects: Projects, tool_set: ToolSet, requests: int, replies: int) -> None:
    """Serve on these two descriptors until the first one ends."""
    try:
        anyio.run(_serve, projects, tool_set, requests, replies)
    except* BrokenPipeError:
        # The client went away with a reply on its way.
        pass


async def _serve(projects: Projects, tool_set: ToolSet, requests: int, replies: int) -> None:
    # The transport reads and writes on the default threads, which calls must never use up.
    threads = anyio.CapacityLimiter(_PARALLEL_CALLS)

    async def list_tools(*_: object) -> types.ListToolsResult:
        names = CORE if tool_set == "core" else TOOLS
        return types.ListToolsResult(tools=[_described(TOOLS[name]) for name in names])

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        reporter = ProgressReporter(context.session.report_progress, lambda: lines.has_ended)
        return await anyio.to_thread.run_sync(
            _result, projects, call, reporter, abandon_on_cancel=True, limiter=threads
        )

    server = Server(
        "loregraph",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with (
        await anyio.open_file(requests, encoding="utf-8", errors="replace") as reader,
        await anyio.open_file(replies, "w", encoding="utf-8") as writer,
        stdio_server(cast(Any, lines := InputLines(reader)), writer) as (incoming, outgoing),
    ):
        lines.refuse = lambda error: outgoing.send(SessionMessage(error))
        await server.run(incoming, outgoing, server.create_initialization_options())


def _described(served: ServedTool) -> types.Tool:
    tool = served.tool
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=served.schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect == "reads",
            destructive_hint=tool.effect == "removes",
            idempotent_hint=tool.effect == "reads",
            open_world_hint=False,
        ),
    )


def _result(
    projects: Projects, call: types.CallToolRequestParams, reporter: ProgressReporter
) -> types.CallToolResult:
    structured = None
    try:
        if call.name not in TOOLS:
            raise bad_request(f"There is no tool {call.name[:100]!r}. Use {', '.join(TOOLS)}.")
        page, text = TOOLS[call.name].call(projects, call.arguments or {}, reporter.tell)
        structured, is_error = page.structured, page.is_failure
    except Exception as cause:
        if not isinstance(cause, LoregraphError):
            logging.getLogger(__name__).exception("%s failed", call.name)
        text, is_error = _failure(explain(cause)), True
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text)],
        structured_content=structured,
        is_error=is_error,
    )


def _failure(error: LoregraphError) -> str:
    """The daemon words its messages for the command line."""
    said = error.message.replace("--at or --as-of", "--as-of").replace("--as-of", "`as_of`")
    return markdown.line(OwnWords(said, _FAILURE_CHARS))
