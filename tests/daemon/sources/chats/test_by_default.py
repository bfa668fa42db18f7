import contextlib
import os

from loregraph.daemon.formats.chats.stores import ChatStore
from loregraph.daemon.formats.chats.table import AGENTS, agent_format
from loregraph.events.wire.environment import VARIABLES
from support import chats
from support.agent_chats import (
    Claude,
    OpenCode,
    append,
    gemini,
    gemini_chats,
    gemini_header,
    lines,
    opencode_call,
)
from support.repos import HISTORY
from support.watching import running_daemon, stored_bytes, wait_until


def found(reply):
    return {agent: count for agent, count in reply.chats.items() if count}


def test_agents_that_are_installed_later_are_noticed_and_counted(home, repo, lore, tmp_path):
    assert lore.update().chats["Gemini CLI"] == 0
    assert "none yet. Those begun in this repository" in repo.cli("status").stdout
    other = tmp_path / "repo-old"
    for name, cwd, words in [("app", repo.root, "the zeppelin"), ("old", other, "their walrus")]:
        file = gemini_chats(home, cwd, name) / "session.jsonl"
        append(file, lines(gemini_header(name), gemini(1, "user", words)))
    repo.write(f"{HISTORY}/saved.md", chats.chat("a saved one", "yes"))
    with contextlib.closing((agent := OpenCode(home)).db):
        for name, cwd, words in [("ours", repo.root, "the keel"), ("theirs", other, "a walrus")]:
            agent.session(name, cwd)
            agent.message(name, 1, "user", words)
        wait_until(lambda: found(lore.status()) == {"Gemini CLI": 1, "OpenCode": 1, "SpecStory": 1})
        agent.message(
            "ours", 2, "assistant", opencode_call("bash", {"command": "ls"}, output="mast")
        )
        [hit] = wait_until(lambda: lore.search("mast").results)
        assert hit.path == f"{agent.path}/ours"
        agent.db.execute("DELETE FROM session")
        wait_until(lambda: lore.search("keel").results[0].evidence[0].gone)
    said = repo.cli("init").stdout
    assert all(text in said for text in ("Gemini CLI 1", "OpenCode 1", "SpecStory 1", "private"))
    assert b"walrus" not in stored_bytes(repo.store)
    assert b"zeppelin" not in stored_bytes(repo.root / ".data")


def test_the_daemon_is_given_every_variable_that_moves_a_store(home, repo, monkeypatch):
    formats, asked, get = [agent_format(name) for name in AGENTS], set(), os.environ.get
    with monkeypatch.context() as patch:
        patch.setattr(os.environ, "get", lambda name, *usual: asked.add(name) or get(name, *usual))
        for store in (one.store() for one in formats):
            assert not any(found for _, found in store.chats([repo.root]))
    assert {"CODEX_HOME"} < asked - {""} <= set(VARIABLES)


def test_unknown_records_are_one_entry_that_outlasts_a_restart(home, repo, lore):
    for name in ("one", "two"):
        claude = Claude(repo.root, name)
        claude.write(home, claude.record("oracle", 1), claude.user(2, f"chat {name}"))
    for _ in range(2):
        updated = lore.update()
        [problem] = updated.problems
        assert "1 more, Claude Code wrote what this release does not know: record `oracle`" in (
            problem.message
        )
        assert found(updated) == {"Claude Code": 2}
        lore.daemon("stop")


def test_a_restart_opens_only_the_chats_that_changed(home, repo, monkeypatch):
    def opened_by_a_start():
        opened.clear()
        with running_daemon(repo) as daemon:
            daemon.catch_up()
        return sorted(opened)

    opened, load = set(), ChatStore.load
    monkeypatch.setattr(ChatStore, "load", lambda store, at: opened.add(at) or load(store, at))
    one, two = Claude(repo.root, "one"), Claude(repo.root, "two")
    files = [str(claude.write(home, claude.user(1, "go"))) for claude in (one, two)]
    assert opened_by_a_start() == files
    two.write(home, two.user(2, "more"))
    assert opened_by_a_start() == files[1:]
    assert opened_by_a_start() == []


def test_a_chat_that_enters_a_worktree_stays_one_chat(home, repo, lore):
    old, new = "return attempt * 2 + base_delay_seconds", "return attempt * 3 + base_delay_seconds"
    repo.commit("start", {"retry.py": f"{old}\n"}, date="2026-02-01T10:00:00Z")
    before = Claude(repo.root)
    file = before.write(home, before.user(1, "Wait longer"))
    lore.update()
    after = Claude(repo.root / ".claude" / "worktrees" / "side", gitBranch="side")
    repo.git("worktree", "add", after.common["cwd"])
    after.file(home).parent.mkdir()
    file.rename(after.file(home))
    path, hunk = f"{after.common['cwd']}/retry.py", {"lines": [f"-{old}", f"+{new}"]}
    edit = after.call(2, "a", "Edit", file_path=path, old_string="2", new_string="3")
    done = after.result(3, "a", "updated") | {"toolUseResult": {"structuredPatch": [hunk]}}
    after.write(home, edit, done)
    repo.git("worktree", "remove", after.common["cwd"])
    repo.commit("Wait longer", {"retry.py": f"{new}\n"}, date="2026-03-09T10:00:00Z")
    counts = lore.update().counts
    assert (counts.sessions, counts.user_turns) == (1, 1)
    assert f"{after.file(home)}:2-3" in repo.cli("why", "retry.py:1").stdout
