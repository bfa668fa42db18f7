"""Other tools' first index, and their update after a commit."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from harness import duration, judged, row, scratch_repository

from speed_parts.costs import Cost, Meter
from speed_parts.indexing import FirstIndex, commit_function, typical_files

_LAST_LINES = 12
_QUIET = "--no-prose --no-editor-setup --no-hook --no-claude-md --no-agents"


class Peer(NamedTuple):
    index: str
    update: str
    work: str


PEERS = {
    "code-review-graph": Peer(
        "code-review-graph build",
        "code-review-graph update",
        "parses the code into a graph of calls and imports, with flows, communities and a "
        "full-text index. It reads no history.",
    ),
    "graphifyy": Peer(
        "graphify update .",
        "graphify update .",
        "parses the code into a graph, finds its communities and writes a report. It reads no "
        "history.",
    ),
    "repowise": Peer(
        f"repowise init -y {_QUIET}",
        "repowise update",
        "parses the code into a graph, reads recent history, rates health and dead code, and "
        "writes wiki pages from templates.",
    ),
}


def measure_peers(
    source: Path, folder: Path, names: list[str], ours: FirstIndex, our_update_s: float | None
) -> None:
    """A peer that fails is shown and passed over."""
    indexes: dict[str, Cost] = {}
    for name in names:
        with scratch_repository(source) as repository:
            try:
                indexes[name] = run_peer(PEERS[name].index, repository, folder / name)
                _compare("Code and all history", ours.answerable, name, indexes[name], None)
                commit_function(repository, typical_files(repository)[0])
                update = run_peer(PEERS[name].update, repository, folder / name)
            except (subprocess.CalledProcessError, FileNotFoundError) as error:
                row("Failed", "", f"{name}: {error}")
                lines = getattr(error, "output", "").strip().splitlines()[-_LAST_LINES:]
                print(*lines, sep="\n", file=sys.stderr)
            else:
                if our_update_s is not None:
                    verdict = judged(our_update_s / update.wall_s, 0.1)
                    theirs = f"{name}'s update: {update}"
                    row("Commit to `explain`", duration(our_update_s), theirs, *verdict)
    if indexes:
        name = min(indexes, key=lambda name: indexes[name].wall_s)
        fastest = f"the fastest, {name}"
        _compare("Code and all history", ours.answerable, fastest, indexes[name], 0.5)


def _compare(what: str, ours: Cost, peer: str, theirs: Cost, most: float | None) -> None:
    row(
        what, duration(ours.wall_s), f"{peer}: {theirs}", *judged(ours.wall_s / theirs.wall_s, most)
    )


def run_peer(command: str, repository: Path, environment: Path) -> Cost:
    # They write agents' configs and report usage unless told not to.
    (home := repository.parent / "home").mkdir(exist_ok=True)
    path = f"{environment.resolve() / 'bin'}:{os.environ['PATH']}"
    with Meter() as meter:
        done = subprocess.run(
            command.split(),
            cwd=repository,
            env={"PATH": path, "HOME": str(home), "DO_NOT_TRACK": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        # repowise ends with status 2 if it has warned of a file.
        if "Finished with gaps" not in done.stdout:
            done.check_returncode()
        return meter.so_far()
