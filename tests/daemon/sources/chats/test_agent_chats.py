import os
import random

from loregraph.daemon.formats.chats import stores
from loregraph.daemon.formats.chats.table import agent_format
from loregraph.events.support import limits
from loregraph.projections.audit import advance
from loregraph.projections.state import State
from support import chats
from support.agent_chats import Claude, append, codex_exchange, codex_file, codex_header, lines
from support.repos import HISTORY, Repo
from support.watching import bodies, running_daemon, stored_bytes, wait_until

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def write_both(home, cwd, name):
    claude = Claude(cwd, name)
    rollout = lines(codex_header(cwd, f"codex-{name}"), *codex_exchange(2, name, "yes"))
    return claude.write(home, claude.user(1, name)), append(codex_file(home, name), rollout)


def found_in(repo, store):
    return [
        file for cwd, files in store.chats([repo.root]) for file in files if cwd == str(repo.root)
    ]


def shown(daemon):
    """The opening of each turn that counts, and whether it is cited in SpecStory's file."""
    for source in ("checkpoints", "transcripts"):
        daemon.workers[source].run_to_end()
    sessions = daemon.ledger.state.sessions
    return sorted(
        (sessions.turns[transcript.turns[index]].opening, transcript.path.endswith(".md"))
        for session in sessions.all()
        for transcript, index in sessions.turns_of(session)
    )


def test_a_chat_is_followed_cited_and_kept_private(home, repo, lore, personal_settings):
    repo.commit("start", {"a.py": "port = 1\n"})
    lore.init()
    lore.add("Port", observation="It is one.")
    lore.update()
    published = stored_bytes(repo.root / ".data")

    claude = Claude(repo.root, gitBranch="ports")
    file = claude.write(home, claude.user(1, f"the zeppelin wants {TOKEN}"))
    wait_until(lambda: lore.status().counts.user_turns == 1)
    later = lines(claude.user(9, "and the gondola?"))
    claude.write(
        home,
        claude.call(2, "a", "Bash", command="make\nmake test"),
        *[{"type": "progress"}] * 60,
        claude.result(3, "a", "no ballast"),
    )
    append(file, "oops\n" + later[:40])
    [problem] = wait_until(lambda: lore.status().problems)
    assert (problem.path, problem.message[:19]) == (str(file), "Line 64 is not JSON")
    append(file, later[40:])
    append(codex_file(home, "a"), lines(codex_header(repo.root), *codex_exchange(1, "keel", "ok")))
    wait_until(lambda: lore.status().counts.user_turns == 3)
    for word, place in {"zeppelin": (1, 1), "ballast": (2, 63), "gondola": (65, 65)}.items():
        [hit] = lore.search(word, kind="turn").results
        assert (hit.evidence[0].path, hit.evidence[0].lines, hit.branch) == (
            str(file),
            place,
            "ports",
        )
    assert hit.title == "User in “the zeppelin wants [redacted:github-token]”"
    lore.update()
    assert stored_bytes(repo.root / ".data") == published
    assert TOKEN.encode() not in stored_bytes(repo.store)

    file.unlink()
    wait_until(lambda: lore.search("zeppelin").results[0].evidence[0].gone)
    assert lore.search("keel").results
    repo.cli("daemon", "stop")
    personal_settings.write_text("agent_transcripts = []")
    assert repo.json("search", "keel")["results"] == []
    repo.cli("daemon", "stop")
    personal_settings.write_text('agent_transcripts = ["claude"]\n')
    assert lore.update().counts.user_turns == 2


def test_lessons_and_links_are_drawn_from_it(home, repo, lore):
    old, new = "port = settings['port']", "port = settings.get('port', DEFAULT_PORT)"
    repo.commit("start", {"serve.py": f"{old}\n"}, date="2026-02-01T10:00:00Z")
    claude, path = Claude(repo.root), str(repo.root / "serve.py")
    file = claude.write(
        home,
        claude.user(1, "The server crashes at start:\n\nKeyError: 'port'"),
        claude.call(2, "a", "Bash", command="pytest"),
        claude.result(3, "a", "Exit code 1\nE   KeyError: 'port'\n1 failed in 0.1s", is_error=True),
        claude.agent(
            4, "The root cause is that the server reads a port that the settings may lack."
        ),
        claude.call(5, "b", "Edit", file_path=path, old_string=old, new_string=new),
        claude.result(6, "b", "updated"),
        claude.call(7, "c", "Bash", command="pytest"),
        claude.result(8, "c", "1 passed in 0.1s"),
        claude.agent(8, "I fixed it by giving the server a default port."),
        claude.user(9, "That works, thanks."),
    )
    repo.commit("Default the port", {"serve.py": f"{new}\n"}, date="2026-03-01T10:05:00Z")
    lore.update()
    assert f"{file}:5-6" in repo.cli("why", "serve.py:1").stdout
    [lesson] = [one for one in bodies(lore, "lesson.drawn") if one.get("errors")]
    assert "KeyError: 'port'" in lesson["errors"]
    assert "default port" in lesson["fix"]


def test_only_this_repositorys_chats_are_read(home, repo, tmp_path):
    repo.commit("start", {"old/a.py": ""})
    repo.git("worktree", "add", tmp_path / "side")
    Repo.create(repo.root / "vendored")
    (tmp_path / "link").symlink_to(repo.root)
    places = {"root": repo.root, "sub": repo.root / "old", "side": tmp_path / "side"}
    places |= {"alike": tmp_path / "repo-old", "inner": repo.root / "vendored", "up": tmp_path}
    for name, cwd in places.items():
        write_both(home, cwd, name)
    append(codex_file(home, "link"), lines(codex_header(tmp_path / "link", "x")))
    append(codex_file(home, "link"), lines(*codex_exchange(3, "link", "yes")))
    helper = Claude(repo.root, "root", isSidechain=True)
    below = helper.file(home).with_suffix("") / "subagents" / "agent-1.jsonl"
    append(below, lines(helper.user(5, "look around")))
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        sessions = daemon.ledger.state.sessions
    assert sorted((t.session_id, t.checkout) for t in sessions.transcripts.values()) == [
        *[("codex-root", ""), ("codex-side", "side"), ("codex-sub", "")],
        *[("root", ""), ("root", ""), ("side", "side"), ("sub", ""), ("x", "")],
    ]
    assert (sessions.total, sessions.user_turns) == (7, 7)


def test_only_what_personal_settings_list_is_looked_at(home, repo, personal_settings, monkeypatch):
    write_both(home, repo.root, "ours")
    personal_settings.write_text("agent_transcripts = []")
    repo.write(".data/loregraph.toml", 'agent_transcripts = ["claude"]\n')
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(str(path)) or scandir(path))
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        assert daemon.ledger.state.sessions.total == 0
    assert listed
    assert not [path for path in listed if path.startswith(str(home))]
    personal_settings.write_text('agent_transcripts = ["codex"]\n')
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        assert [t.agent for t in daemon.ledger.state.sessions.transcripts.values()] == ["Codex CLI"]


def test_the_agents_variables_move_their_homes(home, repo, tmp_path, monkeypatch):
    write_both(home, repo.root, "usual")
    moved = write_both(tmp_path / "moved", repo.root, "moved")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved" / ".claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "moved" / ".codex"))
    found = [found_in(repo, agent_format(name).store()) for name in ("claude", "codex")]
    assert found == [[str(file)] for file in moved]


def test_another_projects_file_is_opened_once_and_an_empty_one_again(home, repo, monkeypatch):
    opened = []

    def spy(file, mode):
        opened.append(file)
        return open(file, mode)

    monkeypatch.setattr(stores, "open", spy, raising=False)
    monkeypatch.setattr(stores, "_SETTLED_NS", 0)
    theirs = append(codex_file(home, "theirs"), lines(codex_header("/elsewhere")))
    ours = append(codex_file(home, "ours"), "")
    store = agent_format("codex").store()
    assert found_in(repo, store) == []
    append(theirs, lines(*codex_exchange(1, "more", "yes")))
    append(ours, lines(codex_header(repo.root)))
    assert found_in(repo, store) == [str(ours)]
    assert opened.count(str(theirs)) == 1


def test_a_file_past_the_limit_is_refused(home, repo):
    large, _ = write_both(home, repo.root, "ours")
    os.truncate(large, limits.TRANSCRIPT_BYTES + 1)
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        [problem] = daemon.problems()
        assert daemon.ledger.state.sessions.total == 1
    assert problem.path == str(large)
    assert "the limit is 256 MB" in problem.message


def test_copies_and_forks_double_no_turn_in_any_order(home, repo):
    def opening(chat):
        return [chat.user(0.4, "one"), chat.agent(5.4, "two"), chat.user(20, "three")]

    def is_there(file):
        return file.exists() and file.read_text()

    parent, fork = Claude(repo.root), Claude(repo.root, "fork", gitBranch="other")
    saved = repo.root / HISTORY / "a.md"
    texts = {
        saved: chats.chat("one", "two"),
        parent.file(home): lines(*opening(parent), parent.agent(25, "four")),
        fork.file(home): lines({"type": "summary"}, *opening(fork), fork.user(40, "five")),
    }
    words = {
        saved: {"one", "two"},
        parent.file(home): {"one", "two", "three", "four"},
        fork.file(home): {"one", "two", "three", "five"},
    }
    digests, steps = {}, random.Random(1).choices(list(texts), k=40)
    with running_daemon(repo) as daemon:
        for file in steps:
            file.write_text("") if is_there(file) else append(file, texts[file])
            there = frozenset(filter(is_there, texts))
            expected = sorted({word for file in there for word in words[file]})
            daemon.workers["folders"].run_to_end()
            assert shown(daemon) == [(w, saved in there and w in words[saved]) for w in expected]
            sessions = daemon.ledger.state.sessions
            assert sessions.user_turns == len({"one", "three", "five"}.intersection(expected))
            assert digests.setdefault(there, sessions.content.hex()) == sessions.content.hex()
        assert advance(State(), daemon.ledger.log).sessions == sessions
    assert len(digests) == 8
