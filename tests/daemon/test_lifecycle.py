import json
import os
import shutil
import signal
import stat
import subprocess
import threading
from pathlib import Path

import psutil
import pytest

import loregraph
from loregraph.clients import Client, LoregraphError
from support.repos import LOREGRAPH, Repo
from support.watching import has_ended, titles, wait_until


def socket_file(status):
    return Path(status.daemon.endpoint.removeprefix("ipc://"))


def daemons_of(repo):
    commands = (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))
    return [c for c in commands if "loregraph.daemon" in c and str(repo.root) in c]


def test_ten_starts_at_once_leave_one_daemon(repo, lore):
    command = [LOREGRAPH, "-C", repo, "daemon", "start", "--json", "--timeout=60"]
    starts = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(10)]
    pids = {json.loads(start.communicate()[0])["pid"] for start in starts}
    assert pids == {lore.status().daemon.pid}
    assert len(daemons_of(repo)) == 1


def test_what_a_killed_daemon_leaves_misleads_nobody(repo, lore):
    status = lore.status()
    os.kill(status.daemon.pid, signal.SIGKILL)
    wait_until(lambda: has_ended(status.daemon.pid))
    lock = repo.store / "daemon.lock"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        lock.write_text(json.dumps({**json.loads(lock.read_text()), "pid": bystander.pid}))
        assert socket_file(status).exists()
        assert repo.json("daemon", "stop")["running"] is False
        assert lore.status().daemon.pid not in (bystander.pid, status.daemon.pid)
        assert bystander.poll() is None


def test_a_long_path_gets_a_short_private_socket(tmp_path):
    repo = Repo.create(tmp_path / ("é" * 100))
    with Client(repo) as lore:
        socket = socket_file(lore.status())
    assert len(bytes(socket)) < 100
    assert {stat.S_IMODE(p.stat().st_mode) for p in (socket.parent, repo.store)} == {0o700}
    elsewhere = {"TMPDIR": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    assert repo.json("status", env=elsewhere)["daemon"]["endpoint"] == f"ipc://{socket}"


def test_a_paused_daemon_times_out_and_later_replies_match(repo, lore, cold_start):
    repo.commit("alpha")
    repo.commit("beta")
    pid = lore.update() and lore.status().daemon.pid
    with Client(repo, timeout=4) as hasty:
        os.kill(pid, signal.SIGSTOP)
        with pytest.raises(LoregraphError, match="did not answer"):
            hasty.search("alpha")
        assert repo.json("status", "--timeout=0.2", status=1)["error"]["code"] == "timeout"
        assert len(daemons_of(repo)) == 1
        os.kill(pid, signal.SIGCONT)
        assert lore.status().daemon.pid == pid
        assert titles(hasty, "beta") == ["beta"]


def test_an_upgrade_restarts_the_daemon_once(repo, lore, tmp_path, cold_start):
    package = tmp_path / "newer" / "loregraph"
    shutil.copytree(Path(loregraph.__file__).parent, package)
    (package / "__init__.py").write_text('__version__ = "999.0.0"\n')
    repo.commit("accepted")
    old = lore.update() and lore.status()
    seen = []
    for _ in range(3):
        seen.append(repo.json("status", env={"PYTHONPATH": str(package.parent)})["daemon"]["pid"])
        seen.append(lore.status().daemon.pid)
    assert len(set(seen)) == 1
    assert seen[0] != old.daemon.pid
    assert (lore.status().daemon.version, lore.status().position) == ("999.0.0", old.position)


def test_it_exits_when_the_repository_is_deleted(repo, lore):
    repo.commit("base")
    status = lore.update() and lore.status()
    shutil.rmtree(repo.root)
    wait_until(lambda: has_ended(status.daemon.pid))
    assert not repo.root.exists()
    assert not socket_file(status).exists()


def test_a_thousand_commits_leave_everything_bounded(repo, lore, cold_start):
    repo.commit("base")
    daemon = psutil.Process(lore.update() and lore.status().daemon.pid)
    followed = [[], []]

    def follow(shas):
        with Client(repo, timeout=60) as follower:
            for event in follower.subscribe(type="commit.seen", timeout=60):
                shas.append(event.body["sha"])
                if len(shas) == 1001:
                    return

    followers = [threading.Thread(target=follow, args=(shas,)) for shas in followed]
    for follower in followers:
        follower.start()
    for hundred in range(10):
        loop = f"for n in $(seq 100); do git commit -q --allow-empty -m {hundred}-$n; done"
        subprocess.run(["sh", "-c", loop], cwd=repo, check=True)
        assert lore.update().counts.commits == 101 + 100 * hundred
    for follower in followers:
        follower.join()

    assert set(followed[0]) == set(followed[1]) == set(repo.git("rev-list", "HEAD").split())
    wait_until(lambda: not daemon.children())
    assert daemon.num_fds() < 60
    assert daemon.num_threads() < 40
    assert (repo.store / "events.db-wal").stat().st_size < 6 * 2**20
    assert (repo.store / "daemon.log").stat().st_size < 10_000


@pytest.mark.parametrize("how", ["stop", "SIGTERM"])
def test_a_clean_shutdown_leaves_one_log_file_and_a_snapshot(repo, lore, how, cold_start):
    repo.commit("base")
    status = lore.update() and lore.status()
    if how == "stop":
        lore.daemon("stop")
    else:
        os.kill(status.daemon.pid, signal.SIGTERM)
    wait_until(lambda: has_ended(status.daemon.pid))
    assert not socket_file(status).exists()
    assert not (repo.store / "events.db-wal").exists()
    lore.status()
    assert f"{status.position} from a snapshot" in (repo.store / "daemon.log").read_text()


def test_a_moved_repository_is_served_at_once(repo, lore, tmp_path):
    repo.commit("base")
    lore.update()
    assert Repo(repo.root.rename(tmp_path / "moved")).json("search", "base")["results"]


def test_it_exits_when_its_log_is_deleted(repo, lore):
    pid = lore.update() and lore.status().daemon.pid
    for file in repo.store.glob("events.db*"):
        file.unlink()
    wait_until(lambda: has_ended(pid))


def test_a_failing_git_is_an_error_and_not_an_empty_answer(repo, lore):
    repo.commit("base")
    good = (repo.root / ".git/config").read_text()
    repo.write(".git/config", "[broken")
    assert "bad config" in repo.json("search", "base", status=1)["error"]["message"]
    repo.write(".git/config", good)
    lore.update()
    repo.write(".git/config", "[broken")
    repo.json("update", status=1)
    assert "bad config" in lore.search("base").notes[0]


def test_a_socket_removed_by_a_cleaner_comes_back(repo, lore):
    status = lore.status()
    socket_file(status).unlink()
    assert repo.json("status")["daemon"]["pid"] == status.daemon.pid


def test_the_daemons_own_log_rotates(repo, lore):
    lore.status()
    lore.daemon("stop")
    repo.write(".git/loregraph/daemon.log", "x" * 2**20)
    lore.status()
    assert (repo.store / "daemon.log.1").stat().st_size == 2**20
    assert (repo.store / "daemon.log").stat().st_size < 1000


def test_a_repositorys_own_modules_are_never_imported(repo):
    repo.write("zmq.py", "raise SystemExit('the checkout ran code')")
    assert repo.json("daemon", "start")["running"]


def test_bad_settings_are_named_and_good_ones_apply(repo, lore, personal_settings):
    personal_settings.write_bytes('Watch = "POLL"\r\nrescan_seconds = "soon"\r\n'.encode("utf-16"))
    [problem] = lore.status().problems
    assert (problem.path, lore.status().daemon.watching) == (str(personal_settings), "polling")
    assert "`rescan_seconds` is ignored" in problem.message
