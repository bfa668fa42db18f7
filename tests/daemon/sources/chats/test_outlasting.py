"""A chat outlasts its file, unless the user meant it to go."""

import shutil

import pytest

from loregraph.clients import Client, LoregraphError
from loregraph.daemon.core.ledger import Ledger
from loregraph.events.support.compression import compressed
from loregraph.events.support.paths import Store
from loregraph.events.types.observed import TranscriptVanished
from support import chats, troubles
from support.agent_chats import Claude, append, codex_exchange, codex_file, codex_header, lines
from support.mcp_clients import RawClient, text_of
from support.repos import HISTORY, Repo
from support.watching import running_daemon, wait_until

A, B, C = (f"{HISTORY}/{name}.md" for name in "abc")
TEXTS = {path: chats.chat(f"about {path}", "so", session=path[-4] * 8) for path in (A, B, C)}


def write(repo, *paths):
    for path in paths:
        repo.write(path, TEXTS[path])


def held(daemon):
    """The names of the chats that count, in capitals where the file is gone."""
    daemon.catch_up()
    shown = (t for t in daemon.ledger.state.sessions.transcripts.values() if t.turns)
    return "".join(sorted(t.path[-4].upper() if t.gone else t.path[-4] for t in shown))


def run(repo, script):
    for command in filter(None, script.split("; ")):
        verb, *words = command.split()
        paths = [f"{HISTORY}/{word}.md" for word in words]
        if verb == "write":
            write(repo, *paths)
        elif verb == "save":
            repo.commit("save")
        elif verb == "unlink":
            for path in paths:
                (repo.root / path).unlink()
        elif verb == "rmtree":
            shutil.rmtree(repo.root / ".specstory")
        elif verb == "ignore":
            repo.write(".git/info/exclude", ".specstory\n", "a")
        else:
            repo.git(*command.split())


@pytest.mark.parametrize(
    ("before", "then", "left"),
    [
        ("ignore; write a", "clean -xfd", "A"),
        ("ignore; write a b", "clean -xfd; write c", "ABc"),
        ("write a b; save", "rmtree", "AB"),
        ("write a b; save", "rmtree; save", "AB"),
        ("write a; save; write b c", "clean -fd", "BCa"),
        ("write a; save; write b", "clean -fd", "Ba"),
        ("write a; save; write b", "clean -fd; write c", "Bac"),
        ("write a; save; ignore; write b", "clean -xfd", "Ba"),
        ("write a; save; write b; add .", "reset --hard", "Ba"),
        ("switch -c side; write a; save", "reset --hard HEAD~; switch main", "A"),
        ("write a; save; write b c", "unlink b", "ac"),
        ("write a; save; write b", "stash -u", "Ba"),
        ("write a; save; write b; add .", "stash", "Ba"),
        ("write a; save; write b; save", "reset --hard HEAD~", "Ba"),
        ("switch -c side; write a; save", "switch main", "A"),
        ("write a; save", "switch --detach HEAD~", "A"),
        ("switch -c side; write a; save", "switch main; branch -D side", ""),
        ("write a", "unlink a", ""),
        ("write a b", "unlink a", "b"),
        ("write a b; save", "unlink a", "b"),
        ("write a; save; branch old", f"rm -q {A}; save", ""),
        ("write a b", f"add .; mv {A} {C}", "bc"),
    ],
)
def test_why_a_file_went_decides_whether_its_chat_stays(repo, before, then, left):
    repo.commit("base", {"README": ""})
    run(repo, before)
    with running_daemon(repo) as daemon:
        daemon.catch_up()
    run(repo, then)
    with running_daemon(repo) as daemon:
        assert held(daemon) == left
        position = daemon.ledger.state.position
    with running_daemon(repo) as daemon:
        assert (held(daemon), daemon.ledger.state.position) == (left, position)


def test_a_branchs_chat_stays_as_long_as_the_branch_with_no_command_given(repo, lore):
    def evidence():
        return [hit.evidence[0].gone for hit in lore.search("okapi", kind="turn").results]

    repo.commit("base", {A: chats.chat("hello", "hi")})
    repo.git("switch", "-c", "side")
    repo.commit("more", {A: chats.chat("hello", "hi", "okapi"), B: TEXTS[B] + chats.user("okapi?")})
    lore.update()
    repo.git("switch", "main")
    wait_until(lambda: evidence() == [True, True])
    repo.git("switch", "side")
    wait_until(lambda: evidence() == [False, False])
    repo.git("switch", "main")
    wait_until(lambda: evidence() == [True, True])
    repo.git("branch", "-D", "side")
    wait_until(lambda: evidence() == [] and lore.status().counts.user_turns == 1)
    assert lore.verify().ok


@pytest.mark.parametrize("undo", ["stash", "checkout .", "reset --hard"])
def test_the_uncommitted_end_of_a_chat_outlasts_git(repo, lore, undo):
    repo.commit("base", {A: chats.chat("hello", "hi")})
    repo.write(A, chats.user("okapi"), "a")
    lore.update()
    repo.git(*undo.split())
    assert lore.update().counts.user_turns == 2
    repo.git("stash", "clear")
    repo.git("rm", A)
    assert lore.update().counts.user_turns == 0


def test_a_chat_with_an_erased_name_stays_with_its_branch(repo, lore):
    repo.commit("base")
    repo.git("switch", "-c", "side")
    repo.commit("more", {f"{HISTORY}/ask-jane-doe-now.md": TEXTS[A]})
    lore.erase("Jane Doe", yes=True)
    repo.git("switch", "main")
    assert [lore.update().counts.sessions for _ in range(2)] == [1, 1]


def test_what_was_found_in_two_copies_stays_with_either_and_with_none(repo, lore):
    repo.commit("base", {troubles.FILE: "", A: troubles.solved(), B: troubles.solved()})
    entities = lore.update().counts.entities
    (repo.root / A).unlink()
    assert lore.update().counts.entities == entities > 0
    shutil.rmtree(repo.root / ".specstory")
    assert lore.update().counts.entities == entities


def test_looking_at_a_strangers_branch_leaves_no_chat(team, tmp_path):
    stranger, me = team.clone(), team.clone()
    stranger.git("switch", "-c", "theirs")
    write(stranger, A)
    stranger.push()
    me.git("fetch")
    me.git("switch", "--detach", "origin/theirs")
    assert me.lore.update().counts.sessions == 1
    me.git("switch", "main")
    assert me.lore.update().counts.sessions == 0
    me.git("worktree", "add", "--detach", tmp_path / "look", "origin/theirs")
    assert me.lore.update().counts.sessions == 1
    me.git("worktree", "remove", tmp_path / "look")
    assert me.lore.update().counts.sessions == 0


def solve(home, cwd):
    claude = Claude(cwd)
    return claude.write(
        home,
        claude.user(1, troubles.REPORT),
        claude.agent(2, troubles.CAUSE),
        claude.call(3, "a", "Edit", file_path=f"{cwd}/{troubles.FILE}", new_string="x = 1"),
        claude.result(4, "a", "updated"),
        claude.agent(5, troubles.FIX),
        claude.user(9, "That works now, thanks."),
    )


def recalled(lore):
    lore.update()
    return [(hit.id, hit.outcome, hit.lines) for hit in lore.recall(troubles.ERROR).results]


@pytest.mark.parametrize("loss", ["expired", "worktree", "moved"])
def test_an_agents_chat_and_its_lesson_outlast(home, repo, lore, tmp_path, loss):
    repo.commit("base", {troubles.FILE: ""})
    repo.git("worktree", "add", tmp_path / "side")
    file = solve(home, tmp_path / "side" if loss == "worktree" else repo.root)
    before = recalled(lore)
    assert before[0][1] == "fixed"
    repo.git("worktree", "remove", tmp_path / "side")
    lore.daemon("stop")
    if loss == "expired":
        file.unlink()
    root = repo.root.rename(tmp_path / "moved") if loss == "moved" else repo.root
    with Client(root, timeout=60) as later:
        assert recalled(later) == before
        [hit] = later.search("thanks", kind="turn").results
        assert hit.evidence[0].gone == (loss == "expired")
        if loss != "expired":
            append(file, lines(Claude(repo.root).user(20, "and one more")))
            wait_until(lambda: later.status().counts.user_turns == 3)


@pytest.mark.parametrize("is_read_first", [True, False])
def test_a_compressed_rollout_is_one_chat(home, repo, lore, is_read_first):
    text = lines(codex_header(repo.root), *codex_exchange(1, "okapi", "yes"))
    plain = append(codex_file(home, "a"), text)
    if is_read_first:
        lore.update()
    packed = plain.with_suffix(".jsonl.zst")
    packed.write_bytes(compressed(text.encode()))
    plain.unlink()
    assert lore.update().counts.sessions == 1
    [hit] = lore.search("okapi", kind="turn").results
    assert (hit.path, hit.evidence[0].gone) == (str(packed), False)
    packed.write_bytes(b"not what it was")
    updated = lore.update()
    assert ("cannot be unpacked" in updated.problems[0].message, updated.counts.sessions) == (1, 1)


def test_a_chat_that_is_gone_is_read_from_the_log(repo, lore):
    repo.write(A, chats.chat("where is the okapi?", "In the forest.\nBy the river."))
    lore.update()
    shutil.rmtree(repo.root / ".specstory")
    lore.update()
    [hit] = lore.search("forest").results
    said = ["Agent, lines 13-16: In the forest.\nBy the river."]
    assert lore.show(hit.id).entity.observations == said
    assert lore.show(f"{A}:15").entity.observations == said
    assert lore.show(f"session:{hit.session}").entity.observations[1:] == said
    printed = repo.cli("search", "forest").stdout
    assert "file gone" in printed and "`show`" in printed
    with RawClient(repo.root) as agent:
        assert "(file gone)" in text_of(agent.call("understand_search", query="forest"))
        assert "By the river." in text_of(agent.call("show", name=f"{A}:13-16"))
    assert "By the river." in repo.cli("show", f"{A}:13-16").stdout


@pytest.mark.parametrize("has_id", [True, False])
def test_a_forgotten_chat_takes_all_with_it_and_does_not_return(repo, lore, has_id):
    text = troubles.solved() + chats.agent("Good.")
    text = text if has_id else text.removeprefix(chats.header())
    repo.commit("base", {troubles.FILE: "", A: text, B: TEXTS[B]})
    lore.update()
    assert {"lesson", "entity", "turn"} <= {h.kind for h in lore.search("invoices").results}
    session = lore.search("invoices", kind="turn").results[0].session
    assert lore.forget(session).entity.forgotten
    assert lore.search("invoices").results == []
    repo.write(A, chats.user("more invoices"), "a")
    repo.write(C, text)
    assert lore.update(full=True).counts.sessions == 1
    with pytest.raises(LoregraphError, match="no entity"):
        lore.forget(f"session:{session}")


def test_an_excluded_chat_is_not_the_projects(repo, lore):
    repo.write(f"tests/data/{A}", TEXTS[A])
    write(repo, B)
    assert lore.update().counts.sessions == 2
    repo.write(".data/loregraph.toml", 'exclude = ["tests/data/"]\n')
    wait_until(lambda: lore.status().counts.sessions == 1)
    repo.write(".data/loregraph.toml", "")
    wait_until(lambda: lore.status().counts.sessions == 2)


def test_what_an_earlier_release_let_go_returns_unless_it_was_deleted(home, repo, tmp_path):
    def let_go(*endings):
        ledger = Ledger(Store(repo.store))
        lost = (t for t in ledger.state.sessions.transcripts.values() if t.path.endswith(endings))
        ledger.append([TranscriptVanished(t.checkout, t.path, t.event_id) for t in lost])
        ledger.close()

    repo.commit("base")
    repo.git("worktree", "add", tmp_path / "side")
    write(Repo(tmp_path / "side"), C)
    write(repo, A, B)
    expired = solve(home, repo.root)
    with running_daemon(repo) as daemon:
        daemon.catch_up()
    repo.git("worktree", "remove", "--force", tmp_path / "side")
    expired.unlink()
    (repo.root / A).unlink()
    let_go(A, C, ".jsonl")
    with Client(repo, timeout=60) as lore:
        assert recalled(lore)[0][1] == "fixed"
        assert sorted(hit.path for hit in lore.search("about", kind="turn").results) == [B, C]
        shutil.rmtree(repo.root / ".specstory")
        assert lore.update().counts.sessions == 3
