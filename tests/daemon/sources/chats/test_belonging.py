"""Which chats are this repository's, and which of those may be read."""

import shutil

import pytest

from loregraph.daemon.git.runner import Git, GitFailed
from loregraph.events.support.paths import AIDER_HISTORY
from support import editor_chats as e
from support.agent_chats import Claude, append
from support.repos import Repo
from support.watching import running_daemon, stored_bytes


def asked(daemon):
    daemon.catch_up()
    sessions = daemon.ledger.state.sessions
    shown = (t for t in sessions.transcripts.values() if t.present)
    return {t.request for chat in shown for t in sessions.said_in(chat) if t.by_person}


def launch(time, words):
    return e.aider_launch(time, e.typed(words), e.answered("Yes."))


def test_a_folder_that_is_gone_must_be_shown_to_have_been_ours(home, repo):
    head = repo.commit("start", {"old/deep/a.py": "", "app/a.py": "", "[x]/a.py": "", "tool": ""})
    for name in ("removed", "emptied"):
        (repo.root / name).mkdir()
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{head},{name}")
    repo.git("commit", "-m", "Add submodules")
    repo.git("rm", "-r", "old", "[x]", "tool", "removed")
    repo.git("commit", "-m", "Remove")
    for name in ("vendored", "app/clone"):
        shutil.rmtree(Repo.create(repo.root / name).root)
    repo.git("worktree", "add", "trees/unpruned")
    shutil.rmtree(repo.root / "trees")
    (repo.root / "new").mkdir()
    ours = ["old", "old/deep", "[x]", "new", "trees/unpruned/app", ".worktrees/a"]
    ours += [".claude/worktrees/a", ".gemini/worktrees/a/app", "app/.claude/worktrees/a"]
    theirs = ["vendored", "vendored/app", "app/clone", "vendored/.claude/worktrees/a", "ol", "*"]
    theirs += ["old/clone", "tool", "removed", "emptied", "emptied/src", "emptied/.worktrees/a"]
    for number, folder in enumerate(ours + theirs):
        claude = Claude(repo.root / folder, f"chat{number}")
        claude.write(
            home, claude.user(number, f"{'keel' if folder in ours else 'walrus'} {number}")
        )
    with running_daemon(repo) as daemon:
        expected = {f"keel {number}" for number in range(len(ours))}
        assert asked(daemon) == expected
        (repo.root / "new").rmdir()
        claude = Claude(repo.root / "new", f"chat{ours.index('new')}")
        claude.write(home, claude.user(50, "still ours"))
        assert asked(daemon) == {*expected, "still ours"}
    assert b"walrus" not in stored_bytes(repo.store)


def test_exclude_reaches_aiders_history(home, repo):
    excluding = 'exclude = [".aider*"]\n'
    repo.commit("start", {AIDER_HISTORY: launch("09:00:00", "ballast")})
    repo.write(".data/loregraph.toml", excluding)
    with running_daemon(repo) as daemon:
        assert asked(daemon) == set()
        assert b"ballast" not in stored_bytes(repo.store)
        for settings, expected in [("", {"ballast"}), (excluding, set()), ("", {"ballast"})]:
            repo.write(".data/loregraph.toml", settings)
            assert asked(daemon) == expected


@pytest.mark.parametrize("failing", [("log",), ("log", "ls-files")])
def test_aiders_history_waits_while_git_cannot_say_whose_it_is(
    home, repo, tmp_path, monkeypatch, failing
):
    def run(git, command, *arguments, **options):
        if command.startswith(failing) and f":(literal){AIDER_HISTORY}" in arguments:
            raise GitFailed(command, repo.root, b"out of memory")
        return real(git, command, *arguments, **options)

    real, ours = Git.run, launch("09:00:00", "ballast")
    repo.commit("start", {AIDER_HISTORY: ours})
    stranger = repo.clone(tmp_path / "stranger")
    append(stranger.root / AIDER_HISTORY, launch("10:00:00", "zeppelin"))
    stranger.commit("Look")
    repo.git("fetch", str(stranger.root), "HEAD")
    repo.git("checkout", "FETCH_HEAD")
    monkeypatch.setattr(Git, "run", run)
    with running_daemon(repo) as daemon:
        assert asked(daemon) == set()
        assert ["out of memory" in problem.message for problem in daemon.problems()] == [True]
        monkeypatch.setattr(Git, "run", real)
        assert (asked(daemon), list(daemon.problems())) == ({"ballast"}, [])
