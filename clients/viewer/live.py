"""Tells each open page when the log has grown, or the daemon has come or gone."""

import anyio
import zmq
import zmq.asyncio
from starlette.websockets import WebSocket, WebSocketDisconnect

from loregraph.clients.client.connection import SILENCE_MS, listen_to
from loregraph.events.support.paths import Project
from loregraph.events.wire.daemon_lock import look_for_daemon

_LOOK_EVERY_S = 0.5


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
            if (presence := look_for_daemon(project.store)[1]) is None:
                await page.send_json({"position": None})
                await anyio.sleep(_LOOK_EVERY_S)
                continue
            with zmq.asyncio.Context.instance().socket(zmq.SUB) as announcements:
                listen_to(presence, announcements)
                while await announcements.poll(SILENCE_MS):
                    await page.send_text(await announcements.recv_string())
    except (WebSocketDisconnect, RuntimeError):
        return  # The page has gone, which `follow` is about to hear.
