"""Our rules in git's `info/exclude`, and the files that they hide."""

import os
import subprocess
from pathlib import Path

from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import write_atomically
from loregraph.events.support.ignore_block import split_block
from loregraph.events.support.paths import Project, project_at

_GIT_TIMEOUT_S = 30


def ignore_personal(project: Project, path: str) -> None:
    """An agent's own settings, which it would have told git to ignore had it made the file."""
    file, text = _exclude(project)
    if _personal_rule(path) not in text:
        file.parent.mkdir(exist_ok=True)
        write_atomically(file, text + b"\n" * (text[-1:] not in b"\n") + _personal_rule(path))


def release_personal(project: Project, path: str) -> list[str]:
    """Removes that rule, unless a checkout has the file, which may hold keys. Then it says so."""
    file, text = _exclude(project)
    if _personal_rule(path) not in text:
        return []
    if any(os.path.lexists(root / path) for root in checkouts(project)):
        return [f"Kept the rule in git's info/exclude that hides your {path}."]
    write_atomically(file, text.replace(_personal_rule(path), b""))
    return []


def _personal_rule(path: str) -> bytes:
    return f"# added by loregraph\n/{path}\n".encode()


def our_rules(project: Project) -> list[str]:
    return os.fsdecode(split_block(_exclude(project)[1])[0] or b"").splitlines()


def remove_rules(project: Project) -> list[str]:
    """Unless a file would then show as untracked. Returns what was done, in words."""
    if not (rules := our_rules(project)):
        return []
    hidden = [
        os.path.relpath(root / path, project.root)
        for root in checkouts(project)
        for path in _hidden_by(root, rules)
    ]
    if hidden:
        return [
            f"Left the ignore rules in git's info/exclude, as they hide {', '.join(hidden)}. "
            "To be rid of the rules, move or delete what they hide and run this again."
        ]
    return drop_rules(project)


def drop_rules(project: Project) -> list[str]:
    """Whatever they hide."""
    file, text = _exclude(project)
    if (rest := split_block(text)[1]) == text:
        return []
    write_atomically(file, rest)
    return ["Removed the ignore rules from git's info/exclude."]


def _exclude(project: Project) -> tuple[Path, bytes]:
    file = (project.common_dir / "info" / "exclude").resolve()
    return file, file.read_bytes() if file.exists() else b""


def checkouts(project: Project) -> list[Path]:
    """They all share the one file."""
    lines = _git(project.root, "worktree", "list", "--porcelain").split("\n")
    listed = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    return [root for root in dict.fromkeys([project.root, *map(Path, listed)]) if project_at(root)]


def files_matching(root: Path, rules: list[str], *, is_tracked: bool = False) -> list[str]:
    """Of those in .data."""
    options = ["--cached" if is_tracked else "--others", *(f"--exclude={rule}" for rule in rules)]
    return _git(root, "ls-files", "-z", "--ignored", *options, "--", ".data").split("\0")[:-1]


def _hidden_by(root: Path, rules: list[str]) -> list[str]:
    if not (matched := "".join(f"{path}\0" for path in files_matching(root, rules))):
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
