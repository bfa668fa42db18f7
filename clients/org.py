"""Joining, leaving and serving an organisation: the daemon's code, in a process of its own."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

import msgspec

from loregraph.clients.client.launcher import failure_in, module_command
from loregraph.events.replies import OrgStatus
from loregraph.events.requests.org import Joining
from loregraph.events.support.errors import bad_request

_COMMAND = module_command("loregraph.daemon.org")
_FILES = ("creds", "nkey", "ca", "cert", "key")


def join(given: Joining, folder: Path, root: Path | None) -> OrgStatus:
    """Files are named from `folder`. `root` is the checkout to share, if there is one."""
    paths = {
        name: os.path.abspath(folder / os.path.expanduser(path))
        for name in _FILES
        if (path := getattr(given, name))
    }
    # By standard input, as other users can read a process's arguments.
    joining = msgspec.json.encode(msgspec.structs.replace(given, **paths))
    return _run("join", *([str(root)] if root else []), stdin=joining)


def leave() -> OrgStatus:
    return _run("leave")


def status() -> OrgStatus:
    return _run("status")


def serve_command(folders: Sequence[Path], *, as_json: bool) -> list[str]:
    if not folders:
        raise bad_request("Name the repositories to serve.")
    return [*_COMMAND, "serve", "json" if as_json else "text", *map(os.path.abspath, folders)]


def serve(folders: Sequence[Path]) -> OrgStatus:
    """Until it is interrupted."""
    command = serve_command(folders, as_json=False)
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            complaints = server.communicate()[1]
        finally:
            server.terminate()
    if server.returncode:
        raise failure_in(complaints, f"The server ended with status {server.returncode}.")
    return status()


def _run(*arguments: str, stdin: bytes = b"") -> OrgStatus:
    done = subprocess.run([*_COMMAND, *arguments], input=stdin, capture_output=True)
    if done.returncode:
        raise failure_in(done.stderr, f"`org {arguments[0]}` ended with status {done.returncode}.")
    return msgspec.json.decode(done.stdout, type=OrgStatus)
