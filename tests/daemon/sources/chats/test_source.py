import json
import os

import pytest

from loregraph.clients import Client
from support import chats
from support.repos import HISTORY, Repo
from support.watching import bodies, fresh_digests, running_daemon, stored_bytes, wait_until

A, B = f"{HISTORY}/a.md", f"{HISTORY}/b.md"


def holds(lore):
    counts = lore.update().counts
    return counts.sessions, counts.user_turns


@pytest.mark.parametrize(
    ("line_end", "encoding"),
    [("\n", "utf-8"), ("\r\n", "utf-8"), ("\n", "utf-8-sig"), ("\r\n", "utf-16")],
)
def test_the_samples_give_the_expected_turns(shared, repo, line_end, encoding):
    samples = shared / "data" / "specstory"
    expected = json.loads((samples / "expected.json").read_text())
    for name in expected:
        text = (samples / name).read_text().replace("\n", line_end)
        repo.write(f"{HISTORY}/{name}", text.encode(encoding))
    with running_daemon(repo) as daemon:
        daemon.catch_up()
        sessions = daemon.ledger.state.sessions
    found = {
        transcript.path.removeprefix(f"{HISTORY}/"): {
            "user_turns": sum(sessions.turns[turn].by_person for turn in transcript.turns),
            "agent_markers": sum(sessions.turns[turn].role == "agent" for turn in transcript.turns),
        }
        for transcript in sessions.transcripts.values()
    }
    assert found == expected
    assert sessions.user_turns == sum(counts["user_turns"] for counts in expected.values())


def test_a_hits_lines_hold_the_words_searched_for(shared, repo, lore):
    words = set()
    for sample in (shared / "data" / "specstory").glob("*.md"):
        repo.write(f"{HISTORY}/{sample.name}", sample.read_text().replace("\n", "\r\n"))
        words |= {word for word in sample.read_text().split() if word.isalpha() and len(word) > 6}
    checked = 0
    for word in sorted(words)[::3]:
        for hit in lore.search(word, kind="turn", limit=3).results:
            lines = (repo.root / hit.path).read_text().split("\n")[hit.lines[0] - 1 : hit.lines[1]]
            # A word is also found with another ending.
            assert word.lower()[:3] in "\n".join(lines).lower(), (word, hit)
            checked += word.lower() in "\n".join(lines).lower()
    assert checked > len(words) / 3


def test_an_appended_turn_is_recorded_with_no_command_given(repo, lore):
    repo.write(A, chats.chat("hello", "hi"))
    lore.init()
    repo.write(A, chats.user("what of the zeppelin?"), mode="a")
    wait_until(lambda: lore.status().counts.user_turns == 2)
    [hit] = lore.search("zeppelin").results
    assert (hit.kind, hit.path, hit.lines, hit.time) == (
        "turn",
        A,
        (19, 21),
        "2026-03-01T10:00:00Z",
    )


def test_a_transcript_grows_and_is_then_rewritten_shorter(repo, lore):
    repo.write(A, chats.chat("alpha", "beta"))
    assert holds(lore) == (1, 1)
    repo.write(A, chats.chat("alpha", "beta", "gamma", "delta"))
    assert holds(lore) == (1, 2)
    assert [(b["kept"], len(b["placed"])) for b in bodies(lore, "transcript.read")] == [
        (0, 2),
        (2, 2),
    ]
    repo.write(A, chats.chat("gamma", "delta"))
    assert holds(lore) == (1, 1)
    assert len(bodies(lore, "turn.seen")) == 4
    assert lore.search("alpha").results == []
    assert [hit.lines for hit in lore.search("gamma").results] == [(7, 9)]
    assert lore.status().digests == fresh_digests(repo)


def test_saving_the_same_chat_another_way_appends_nothing(repo, lore):
    repo.write(A, chats.chat("alpha", "beta"))
    position = lore.update().position
    repo.write(A, chats.chat("alpha", "beta").replace("\n", "\r\n").encode("utf-8-sig"))
    assert lore.update().position == position


@pytest.mark.parametrize("text", [chats.chat("alpha", "beta"), chats.user("alpha")])
def test_a_moved_or_copied_transcript_is_still_one_session(repo, lore, text):
    file = repo.write(A, text)
    lore.update()
    turns = len(bodies(lore, "turn.seen"))
    os.renames(file, repo.root / HISTORY / "2026/03/renamed.md")
    assert [hit.path for hit in lore.search("alpha").results] == [f"{HISTORY}/2026/03/renamed.md"]
    repo.write(B, text + chats.user("epsilon"))
    assert holds(lore) == (1, 2)
    assert [hit.path for hit in lore.search("alpha").results] == [B]
    assert len(bodies(lore, "turn.seen")) == turns + 1


def test_untimed_chats_each_keep_their_hits(repo, lore):
    for path, ending in ((A, "narwhal one"), (B, "narwhal two")):
        repo.write(
            path, f"## User\n\nECONNRESET\n\n## Assistant\n\nHello!\n\n## User\n\n{ending}\n"
        )
    assert holds(lore) == (2, 4)
    for query in ("ECONNRESET", "narwhal"):
        assert sorted(hit.path for hit in lore.search(query).results) == [A, B]


def test_copies_that_diverged_keep_both_turns_and_an_unfinished_one_counts_once(repo, lore):
    repo.write(A, chats.chat("q", "a", "walrus alpha and more", "a2"))
    repo.write(B, chats.chat("q", "a", "walrus beta"))
    repo.write(f"{HISTORY}/c.md", chats.chat("q", "a", "walrus alpha"))
    assert holds(lore) == (1, 3)
    assert len({hit.id for hit in lore.search("walrus").results}) == 2


def test_a_linked_history_folder_inside_the_checkout_is_watched(repo, lore):
    repo.write("chats/a.md", chats.chat("one"))
    (repo.root / ".specstory").mkdir()
    (repo.root / HISTORY).symlink_to("../chats")
    lore.update()
    repo.write("chats/a.md", chats.user("two"), mode="a")
    wait_until(lambda: lore.status().counts.user_turns == 2)


def test_a_deleted_transcript_leaves_the_answers(repo, lore):
    file = repo.write(A, chats.chat("alpha"))
    lore.update()
    file.unlink()
    wait_until(lambda: lore.status().counts.sessions == 0)
    assert lore.search("alpha").results == []


def test_chats_are_found_in_subfolders_worktrees_and_ignored_folders(repo, lore, tmp_path):
    repo.commit("base", {".gitignore": ".specstory/\n"})
    repo.git("worktree", "add", tmp_path / "side")
    repo.write(f"services/api/{A}", chats.chat("alpha", session="1" * 8))
    Repo(tmp_path / "side").write(B, chats.chat("beta"))
    assert [(h.path, h.worktree) for h in lore.search("alpha").results] == [
        (f"services/api/{A}", None)
    ]
    assert [(h.path, h.worktree) for h in lore.search("beta").results] == [(B, "side")]


def test_alike_openings_are_two_sessions_repeats_two_turns_and_a_quoted_heading_none(repo, lore):
    repo.write(A, "## User\n\nhello\n\n## Assistant\n\nAbout caching.\n")
    repo.write(B, "## User\n\nhello\n\n## Assistant\n\nAbout parsing.\n")
    assert holds(lore) == (2, 2)
    repo.write(f"{HISTORY}/c.md", chats.chat("continue", "ok", "continue", "ok"))
    assert holds(lore) == (3, 4)
    quoted = "````markdown\n```\n_**User**_\n\nnot said\n```\n````"
    repo.write(f"{HISTORY}/d.md", chats.chat("show me", quoted, "thanks", session="2" * 8))
    assert holds(lore) == (4, 6)


def test_lost_letters_are_still_named_after_a_restart(repo):
    repo.write(A, chats.chat("the café is shut", "So it is.").encode("cp1252"))
    for _ in range(2):
        with running_daemon(repo) as daemon:
            daemon.catch_up()
            assert ["letters were lost" in p.message for p in daemon.problems()] == [True]


def test_secrets_are_masked_before_they_are_stored(repo, lore):
    token, password = "ghp_" + "Zq7Xw2Lm9K" * 3 + "t4Vb8N", "hunter" + "2Swordfish9"
    key_line = "MIIEvQIBADANBgkq" + "hkiG9w0BAQEFAASC" * 3
    key = f"-----BEGIN {'PRIVATE'} KEY-----\n{key_line}\n-----END {'PRIVATE'} KEY-----"
    url = f"postgres://app:{password}@db.example.com/shop"
    repo.commit(f"deploy with {token}")
    repo.write(
        f"{HISTORY}/{token}.md",
        chats.chat(f"deploy {token}", chats.shell(f"psql {url}", f"{key}\ndeploy done")),
    )
    position = lore.update().position
    answers = repo.cli("search", "deploy").stdout + repo.cli("log", "--json").stdout
    lore.export(format="graphml")
    assert lore.update(full=True, dry_run=True).position == position
    stored = stored_bytes(repo.store)
    assert "[redacted" in answers
    for secret in (token, password, key_line):
        assert secret not in answers
        assert secret.lower().encode() not in stored.lower()


def test_huge_tool_output_does_not_crowd_search(repo, lore):
    noise = "warning: cache miss\n" * 1_000_000
    repo.write(
        A, chats.chat("run it", chats.shell("make", noise), "why is every cache miss logged?")
    )
    hits = lore.search("cache miss").results
    assert [hit.title.split()[0] for hit in hits] == ["User", "Agent"]
    assert (repo.root / A).read_text().split("\n")[hits[0].lines[1] - 1].startswith("why is")
    lore.daemon("stop")
    assert len(stored_bytes(repo.store)) < 1_000_000


def test_a_quoted_answer_of_ours_does_not_outrank_its_source(repo, lore):
    repo.write(A, chats.chat("the uploader leaks sockets", "Noted."))
    ours = repo.cli("search", "uploader leaks").stdout
    repo.write(B, chats.chat("look it up", chats.shell("loregraph search", ours), session="2" * 8))
    assert lore.search("uploader leaks").results[0].path == A


def test_bad_files_are_named_and_the_rest_is_read(repo, lore, tmp_path):
    repo.write(A, chats.chat("alpha"))
    repo.write(f"{HISTORY}/binary.md", b"\x89PNG\0\0\0\x01" * 10)
    os.truncate(repo.write(f"{HISTORY}/huge.md", ""), 257 * 2**20)
    os.mkfifo(repo.root / HISTORY / "pipe.md")
    (repo.root / HISTORY / "link.md").symlink_to(repo.write("../outside.md", "classified"))
    (repo.root / "pkg").mkdir()
    Repo(tmp_path).write("elsewhere/history/x.md", "classified")
    (repo.root / "pkg/.specstory").symlink_to(tmp_path / "elsewhere")

    problems = {problem.path: problem.message for problem in lore.update().problems}

    names = [f"{HISTORY}/{name}.md" for name in ("binary", "huge", "link", "pipe")]
    assert sorted(problems) == [*names, f"pkg/{HISTORY}"]
    assert "the limit is 256 MB" in problems[f"{HISTORY}/huge.md"]
    assert (len(lore.search("alpha").results), lore.search("classified").results) == (1, [])
    repo.write(f"{HISTORY}/binary.md", "a note with no speakers")
    assert len(lore.update().problems) == 4
    assert lore.search("speakers").results[0].lines == (1, 1)


def test_many_transcripts_are_parsed_in_worker_processes_to_the_same_result(repo, monkeypatch):
    for number in range(10):
        text = chats.shell("make", f"row {number}\n" * 200_000)
        repo.write(
            f"{HISTORY}/{number}.md", chats.chat(f"task {number}", text, session=f"{number}" * 8)
        )
    monkeypatch.setattr("loregraph.daemon.sources.chats.source._LONG_WORK_BYTES", 2**40)
    with Client(repo, timeout=60) as lore:
        assert holds(lore) == (10, 10)
        assert lore.status().digests == fresh_digests(repo)
