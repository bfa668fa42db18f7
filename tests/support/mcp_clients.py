import contextlib
import functools
import itertools
import json
import os
import subprocess
from pathlib import Path

import anyio.from_thread
import mcp

from support.repos import LOREGRAPH


class RawClient:
    """JSON-RPC by hand. Any line of output that is not a message fails the test."""

    def __init__(self, folder, env=None, command=(LOREGRAPH, "mcp"), stderr=None, can=None):
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, "PWD": os.fspath(folder), **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
        self._ids, self.replies = itertools.count(1), {}
        me = {"name": "test", "version": "0"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": can or {}, "clientInfo": me}
        self.greeting = self.result(self.send("initialize", hello))
        self._write({"method": "notifications/initialized"})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    def send(self, method, params=None):
        number = next(self._ids)
        self._write({"id": number, "method": method, "params": params or {}})
        return number

    def notify(self, method, params):
        self._write({"method": method, "params": params})

    def start(self, tool, /, **arguments):
        return self.send("tools/call", {"name": tool, "arguments": arguments})

    def result(self, number):
        while number not in self.replies:
            message = json.loads(self.process.stdout.readline())
            assert message["jsonrpc"] == "2.0"
            if "method" not in message:
                self.replies[message["id"]] = message
        return self.replies[number]["result"]

    def tools(self):
        return self.result(self.send("tools/list"))["tools"]

    def call(self, tool, /, **arguments):
        return self.result(self.start(tool, **arguments))

    def _write(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


class SdkClient(contextlib.ExitStack):
    """The SDK's own client, in the shape of the raw one."""

    def __init__(self, folder, *options, roots=None, mode="auto"):
        super().__init__()
        self.roots = roots
        server = mcp.StdioServerParameters(
            command=LOREGRAPH, args=["mcp", *options], cwd=os.fspath(folder), env=dict(os.environ)
        )
        self._portal = self.enter_context(anyio.from_thread.start_blocking_portal())
        client = mcp.Client(
            server, mode=mode, list_roots_callback=self._list_roots if roots else None
        )
        self._client = self.enter_context(self._portal.wrap_async_context_manager(client))

    async def _list_roots(self, _):
        roots = [mcp.types.Root(uri=Path(root).as_uri()) for root in self.roots]
        return mcp.types.ListRootsResult(roots=roots)

    def tools(self):
        return self._dumped(self._client.list_tools)["tools"]

    def call(self, tool, /, **arguments):
        return self._dumped(self._client.call_tool, tool, arguments)

    def call_with_progress(self, tool, /, **arguments):
        """The result, and each notification's progress, total and message."""
        told = []

        async def note(*progress):
            told.append(progress)

        call = functools.partial(self._client.call_tool, progress_callback=note)
        return self._dumped(call, tool, arguments), told

    def _dumped(self, method, *arguments):
        return self._portal.call(method, *arguments).model_dump(by_alias=True)


def text_of(result, *, is_error=False):
    (item,) = result["content"]
    assert (item["type"], result["isError"]) == ("text", is_error), item["text"]
    assert ("Freshness: " in item["text"]) != is_error
    return item["text"]
