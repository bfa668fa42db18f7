"""Takes our block out of git's `info/exclude`, unless a file would then show as untracked."""

import os
import subprocess
from pathlib import Path

from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import write_atomically
from loregraph.events.support.ignore_block import split_block
from loregraph.events.support.paths import Project, project_at

_GIT_TIMEOUT_S = 30


def remove_rules(project: Project) -> list[str]:
    """Returns what was done, in words."""
    file = project.common_dir / "info" / "exclude"
    block, rest = split_block(file.read_bytes() if file.exists() else b"")
    if block is None:
        return []
    rules = os.fsdecode(block).splitlines()
    hidden = [
        os.path.relpath(root / path, project.root)
        for root in _checkouts(project)
        for path in _hidden_by(root, rules)
    ]
    if hidden:
        return [
            f"Left the ignore rules in git's info/exclude, as they hide {', '.join(hidden)}. "
            "To be rid of the rules, delete what they hide and run this again."
        ]
    write_atomically(file.resolve(), rest)
    return ["Removed the ignore rules from git's info/exclude."]


def _checkouts(project: Project) -> list[Path]:
    """They all share the one file."""
    lines = _git(project.root, "worktree", "list", "--porcelain").split("\n")
    listed = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    return [root for root in dict.fromkeys([project.root, *map(Path, listed)]) if project_at(root)]


def _hidden_by(root: Path, rules: list[str]) -> list[str]:
    patterns = [f"--exclude={rule}" for rule in rules]
    matched = _git(root, "ls-files", "-z", "--others", "--ignored", *patterns, "--", ".data")
    if not matched:
        return []
    # A .gitignore outranks our rules, so git names it wherever it hides the file as well.
    fields = _git(root, "check-ignore", "-z", "--verbose", "--stdin", stdin=matched).split("\0")
    found = zip(fields[::4], fields[3::4], strict=False)
    return [path for source, path in found if os.path.basename(source) != ".gitignore"]


def _git(root: Path, *arguments: str, stdin: str = "") -> str:
    try:
        done = subprocess.run(
            ["git", "-C", root, "-c", "core.fsmonitor=", *arguments],
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=_GIT_TIMEOUT_S,
            # Inside a hook, these would name another repository.
            env={
                name: value
                for name, value in os.environ.items()
                if not name.startswith("GIT_") or name.startswith("GIT_CONFIG")
            },
        )
    except subprocess.TimeoutExpired as error:
        raise _failure(f"no answer in {_GIT_TIMEOUT_S} s") from error
    if done.returncode not in (0, 1):
        raise _failure(done.stderr.decode(errors="replace").strip())
    return os.fsdecode(done.stdout)


def _failure(why: str) -> LoregraphError:
    return LoregraphError(
        "git", f"git could not list the ignored files ({why}), so the ignore rules stay. Try again."
    )
