"""How soon a new MCP server has listed its tools, beside a `loregraph status`.

python benchmarks/handshake.py
"""

import json
import subprocess
import time
from pathlib import Path

from harness import LOREGRAPH, git, medians, prepare, report, run, scratch_repository, seconds

from loregraph.clients import Client

CLIENT = {"name": "benchmark", "version": "1"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT}
ROUNDS = 15


def handshake(repository: Path, tools: str) -> float:
    """From starting the process until the reply to `tools/list`."""
    began, pipe = time.perf_counter(), subprocess.PIPE
    command = [LOREGRAPH, "mcp", "--tools", tools]
    with subprocess.Popen(command, cwd=repository, stdin=pipe, stdout=pipe, text=True) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": HELLO},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/list"},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message and "result" not in (reply := json.loads(server.stdout.readline())):
                raise SystemExit(f"The server refused: {reply}")
        return time.perf_counter() - began


def main() -> None:
    prepare("Handshake")
    with scratch_repository() as repository, Client(repository) as lore:
        git(repository, "commit", "--allow-empty", "-m", "Begin")
        lore.search("begin")

        def with_no_daemon() -> float:
            lore.daemon("stop")
            spent_s = handshake(repository, "core")
            lore.search("begin")
            return spent_s

        status_s, *others = medians(
            ROUNDS,
            lambda: seconds(lambda: run(LOREGRAPH, "status", cwd=repository)),
            lambda: handshake(repository, "core"),
            lambda: handshake(repository, "all"),
            with_no_daemon,
        )
        for name, spent_s in zip(("Core", "All", "Core, with no daemon"), others, strict=True):
            report(name, spent_s, "status", status_s, 3)


if __name__ == "__main__":
    main()
