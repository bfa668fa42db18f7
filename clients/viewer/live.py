"""Tells each open page when the log grows, a file is saved, or the daemon comes or goes."""

import anyio
import zmq
import zmq.asyncio
from starlette.websockets import WebSocket, WebSocketDisconnect

from loregraph.clients.client.connection import listen_to
from loregraph.events.support.paths import Project
from loregraph.events.wire.daemon_lock import Presence, look_for_daemon

_LOOK_EVERY_MS = 250


async def follow(project: Project, page: WebSocket) -> None:
    await page.accept()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_announce, project, page)
        while (await page.receive())["type"] != "websocket.disconnect":
            pass
        tasks.cancel_scope.cancel()


async def _announce(project: Project, page: WebSocket) -> None:
    """It starts no daemon: one that the user has stopped stays stopped."""
    try:
        while True:
            if presence := look_for_daemon(project.store)[1]:
                await _pass_on(project, presence, page)
            await page.send_json({"position": None})
            await anyio.sleep(_LOOK_EVERY_MS / 1000)
    except (WebSocketDisconnect, RuntimeError):
        return  # The page has gone, which `follow` is about to hear.


async def _pass_on(project: Project, daemon: Presence, page: WebSocket) -> None:
    """Until that daemon has gone."""
    with zmq.asyncio.Context.instance().socket(zmq.SUB) as announcements:
        listen_to(daemon, announcements)
        while True:
            if await announcements.poll(_LOOK_EVERY_MS):
                await page.send_text(await announcements.recv_string())
                continue
            # It has no presence for a moment as it goes to rest, and the socket connects again.
            is_alive, now = look_for_daemon(project.store)
            if not is_alive or (now and now.pid != daemon.pid):
                return
