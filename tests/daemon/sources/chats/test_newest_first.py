"""The newest chats are read, indexed and drawn from first, whoever keeps them."""

import os

from loregraph.events.support.dates import to_ms
from loregraph.events.types.lessons import ChatStudied
from loregraph.events.types.observed import TranscriptRead
from support import chats, editor_chats
from support.agent_chats import (
    Claude,
    OpenCode,
    append,
    codex_exchange,
    codex_file,
    codex_header,
    gemini,
    gemini_chats,
    gemini_header,
    lines,
    stamp,
)
from support.chats_in_git import BRANCH, commit_to, note, saved
from support.editor_chats import message, ms
from support.repos import HISTORY
from support.watching import running_daemon


def writers(home, repo):
    """Each writes a chat that says one name at one second, and returns its file if it has one."""
    root, opencode, cursor = repo.root, OpenCode(home), editor_chats.Cursor(home)
    editor_chats.workspace(cursor.user, root)

    def claude(name, second):
        chat = Claude(root, name)
        return chat.write(home, chat.user(second, name))

    def codex(name, second):
        said = lines(codex_header(root, name, second), *codex_exchange(second, name, "ok"))
        return append(codex_file(home, name), said)

    def gemini_cli(name, second):
        said = lines(gemini_header(name), gemini(second, "user", name))
        return append(home / ".gemini/tmp/app/chats" / f"session-{name}.jsonl", said)

    def copilot(name, second):
        chat = {"sessionId": name, "requests": [editor_chats.request(second, name)]}
        state = editor_chats.workspace(editor_chats.code_user(home), root)
        return editor_chats.save(state / "chatSessions" / f"{name}.json", chat)

    def cline(name, second):
        said = message("user", f"<user_input>{name}</user_input>", ts=ms(second))
        return editor_chats.cline_session(home, root, name, said)

    def in_opencode(name, second):
        opencode.session(name, root)
        opencode.message(name, second, "user", name)
        opencode.db.execute("UPDATE session SET time_updated = ? WHERE id = ?", [ms(second), name])

    def in_cursor(name, second):
        cursor.chat(name, cursor.bubble(second, 1, name), lastUpdatedAt=ms(second))

    def aider(name, second):
        launch = editor_chats.aider_launch(stamp(second)[11:19], editor_chats.typed(name))
        append(root / ".aider.chat.history.md", launch)

    def specstory(name, second):
        file = root / HISTORY / f"2026-03-01_{stamp(second)[11:19].replace(':', '-')}Z-{name}.md"
        append(file, chats.header(name) + chats.user(name, stamp(second)))

    def entire(name, second):
        said = lines(Claude(root, name).user(second, name))
        files = saved(f"{99 - second // 60}/0123456789/0", name, said, second=second)
        commit_to(repo, f"refs/heads/{BRANCH}", files)

    def git_ai(name, second):
        said = [{"type": "user", "text": name, "timestamp": stamp(second)}]
        commit_to(repo, "refs/notes/ai", {f"{99 - second // 60}" * 20: note("", a=(name, said))})

    gemini_chats(home, root)
    files = [claude, codex, gemini_cli, copilot, cline]
    return opencode, [*files, in_opencode, in_cursor, aider, specstory, entire, git_ai]


def test_every_kind_of_chat_takes_its_turn_by_its_time(home, repo, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    repo.commit("Start", {"a.py": ""})
    opencode, kinds = writers(home, repo)
    names = []
    for number, write in enumerate(kinds * 2):
        names.insert(0, name := f"zeppelin{99 - number}")
        if file := write(name, second := 60 * number):
            os.utime(file, (to_ms(stamp(second)) / 1000,) * 2)
    opencode.db.close()
    with running_daemon(repo.root) as daemon:
        daemon.catch_up()
        ledger, sessions = daemon.ledger, daemon.ledger.state.sessions
        said = {t.path: sessions.turns[t.turns[0]].opening for t in sessions.transcripts.values()}
        for kind in (TranscriptRead, ChatStudied):
            assert [said[event.path] for event in ledger.events_of(kind)] == names

        def matches(ranked_by, limit, words="zeppelin*", afforded=0):
            found = daemon.indexer.read(
                lambda index: index.match_turns(
                    words, ranked_by, limit, 99, afforded, in_output=False
                )
            )
            return [(match.id, sessions.turns[match.key].opening) for match in found]

        assert [name for _, name in sorted(matches("", 99))] == names
        # Of a common word only the newest holders are ranked, at whichever end of the index.
        kinds[0]("zeppelin0", 3000)
        daemon.catch_up()
        assert [name for _, name in matches("", 3)] == ["zeppelin0", *names[:2]]
        assert [name for _, name in matches(names[0], 1)] == names[:1]
        assert not matches(names[-1], 1)
        either = f"zeppelin* OR {names[-1]}"
        for afforded, is_ranked in ((98, False), (99, True)):
            [(_, best)] = matches(either, 1, either, afforded)
            assert (best == names[-1]) is is_ranked


def test_a_chat_in_which_nothing_was_said_is_not_counted(repo, lore):
    append(repo.root / HISTORY / "opened.md", chats.header("opened"))
    append(repo.root / HISTORY / "said.md", chats.chat("Why?", "Because."))
    updated = lore.update()
    assert updated.counts.sessions == lore.list(kind=["session"]).total == 1
    assert sum(updated.chats.values()) == 1
