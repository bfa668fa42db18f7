"""Installs and removes a repository's systemd user unit."""

import hashlib
import importlib.resources
import os
import subprocess
import sys
from pathlib import Path

from loregraph.clients.client.launcher import module_command
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import write_atomically
from loregraph.events.support.paths import Project, config_home
from loregraph.events.support.spelling import ascii_name


def unit_path(project: Project) -> Path:
    """One for each repository, whichever of its worktrees asks."""
    common = project.common_dir
    name = ascii_name((common.parent if common.name == ".git" else common).name, ".-")
    digest = hashlib.sha256(os.fsencode(common)).hexdigest()[:8]
    return config_home() / "systemd" / "user" / f"loregraph-{name[:40]}-{digest}.service"


def unit_text(project: Project) -> str:
    root = str(project.root)
    if not root.isprintable() or root.endswith(("\\", " ")):
        raise LoregraphError("unsupported", f"A systemd unit cannot name the path {root!r}.")
    template = importlib.resources.files("loregraph") / "systemd" / "loregraph@.service"
    command = module_command("loregraph", "-C", root, "daemon", "run", "--replace")
    lines = [
        f"ExecStart={' '.join(map(_quoted, command))}"
        if line.startswith("ExecStart=")
        else line.replace("%f", root.replace("%", "%%"))
        for line in template.read_text().partition("\n\n")[2].splitlines()
    ]
    return "\n".join(["# Written by `loregraph daemon install`.", *lines, ""])


def install(project: Project) -> tuple[Path, list[str]]:
    if sys.platform != "linux":
        raise LoregraphError(
            "unsupported", "There is no systemd here. Any loregraph command starts the daemon."
        )
    path = unit_path(project)
    text = unit_text(project)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode())
    if fault := _systemctl("daemon-reload") or _systemctl("enable", "--now", path.name):
        return path, [
            f"The unit is written, but systemd did not start it: {fault}",
            f"Once it can, run: systemctl --user enable --now {path.name}",
        ]
    return path, []


def uninstall(project: Project) -> tuple[Path, list[str]]:
    path = unit_path(project)
    if not path.exists():
        return path, ["There was no unit for this repository."]
    fault = _systemctl("disable", "--now", path.name)
    path.unlink()
    fault = fault or _systemctl("daemon-reload")
    return path, [f"The unit is removed, but systemd was not told: {fault}"] if fault else []


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("$", "$$")
    return f'"{escaped}"'


def _systemctl(*arguments: str) -> str | None:
    """What went wrong, if anything."""
    try:
        done = subprocess.run(
            ["systemctl", "--user", *arguments], capture_output=True, text=True, timeout=330
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (" ".join(done.stderr.split()) or "systemctl failed.") if done.returncode else None
