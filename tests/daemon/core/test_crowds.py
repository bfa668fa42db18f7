"""Many clients at once, and clients that misbehave."""

import contextlib
import importlib
import resource
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from loregraph.daemon.core.peers import Message, Peers
from loregraph.events.support import limits
from support.repos import LOREGRAPH


@pytest.fixture
def soak(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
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


class Line:
    """Stands in for the socket and the handlers."""

    def __init__(self):
        self.started, self.sent, self.deaf = [], [], set()
        self.peers = Peers(self.started.append, self.send)

    def send(self, reply):
        if has_room := reply.route[0] not in self.deaf:
            self.sent.append(reply)
        return has_room

    def ask(self, who, frame=b"?"):
        self.peers.take(Message([who], frame))
        self.peers.advance()

    def work(self):
        self.peers.advance()
        while self.started:
            request = self.started.pop(0)
            self.peers.finish(request, request.frame)
            self.peers.advance()


def test_a_client_that_does_not_read_holds_up_only_itself_and_loses_nothing():
    line = Line()
    line.deaf.add(b"slow")
    frames = [b"%d" % number for number in range(200)]
    for frame in frames:
        line.ask(b"slow", frame)
    line.ask(b"other")
    assert line.started[-1].route == [b"other"]
    assert len(line.started) < 10
    line.work()
    assert line.sent == [Message([b"other"], b"?")]
    line.deaf.clear()
    line.work()
    assert [reply.frame for reply in line.sent[1:]] == frames
    assert not (line.peers.is_working or line.peers.is_held_up)


def test_the_largest_requests_run_two_at_a_time_and_leave_room_for_small_ones():
    line, largest = Line(), bytes(limits.REQUEST_BYTES)
    for who in (b"a", b"b", b"c"):
        line.ask(who, largest)
    line.ask(b"d")
    assert [request.route for request in line.started] == [[b"a"], [b"b"], [b"d"]]
    (refusal,) = line.sent
    assert (refusal.route, b'"busy"' in refusal.frame) == ([b"c"], True)


def test_one_clients_large_requests_leave_room_for_anothers_small_one():
    line = Line()
    for size in (limits.REQUEST_BYTES, limits.REQUEST_BYTES, limits.REQUEST_BYTES // 2):
        line.ask(b"a", bytes(size - 10))
    line.ask(b"b", bytes(100))
    assert [request.route for request in line.started] == [[b"a"]] * 3 + [[b"b"]]
