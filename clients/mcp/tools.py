"""The tools: each request that declares one, and those that only agents have."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from loregraph.clients.client.client import DaemonClient
from loregraph.clients.mcp.tool import AgentVerb, ServedTool
from loregraph.clients.mcp.workflows import ExecuteWorkflow, FollowWorkflow
from loregraph.clients.present.catalog import page_for
from loregraph.clients.present.knowledge import edited_page
from loregraph.clients.present.page import Page
from loregraph.events.requests.base import Private, Request
from loregraph.events.requests.catalog import REQUESTS
from loregraph.events.requests.knowledge import Significance, Tags
from loregraph.events.requests.lessons import Capture
from loregraph.events.requests.verb import Option, Tool
from loregraph.events.support.errors import bad_request

if TYPE_CHECKING:
    from loregraph.clients.viewer.server import Viewer

# They are threads of this process, and so end with it.
_viewers: dict[Path, "Viewer"] = {}
_starting_a_viewer = threading.Lock()


class Dashboard(AgentVerb, frozen=True):
    tool = Tool(
        "understand_dashboard",
        "Open the viewer",
        "Starts the local web viewer, or finds the one that this connection started, and gives its "
        "address for the user to open.",
        advice="The user wants to see it all",
    )

    port: Annotated[int, msgspec.Meta(ge=0, le=65_535), Option("Default: any free port.")] = 0

    def answer(self, lore: DaemonClient) -> Page:
        from loregraph.clients.viewer.server import Viewer

        with _starting_a_viewer:
            if (root := lore.project.root) not in _viewers:
                _viewers[root] = Viewer(lore.project, self.port, lore.timeout_s)
        viewer = _viewers[root]
        lines = [
            f"Give the user this address, whole, as the token is needed: {viewer.url}",
            "It shows the graph, history, impact, lessons and workflow runs, and lasts as long as "
            "this connection.",
        ]
        if self.port not in (0, viewer.port):
            lines.append(f"It was already running on port {viewer.port}, and stays there.")
        return Page([*lines], "Viewer")


class CaptureSession(AgentVerb, frozen=True):
    tool = Tool(
        "capture_session",
        "Record a troubleshooting session",
        "Record a failure, each attempt at it and the outcome, so that recall finds it. Unless "
        "private, it writes a small file that shares it with the team once committed.",
        advice="After solving a hard failure",
        effect="adds",
    )

    session: Annotated[
        dict[str, Any] | str | None,
        Option(
            "The record: {context: {branch, initial_failures: [error lines]}, "
            "attempts: [{approach, files_modified: [], outcome: success|partial_success|failure}], "
            "final_status: success|failure, key_insights: []}."
        ),
    ] = None
    path: Annotated[
        str | None, Option("Instead: a file with a record, JUnit XML or TaskMaster tasks.")
    ] = None
    task: Annotated[str | int | None, Option("Which TaskMaster task.")] = None
    private: Private = False

    def answer(self, lore: DaemonClient) -> Page:
        if bool(self.session) == bool(self.path):
            raise bad_request("Give `session` or `path`, and not both.")
        record = self.session or None
        text = msgspec.json.encode(record).decode() if isinstance(record, dict) else record
        task = None if self.task is None else str(self.task)
        request = Capture(self.path, text, task, self.private)
        return page_for(request, lore.call(request))


class CreateInsight(AgentVerb, frozen=True):
    tool = Tool(
        "create_ukb_entity_with_insight",
        "Record an insight with its document",
        "Record an entity whose text is also its insight document. It writes shared knowledge: a "
        "small file that the team gets once it is committed.",
        advice="An insight that deserves a document",
        effect="adds",
    )

    entity_name: Annotated[str, Option("A specific title. A known name is amended.")]
    entity_type: Annotated[str, Option("Such as Decision, Lesson or Pattern.")]
    insights: Annotated[str, Option("Markdown: the problem, what was done about it, and why.")]
    significance: Significance = None
    tags: Tags = None

    def answer(self, lore: DaemonClient) -> Page:
        lines = self.insights.splitlines()
        said = [line for line in lines if not line.startswith("#")] if lines[1:] else lines
        edited = lore.add(
            self.entity_name,
            type=self.entity_type or None,
            observation="\n".join(said).strip() or self.insights,
            insight=self.insights,
            significance=self.significance,
            tag=self.tags,
        )
        page = edited_page("Recorded", edited)
        page.notes = edited.notes
        return page


_VERBS: list[type[Request | AgentVerb]] = [
    *REQUESTS.values(),
    Dashboard,
    CaptureSession,
    ExecuteWorkflow,
    FollowWorkflow,
    CreateInsight,
]
TOOLS = {kind.tool.name: ServedTool(kind, kind.tool) for kind in _VERBS if kind.tool}
