import json
import os
import pty
import shlex
import shutil
import subprocess

import pytest

from loregraph.clients import Client
from support import chats
from support.repos import HISTORY, LOREGRAPH, Repo


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    """For tests that only read. No `init` has run in it."""
    repo = Repo.create(tmp_path_factory.mktemp("indexed").resolve())
    repo.commit("title \x1b]0;owned\x07 and \x1b[2J trick")
    with Client(repo, timeout=60, patience=60) as lore:
        lore.search("trick")
        yield repo
        lore.daemon("stop")


def on_a_terminal(repo, *arguments):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen([LOREGRAPH, *arguments], cwd=repo, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 65536):
                shown += chunk
        except OSError:
            pass  # Linux ends a terminal's output with EIO.
    os.close(ours)
    return shown.decode()


def test_init_leaves_nothing_pending_and_suggests_three_commands_that_have_answers(repo, lore):
    repo.commit("Add the uploader", {"uploader.py": "1"})
    repo.commit("Fix dropped connections in the uploader", {"uploader.py": "2"})
    repo.write(f"{HISTORY}/2026-03-01_10-00Z-retry-policy.md", chats.chat("which retry policy?"))
    repo.commit("Keep the chat")
    lines = repo.cli("init").stdout.splitlines()
    assert (lore.status().pending, lore.status().freshness) == ({}, "fresh")
    suggested = [
        shlex.split(line, comments=True) for line in lines if line.startswith("  loregraph")
    ]
    assert len(suggested) == 3
    for _, *arguments in suggested:
        answer = repo.json(*arguments)
        assert answer.get("results") or answer.get("added")
    assert repo.json("daemon", "status")["running"]


def test_update_counts_what_is_new_since_the_last_one(repo, lore):
    def analysed(*options):
        stats = repo.json("update", *options)["stats"]
        return stats["commitsAnalyzed"], stats["sessionsAnalyzed"]

    repo.commit("one")
    lore.daemon("start")
    assert analysed() == (1, 0)
    repo.commit("two", {f"{HISTORY}/a.md": chats.chat("hello")})
    assert [analysed("--dry-run"), analysed(), analysed()] == [(1, 1), (1, 1), (0, 0)]
    assert analysed("--full") == (2, 1)


def test_daemon_status_and_stop_start_nothing(repo):
    assert [repo.json("daemon", action)["running"] for action in ("status", "stop")] == [False] * 2
    assert not repo.store.exists()


def test_outside_a_repository_it_says_how_to_name_one(tmp_path):
    error = Repo(tmp_path).json("status", status=1)["error"]
    assert (error["code"], "-C DIR" in error["message"]) == ("no_repository", True)
    assert list(tmp_path.iterdir()) == []


def test_log_filters_pages_and_follows(repo, lore):
    shas = [repo.commit(message) for message in "abc"]
    lore.update()
    first = repo.json("log", "--type", "commit.seen", "--limit", "2")
    rest = repo.json("log", "--type", "commit", "--since", str(first["next"]))
    assert (first["truncated"], rest["truncated"]) == (True, False)
    listed = [event["body"]["sha"] for event in first["events"] + rest["events"]]
    assert sorted(listed) == sorted(shas)
    command = [LOREGRAPH, "log", "-f", "--json", "--type=commit", "--limit=1"]
    since = f"--since={rest['position']}"
    with subprocess.Popen([*command, since], cwd=repo, stdout=subprocess.PIPE) as follower:
        sha = repo.commit("d")
        assert json.loads(follower.communicate()[0])["events"][0]["body"]["sha"] == sha


def test_a_copy_of_the_log_is_audited_without_a_repository(repo, lore, tmp_path):
    repo.commit("one", {"a": ""})
    lore.update()
    status, chain = repo.json("status"), repo.json("verify")["chain"]
    assert repo.json("replay")["digests"] == status["digests"]
    repo.json("daemon", "stop")
    shutil.copy(repo.store / "events.db", tmp_path / "copy.db")
    shutil.rmtree(repo.root)
    auditor = Repo(tmp_path)
    assert auditor.json("verify", "--log", "copy.db", "--expect", chain)["ok"]
    replayed = auditor.json("replay", "--log", "copy.db", "--out", "rebuilt")
    assert (replayed["digests"], replayed["counts"]) == (status["digests"], status["counts"])
    assert (tmp_path / "rebuilt" / "graph.graphml").exists()
    assert auditor.json("replay", "--log", "copy.db", "--at", "0")["counts"]["commits"] == 0
    assert auditor.json("verify", "--log", "absent.db", status=1)["error"]["code"] == "no_log"


def test_long_work_draws_a_bar_on_a_terminal_only(repo, tmp_path):
    repo.add_history(8000)
    assert repo.clone(tmp_path / "piped").cli("init").stderr == ""
    assert "Reading commits" in on_a_terminal(repo, "init")


def test_a_search_works_without_init_and_from_a_subfolder(repo):
    repo.commit("base", {"src/deep/zeppelin.py": ""})
    [hit] = Repo(repo.root / "src/deep").json("search", "zeppelin", "--kind", "FILE")["results"]
    assert hit["path"] == "src/deep/zeppelin.py"


def test_status_has_the_documented_fields(indexed):
    status = indexed.json("status")
    assert status.keys() >= {"freshness", "head", "position", "pending", "unshared", "problems"}
    assert status.keys() >= {"store", "daemon"}
    counted = "events commits sessions user_turns files symbols entities relations"
    assert status["counts"].keys() == set(counted.split())
    assert status["digests"].keys() == {"history", "sessions", "code", "knowledge", "shared"}


def test_what_the_daemon_refuses_as_bad_usage_exits_2_with_one_message(indexed):
    done = indexed.cli("log", "--type", "x")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert indexed.json("log", "--type", "x", status=2)["error"].keys() == {"code", "message"}


def test_doctor_passes_on_a_healthy_repository(indexed):
    checks = indexed.json("doctor")["checks"]
    assert {check["name"] for check in checks if check["ok"]} >= {"git", "log", "socket", "watches"}


def test_a_repositorys_text_cannot_drive_the_terminal(indexed):
    for arguments in (["search", "trick"], ["log"]):
        assert "\x1b" not in indexed.cli(*arguments).stdout
        shown = on_a_terminal(indexed, *arguments)
        assert "\x1b[36m" in shown
        assert "\\x1b[2J" in shown
        assert "\x1b[2J" not in shown


def test_a_query_loads_nothing_heavy(indexed):
    done = indexed.cli("search", "x", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()
    }
    assert "zmq" in loaded
    assert not loaded & {"git", "igraph", "pydantic", "tqdm", "sqlite3", "sqlite_utils", "watchdog"}
    assert not loaded & {"mcp", "tomlkit", "hashlib", "shutil"}
