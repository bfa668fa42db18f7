"""An idle daemon: what it gives back, what wakes it, and when it exits."""

import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest
import zmq

import loregraph
from loregraph.clients import Client
from loregraph.daemon.post import Options, Post
from loregraph.daemon.rest import idleness
from loregraph.daemon.rest.marks import Marks
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.events.support.paths import find_project
from loregraph.events.wire.daemon_lock import WriterLock
from support.agent_chats import (
    OpenCode,
    append,
    codex_exchange,
    codex_file,
    codex_header,
    lines,
)
from support.repos import Repo
from support.watching import has_ended, running_daemon, titles, wait_until


@pytest.fixture
def soon_idle(home, personal_settings):
    personal_settings.write_text("rest_after_seconds = 0.5\n")


def at_rest(lore):
    return psutil.Process(wait_until(lambda: (state := lore.daemon()).resting and state.pid))


def rollout(home, name, cwd, asked):
    said = lines(codex_header(cwd, session=name), *codex_exchange(1, asked, "Done."))
    append(file := codex_file(home, name), said)
    return file


def test_it_rests_as_the_same_small_process_and_loses_no_change_request_or_subscriber(
    soon_idle, repo, lore
):
    repo.commit("base", {"app.py": "def run(): ...\n"})
    status = lore.init() and lore.status()
    context = zmq.Context.instance()
    with context.socket(zmq.SUB) as news, context.socket(zmq.REQ) as plain:
        news.rcvtimeo = plain.rcvtimeo = 20_000
        news.subscribe(b"")
        news.connect(status.daemon.announce)
        plain.connect(status.daemon.endpoint)
        daemon = at_rest(lore)
        assert daemon.pid == status.daemon.pid
        assert not any(one.path.endswith(".db") for one in daemon.open_files())
        assert not any(
            name in one.path for one in daemon.memory_maps() for name in ("numpy", "igraph")
        )
        wait_until(lambda: not daemon.children())
        repo.commit("made while it rests")
        wait_until(lambda: news.recv_json()["position"] > status.position)
        assert not lore.daemon().resting
        at_rest(lore)
        plain.send_json({"v": 1, "op": "add", "args": {"name": "Awake"}})
        assert plain.recv_json()["result"]["entity"]["name"] == "Awake"
    assert titles(lore, "rests", kind="commit") == ["made while it rests"]
    assert lore.status().daemon.pid == status.daemon.pid


def test_an_upgrade_during_a_rest_mixes_no_code(soon_idle, repo, lore, tmp_path):
    package = tmp_path / "installed" / "loregraph"
    shutil.copytree(Path(loregraph.__file__).parent, package)
    repo.commit("base")
    repo.json("daemon", "start", env={"PYTHONPATH": str(package.parent)})
    pid = at_rest(lore).pid
    (package / "__init__.py").write_text('__version__ = "999.0.0"\n')
    daemon = lore.status().daemon
    assert (daemon.pid, daemon.version) == (pid, "999.0.0")


def test_only_a_passing_querys_daemon_exits_and_all_covers_the_rest(
    soon_idle, personal_settings, tmp_path, monkeypatch
):
    personal_settings.write_text("rest_after_seconds = 0.5\nexit_after_seconds = 0.5\n")
    names = ("asked for", "killed", "passing", "set up", "another user's")
    clients = {name: Client(Repo.create(tmp_path / name), timeout=60) for name in names}
    clients["set up"].init()
    clients["set up"].daemon("stop")
    for name in ("asked for", "killed"):
        clients[name].daemon("start")
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(tmp_path))
        clients["another user's"].daemon("start")
    pids = {name: lore.status().daemon.pid for name, lore in clients.items()}
    os.kill(pids["killed"], signal.SIGKILL)
    wait_until(lambda: has_ended(pids["passing"]))
    wait_until(lambda: {one.state for one in Client.all_daemons().daemons} == {"resting"})
    outside = Repo(tmp_path)
    listed = outside.json("daemon", "status", "--all")["daemons"]
    assert {Path(one["root"]).name: one["pid"] for one in listed} == {
        name: pids[name] for name in ("asked for", "set up")
    }
    log = (clients["set up"].project.store.daemon_log).read_text()
    elsewhere = {"CLAUDE_CONFIG_DIR": "/another/project's"}
    assert outside.cli("daemon", "stop", "--all", env=elsewhere).stdout.count("stopped") == 2
    assert "another/project" not in clients["set up"].project.store.environment.read_text()
    assert clients["set up"].project.store.daemon_log.read_text().count("serves") == log.count(
        "serves"
    )
    assert [name for name, lore in clients.items() if lore.daemon().running] == ["another user's"]


@pytest.fixture
def inside(repo, home):
    """The idleness of a daemon in this process."""
    repo.commit("base", {"app.py": "def run(): ...\n", ".specstory/history/shared.md": ""})
    repo.commit("ignore", {".gitignore": "*.log\n.aider*\n.specstory/\n"})
    for name in ("debug.log", ".aider.chat.history.md", ".specstory/history/ignored.md"):
        repo.write(name, "")
    project = find_project(repo.root)
    lock = WriterLock.acquire(project.store)
    post = Post(project, lock, Options(detached=False, served=False, kept=True))
    handlers = {n: signal.getsignal(n) for n in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)}
    server = post.open(resting=False)
    for number, handler in handlers.items():
        signal.signal(number, handler)
    with running_daemon(repo.root) as daemon:
        daemon.parts.add(post)
        daemon.catch_up()
        yield daemon
    server.close()
    post.leave()
    os.close(lock.descriptor)


def test_only_what_a_source_would_read_leaves_a_mark(inside, repo, home, tmp_path):
    ours, theirs = (rollout(home, f.name, f, "Hello") for f in (repo.root, tmp_path))
    nested, editor = Repo.create(repo.root / "nested"), OpenCode(home)
    inside.catch_up()
    marks = Marks(inside.parts.get(idleness.Idleness)._outlook())
    more = lines(*codex_exchange(9, "And now?", "That too."))

    def is_seen(change):
        before = marks.all()
        change()
        return marks.all() != before

    assert not is_seen(lambda: append(theirs, more))
    assert not is_seen(lambda: rollout(home, "new", tmp_path, "Hello"))
    assert not is_seen(lambda: rollout(home, "below", nested.root, "Hello"))
    assert not is_seen(lambda: editor.session("theirs", tmp_path))
    assert not is_seen(lambda: repo.write("debug.log", "noise"))
    assert not is_seen(lambda: repo.write(".git/FETCH_HEAD", "noise"))
    assert is_seen(lambda: append(ours, more))
    assert is_seen(lambda: rollout(home, "second", repo.root, "Hello"))
    assert is_seen(lambda: editor.session("ours", repo.root))
    assert is_seen(ours.unlink)
    assert is_seen(lambda: repo.write(".aider.chat.history.md", "#### Hello"))
    assert is_seen(lambda: repo.write("app.py", "def walk(): ...\n"))
    assert is_seen(lambda: repo.write(".specstory/history/one.md", "Hello"))
    assert is_seen(lambda: repo.write(".specstory/history/ignored.md", "Hello"))
    assert is_seen(lambda: repo.git("branch", "feature/one"))


def test_a_large_one_rests_in_place_without_its_parser(inside, repo, monkeypatch):
    monkeypatch.setattr(idleness, "_MOST_EVENTS_TO_LEAVE", 0)
    idle, parser = (
        inside.parts.get(idleness.Idleness),
        inside.parts.get(CodeSource).library._standby,
    )
    pids = list(parser._executor._processes)
    idle._try_to_rest(idle._activity())
    assert idle.post.presence.resting and idle.is_needed() and idle.handover is None
    assert pids and all(map(has_ended, pids))
    repo.commit("later", {"app.py": "def walk(): ...\n"})
    wait_until(lambda: idle.is_needed() and not idle.post.presence.resting)
