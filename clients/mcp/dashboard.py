"""`understand_dashboard`. Its servers are threads of this process, and so end with it."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from loregraph.clients.client.client import Client
from loregraph.clients.mcp.tool import Arguments
from loregraph.clients.present.page import Page
from loregraph.clients.present.pages import freshness

if TYPE_CHECKING:
    from loregraph.clients.viewer.server import Viewer

_viewers: dict[Path, "Viewer"] = {}
_starting = threading.Lock()


class Dashboard(Arguments, kw_only=True):
    port: Annotated[int, Meta(ge=0, le=65_535, description="Default: any free port.")] = 0


def dashboard(lore: Client, arguments: Dashboard) -> Page:
    status = lore.status()
    with _starting:
        if (viewer := _viewers.get(lore.project.root)) is None:
            viewer = _viewers[lore.project.root] = lore.view(port=arguments.port)
    lead = [
        f"Give the user this address, whole, as the token is needed: {viewer.url}",
        "It shows the graph, history, impact, lessons and workflow runs, and lasts as long as this "
        "connection.",
    ]
    if arguments.port not in (0, viewer.port):
        lead.append(f"It was already running on port {viewer.port}, and stays there.")
    return Page("Viewer", lead, [], [freshness(status)])
