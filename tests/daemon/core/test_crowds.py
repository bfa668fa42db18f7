"""Many clients at once, and clients that misbehave."""

import contextlib
import importlib
import resource
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from support.repos import LOREGRAPH


@pytest.fixture
def soak(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    return importlib.import_module("soak")


def test_a_short_soak_has_no_wrong_or_lost_reply(soak, repo):
    outcome, _ = soak.run(repo.root, seconds=2, pause_s=0.3)
    assert outcome.faults == []
    assert all(outcome.counts)


def test_the_soak_tells_a_leak_from_added_data(soak):
    def samples(memory=0, threads=0, handles=0, events=0):
        return [soak.Sample(memory * n, threads * n, handles * n, events * n) for n in range(100)]

    assert soak.growth(samples(memory=200_000, events=100)) == []
    for name, each in {"memory": 200_000, "threads": 1, "handles": 1}.items():
        (fault,) = soak.growth(samples(**{name: each}))
        assert fault.startswith(name)


def test_more_connections_than_the_usual_descriptors_do_not_end_the_daemon(repo, lore):
    def few():
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (128, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        )

    subprocess.run([LOREGRAPH, "daemon", "start"], cwd=repo.root, preexec_fn=few, check=True)
    daemon = lore.status().daemon
    with contextlib.ExitStack() as held:
        for _ in range(150):
            peer = held.enter_context(socket.socket(socket.AF_UNIX))
            peer.connect(daemon.endpoint.removeprefix("ipc://"))
            assert peer.recv(1)
        assert lore.status().daemon.pid == daemon.pid


def test_a_client_works_on_both_sides_of_a_fork(repo):
    script = """if True:
        import os
        from loregraph.clients import Client

        lore = Client(".", timeout=20)
        pid = lore.status().daemon.pid
        if not (child := os.fork()):
            os._exit(lore.status().daemon.pid != pid)
        assert os.waitpid(child, 0)[1] == 0 and lore.status().daemon.pid == pid
    """
    assert subprocess.run([sys.executable, "-c", script], cwd=repo.root).returncode == 0
