"""Waiting on conditions, and looking at what a daemon holds."""

import contextlib
import shutil
import tempfile
import time
from pathlib import Path

import psutil

from loregraph.daemon.engine import Engine
from loregraph.events.support.paths import find_project


def wait_until(condition, timeout_s=20):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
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
    return b"".join(file.read_bytes() for file in store.rglob("*") if file.is_file())


@contextlib.contextmanager
def running_engine(root):
    """All of a daemon but its process and sockets, for tests that need many."""
    project = find_project(root)
    project.store.path.mkdir(exist_ok=True)
    project.store.lock.touch()
    engine = Engine(project)
    engine.start()
    try:
        yield engine
    finally:
        engine.close()


def fresh_digests(root):
    """What a first index of the repository, as it is now, arrives at."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        shutil.copytree(root, copy, symlinks=True, ignore=shutil.ignore_patterns("loregraph"))
        with running_engine(copy) as engine:
            engine.catch_up()
            return engine.ledger.state.digests()
