import json
import os
import pty
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from loregraph.clients import Client
from loregraph.clients.cli.main import VERBS
from support import chats
from support.repos import HISTORY, LOREGRAPH, Repo

DOCS = Path(__file__).resolve().parents[2] / "docs"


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


def test_init_suggests_three_commands_that_have_answers(repo):
    repo.commit("Add the uploader", {"uploader.py": "1"})
    repo.commit("Fix dropped connections in the uploader", {"uploader.py": "2"})
    repo.write(f"{HISTORY}/2026-03-01_10-00Z-retry-policy.md", chats.chat("which retry policy?"))
    lines = repo.cli("init").stdout.splitlines()
    suggested = [
        shlex.split(line, comments=True) for line in lines if line.startswith("  loregraph")
    ]
    assert len(suggested) == 3
    for _, *arguments in suggested:
        answer = repo.json(*arguments)
        assert answer.get("results") or answer.get("added")
    assert repo.json("daemon", "status")["running"]


def test_update_counts_what_is_new_since_the_last_one(repo):
    def analysed(*options):
        stats = repo.json("update", *options)["stats"]
        return stats["commitsAnalyzed"], stats["sessionsAnalyzed"]

    repo.commit("one")
    assert analysed() == (1, 0)
    repo.commit("two", {f"{HISTORY}/a.md": chats.chat("hello")})
    assert [analysed("--dry-run"), analysed(), analysed()] == [(1, 1), (1, 1), (0, 0)]
    assert analysed("--full") == (2, 1)


def test_nothing_is_pending_when_init_returns(repo, lore):
    repo.commit("base", {"a.py": "def a():\n    pass\n"})
    lore.init()
    assert (lore.status().pending, lore.status().freshness) == ({}, "fresh")


def test_status_has_the_documented_fields(repo):
    status = repo.json("status")
    assert status.keys() >= {
        *("freshness", "head", "position", "counts", "digests", "pending", "unshared"),
        *("problems", "store", "daemon"),
    }
    assert status["counts"].keys() == {
        *("events", "commits", "sessions", "user_turns", "files", "symbols", "entities"),
        "relations",
    }
    assert status["digests"].keys() == {"history", "sessions", "code", "knowledge", "shared"}


def test_daemon_status_and_stop_start_nothing(repo):
    assert [repo.json("daemon", action)["running"] for action in ("status", "stop")] == [False] * 2
    assert not repo.store.exists()


def test_a_search_works_without_init_and_from_a_subfolder(repo):
    repo.commit("base", {"src/deep/zeppelin.py": ""})
    [hit] = Repo(repo.root / "src/deep").json("search", "zeppelin", "--kind", "FILE")["results"]
    assert hit["path"] == "src/deep/zeppelin.py"


@pytest.mark.parametrize(
    "arguments",
    ["nope", "search", "search a --limit 0", "search a --kind x", "log --since x", "log --type x"],
)
def test_bad_usage_exits_2_with_one_message(repo, arguments):
    done = repo.cli(*arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert repo.json(*arguments.split(), status=2)["error"].keys() == {"code", "message"}


def test_outside_a_repository_it_says_how_to_name_one(tmp_path):
    error = Repo(tmp_path).json("status", status=1)["error"]
    assert (error["code"], "-C DIR" in error["message"]) == ("no_repository", True)
    assert list(tmp_path.iterdir()) == []


def test_log_filters_pages_and_follows(repo):
    shas = [repo.commit(message) for message in "abc"]
    first = repo.json("log", "--type", "commit.seen", "--limit", "2")
    rest = repo.json("log", "--type", "commit", "--since", str(first["next"]))
    assert (first["truncated"], rest["truncated"]) == (True, False)
    assert sorted(event["body"]["sha"] for event in first["events"] + rest["events"]) == sorted(
        shas
    )
    command = [LOREGRAPH, "log", "-f", "--json", "--type=commit", "--limit=1"]
    since = f"--since={rest['position']}"
    with subprocess.Popen([*command, since], cwd=repo, stdout=subprocess.PIPE) as follower:
        sha = repo.commit("d")
        assert json.loads(follower.communicate()[0])["events"][0]["body"]["sha"] == sha


def test_a_copy_of_the_log_is_audited_without_a_repository(repo, tmp_path):
    repo.commit("one", {"a": ""})
    repo.json("update")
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


def test_doctor_passes_on_a_healthy_repository(repo):
    checks = repo.json("doctor")["checks"]
    assert {check["name"] for check in checks if check["ok"]} >= {"git", "log", "socket", "watches"}


def test_a_repositorys_text_cannot_drive_the_terminal(repo):
    repo.commit("title \x1b]0;owned\x07 and \x1b[2J trick")
    for arguments in (["search", "trick"], ["log"]):
        assert "\x1b" not in repo.cli(*arguments).stdout
        shown = on_a_terminal(repo, *arguments)
        assert "\x1b[36m" in shown
        assert "\\x1b[2J" in shown
        assert "\x1b[2J" not in shown


def test_long_work_draws_a_bar_on_a_terminal_only(repo, tmp_path):
    repo.add_history(12_000)
    assert repo.clone(tmp_path / "piped").cli("init").stderr == ""
    assert "Reading commits" in on_a_terminal(repo, "init")


def test_bash_completes_verbs_and_options(repo):
    script = repo.write("../completion", repo.cli("completion", "bash").stdout)
    ask = "COMP_WORDS=(loregraph {}); COMP_CWORD={}; _shtab_loregraph; echo ${{COMPREPLY[*]}}"
    commands = f". {script}; {ask.format('sea', 1)}; {ask.format('search --ki', 2)}"
    shown = subprocess.run(["bash", "-c", commands], capture_output=True, text=True).stdout
    assert shown.split() == ["search", "--kind"]


def test_a_query_loads_nothing_heavy(repo):
    repo.json("update")
    done = repo.cli("search", "x", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()
    }
    assert "zmq" in loaded
    assert not loaded & {"git", "igraph", "pydantic", "rich", "sqlite3", "sqlite_utils", "watchdog"}


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_and_option_is_documented_and_has_a_method(verb):
    manual = (DOCS / "commands.md").read_text()
    usage = subprocess.run([sys.executable, "-m", "loregraph", verb, "-h"], capture_output=True)
    options = {word.strip("[],") for word in usage.stdout.decode().split() if word.startswith("--")}
    assert f"`{verb}" in manual
    assert [option for option in options - {"--help"} if option.rstrip(").") not in manual] == []
    assert verb in ("completion", "hook") or hasattr(Client, verb) or hasattr(Client, f"{verb}_")
