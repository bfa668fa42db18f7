"""`init` on real chats of Claude Code, and the store that they take, beside deja-vu's index."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from harness import chats_of, corpus_of, embedded, heading, judged, row

from speed_parts import indexing
from speed_parts.costs import Cost, Meter

_LOOK_EVERY_S = 0.1
_MOST_SHARE = 0.2


class _Round(NamedTuple):
    searchable: Cost
    whole: Cost
    theirs: Cost | None
    chats_bytes: int
    store_bytes: int
    their_bytes: int
    model: str


def measure_chats(clone: Path, questions: Path, deja: Path | None, rounds: int) -> None:
    """Of the chats that a set of questions names. Only the last round waits for embeddings."""
    chats = list(chats_of(clone, json.loads(questions.read_text())))
    done = [_round(chats, deja, is_last=left == 1) for left in range(rounds, 0, -1)]
    last, ours = done[-1], statistics.median_low(one.whole for one in done)
    heading(f"{len(chats)} chats, {last.chats_bytes / 1e6:.0f} MB")
    row("Every chat searchable", str(statistics.median_low(one.searchable for one in done)))
    compared = []
    if deja:
        theirs = statistics.median_low(one.theirs for one in done)
        compared = [f"deja-vu's index: {theirs}", *judged(ours.wall_s / theirs.wall_s, 0.5)]
    row("The whole of `init`", str(ours), *compared)

    def size(count: int) -> str:
        return f"{count / 1e6:.1f} MB, {count / last.chats_bytes:.0%} of the chats"

    row(
        f"The store, with embeddings (model: {last.model}) and the daemon stopped",
        size(last.store_bytes),
        f"deja-vu's index: {size(last.their_bytes)}" if deja else "",
        *judged(last.store_bytes / last.chats_bytes, _MOST_SHARE),
    )


def _round(chats: list[tuple[str, str, bytes]], deja: Path | None, *, is_last: bool) -> _Round:
    with corpus_of(chats) as corpus, tempfile.TemporaryDirectory() as index:
        lore, theirs = corpus.lore, None
        if deja:
            with Meter() as meter:
                variables = {"HOME": str(Path.home()), "DEJA_INDEX_DIR": f"{index}/deja"}
                subprocess.run([deja, "index"], env=variables, check=True, capture_output=True)
                theirs = meter.so_far()
        searchable, whole = _init(lore.project.root)
        if is_last:
            embedded(lore)
        status = lore.status()
        lore.daemon("stop")
        sizes = _bytes_of(*corpus.files.values()), _bytes_of(Path(status.store))
        return _Round(searchable, whole, theirs, *sizes, _bytes_of(Path(index)), status.model.state)


def _init(repository: Path) -> tuple[Cost, Cost]:
    with (
        Meter() as meter,
        indexing.start_init(repository) as init,
        indexing.client(repository) as lore,
    ):
        while init.poll() is None:
            status = lore.status()
            if status.counts.sessions and not status.pending.keys() & {"transcripts", "index"}:
                break
            time.sleep(_LOOK_EVERY_S)
        searchable = meter.so_far()
        assert init.wait() == 0
        return searchable, meter.so_far()


def _bytes_of(*paths: Path) -> int:
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files)
