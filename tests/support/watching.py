"""Waiting on conditions, and looking at what a daemon holds."""

import contextlib
import re
import shutil
import sqlite3
import tempfile
import time
from pathlib import Path

import psutil

from loregraph.daemon import assembly
from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.scheduler import Scheduler
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.repair.carving import CarvedRows
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.events.support.compression import FRAME_START, decompressed
from loregraph.events.support.paths import find_project


def wait_until(condition, timeout_s=20):
    began = time.monotonic()
    while not (result := condition()):
        waited_s = time.monotonic() - began
        assert waited_s < timeout_s, "the condition never held"
        # Each look takes CPU from what is being waited for.
        time.sleep(min(0.01 + waited_s / 8, 0.1))
    return result


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def bodies(lore, type_name):
    return [event.body for event in lore.log(type=type_name).events]


def titles(lore, query, **options):
    return [hit.title for hit in lore.search(query, **options).results]


def stored_bytes(store):
    """Of all its files, followed by all that is compressed in them, in use or left over."""
    raw = b"".join(file.read_bytes() for file in store.rglob("*") if file.is_file())
    view = memoryview(raw)
    frames = [view[found.start() :] for found in re.finditer(re.escape(FRAME_START), raw)]
    # A long one lies in several pages.
    frames += _blobs(store / "cache/search.db", "SELECT packed FROM contents")
    with CarvedRows(store / "events.db") as carved:
        packs = [lines for at in carved.pack_positions() for lines in carved.pack_versions(at)]
    return b"".join([raw, *map(b"".join, packs), *filter(None, map(decompressed, frames))])


def _blobs(database, query):
    with tempfile.TemporaryDirectory() as folder:
        for file in database.parent.glob(f"{database.name}*"):
            shutil.copy(file, folder)
        connection = sqlite3.connect(f"{folder}/{database.name}")
        with contextlib.closing(connection), contextlib.suppress(sqlite3.Error):
            return [blob for (blob,) in connection.execute(query)]
    return []


class InProcessDaemon:
    """All of a daemon but its process and sockets, for tests that need many or look inside."""

    def __init__(self, project):
        self.parts, self.store = assembly.assemble(project), project.store
        get = self.parts.get
        self.ledger, self.scheduler, self.worktrees = get(Ledger), get(Scheduler), get(Worktrees)
        self.code, self.indexer, self.embedder = get(CodeSource), get(Indexer), get(Embedder)
        self.sharing = get(Sharing)
        self.workers = {k.name: get(k).worker for k in assembly.SOURCES if k.is_awaited}
        self.catch_up, self.settle = self.scheduler.catch_up, self.scheduler.settle
        self.paused, self.failures = self.scheduler.paused, self.scheduler.failures

    def problems(self):
        return self.scheduler.problems("")


@contextlib.contextmanager
def running_daemon(root):
    project = find_project(root)
    project.store.path.mkdir(exist_ok=True)
    project.store.lock.touch()
    daemon = InProcessDaemon(project)
    assembly.start(daemon.parts)
    try:
        yield daemon
    finally:
        assembly.close(daemon.parts)


def fresh_digests(root):
    """What a first index of the repository, as it is now, arrives at."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        shutil.copytree(root, copy, symlinks=True, ignore=shutil.ignore_patterns("loregraph"))
        with running_daemon(copy) as daemon:
            daemon.catch_up()
            return daemon.ledger.state.digests()
