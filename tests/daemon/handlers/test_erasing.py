import re
import shutil
import sqlite3

import pytest

from loregraph.daemon.analysers.code import reader
from loregraph.daemon.core.jobs import Job
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.handlers.call import Call, Caller
from loregraph.daemon.handlers.dispatch import handler_of
from loregraph.events.log.erased_fragments import FragmentEraser
from loregraph.events.log.erasure import Eraser, rules_for
from loregraph.events.log.writer import LogWriter
from loregraph.events.requests.audit import Erase
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.paths import CHANGES_FOLDER, Store
from loregraph.events.types.registers import write
from loregraph.events.types.runs import LlmReplied
from support import chats, troubles
from support.agent_chats import Claude
from support.logs import commit
from support.repos import HISTORY, Repo
from support.watching import bodies, running_daemon, stored_bytes, titles

SECRET = "Quokka-Pass 42"


def holds_it(raw):
    return b"quokka" in raw.lower()


@pytest.fixture
def leaked(repo, lore):
    repo.commit(
        f"log in with {SECRET}", {f"notes/{SECRET}.txt": SECRET}, author=f"{SECRET} <q@example.com>"
    )
    repo.git("branch", "other")
    repo.write(f"{HISTORY}/a.md", chats.chat(f"first\nit is {SECRET.upper()}\nlast", "noted"))
    lore.add(f"About {SECRET}", observation=f"the password is {SECRET}")
    lore.add("Mine", observation=SECRET, private=True)
    lore.export(format="graphml")
    lore.update()
    lore.daemon("stop")
    assert holds_it(stored_bytes(repo.store))
    return repo


def test_the_text_is_gone_from_the_whole_store_and_the_chain_verifies(leaked, lore):
    chain, counts = lore.verify().chain, lore.status().counts
    erased = leaked.json("erase", "-", "--yes", stdin=f"{SECRET}\n")
    assert erased["erased"] == 6
    assert sorted(erased["files"]) == [f"{HISTORY}/a.md", f"notes/{SECRET}.txt"]
    assert not holds_it(stored_bytes(leaked.store) + stored_bytes(leaked.root / ".data"))
    assert lore.search("quokka").results == []
    assert titles(lore, "log in") == ["log in with [erased]"]
    assert lore.show("About [erased]").entity.observations == ["the password is [erased]"]
    assert (lore.status().counts.commits, lore.status().counts.entities) == (counts.commits, 2)
    verified = lore.verify(expect=chain)
    assert (verified.ok, "erased" in verified.message) == (True, True)
    assert [position for position, _ in bodies(lore, "text.erased")[0]["masked"]] == erased[
        "positions"
    ]


def test_it_is_not_read_in_again(leaked, lore):
    lore.erase(SECRET, yes=True)
    lore.daemon("stop")
    shutil.rmtree(leaked.store / "cache")
    leaked.write(f"{HISTORY}/a.md", chats.user(f"again {SECRET}"), mode="a")
    leaked.commit(f"and again {SECRET}")
    lore.add("Later", observation=SECRET)
    lore.import_(leaked.write("../x.json", '{"entities": [{"name": "X", "id": "%s"}]}' % SECRET))  # noqa: UP031
    position = lore.update(full=True).position
    assert lore.import_("../x.json").applied == 0
    assert lore.update().position == position
    assert len(lore.search("again").results) == 2
    assert not holds_it(stored_bytes(leaked.store) + stored_bytes(leaked.root / ".data"))
    assert lore.verify().ok


def test_a_teammate_gets_the_masked_change(team):
    a = team.clone()
    a.lore.add("Login", observation=f"use {SECRET}")
    a.lore.erase(SECRET, yes=True)
    a.push()
    told = write("observation", f"use {SECRET}")
    assert not {told.key, told.hash} & set(re.findall(r"\w+", a.git("show")))
    fresh = team.clone()
    assert (fresh.said("Login"), fresh.shared()) == (["use [erased]"], a.shared())


def test_two_erased_names_stay_two_entities(repo, lore):
    for name in ("Иван Петров", "Quokka Jones"):
        lore.add(name)
    assert lore.erase("иван ПЕТРОВ", yes=True).erased == 1
    assert "shared entity's name" in lore.erase("Quokka Jones", yes=True).notes[1]
    assert sorted(titles(lore, "erased")) == ["[erased 2]", "[erased]"]
    assert "was erased here" in repo.json("forget", "Quokka Jones", status=1)["error"]["message"]


def test_erasing_a_word_of_our_own_format_breaks_nothing(lore):
    lore.add("A")
    lore.add("B")
    lore.relate("A", "uses", "B")
    lore.erase("from", yes=True)
    assert len(lore.show("A").entity.relations) == 1


def test_a_staged_change_file_comes_with_its_remedy(repo, lore):
    file = lore.add("Login", observation=SECRET).file
    repo.git("add", ".data")
    assert file in lore.erase(SECRET, yes=True).notes[1]
    repo.git("rm", "-f", file)
    lore.export()
    assert not holds_it(stored_bytes(repo.root / ".data"))
    assert lore.show("Login").entity.observations == ["[erased]"]


def test_a_committed_change_file_is_named_and_left(team):
    a = team.clone()
    file = a.lore.add("Login", observation=f"use {SECRET}").file
    a.push()
    assert a.lore.erase(SECRET, yes=True).files == [file]
    assert (a.said("Login"), a.is_clean()) == (["use [erased]"], True)


@pytest.mark.parametrize("which", ["unlisted", "listed"])
def test_an_erasure_is_no_cover_for_tampering(leaked, lore, tmp_path, which):
    positions = lore.erase(SECRET, yes=True).positions
    lore.daemon("stop")
    target = (
        positions[0] if which == "listed" else next(p for p in range(1, 9) if p not in positions)
    )
    shutil.copy(leaked.store / "events.db", tmp_path / "copy.db")
    connection = sqlite3.connect(tmp_path / "copy.db")
    forgery = f"UPDATE events SET body = '{{}}', salt = x'' WHERE position = {target}"
    connection.executescript(f"DROP TRIGGER no_update; {forgery}")
    connection.close()
    assert Repo(tmp_path).json("verify", "--log", "copy.db", status=1)["position"] == target


def test_a_crash_in_the_middle_is_finished_at_the_next_start(tmp_path, monkeypatch):
    def crash(_):
        raise KeyboardInterrupt

    ledger = Ledger(Store(tmp_path))
    ledger.append([commit("a", message=SECRET * 5000)])
    ledger.save_snapshot()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(LogWriter, "scrub", crash)
        ledger.erase(SECRET, rules_for(SECRET), "someone", lambda *_: None)
    assert holds_it(stored_bytes(tmp_path))
    assert Ledger(Store(tmp_path)).state.last_erasure == 2
    assert not holds_it(stored_bytes(tmp_path))


@pytest.mark.parametrize(
    ("text", "given", "masked"),
    [
        ("Özil", "ÖZIL, özil and O\u0308zil", "[erased], [erased] and [erased]"),
        ("line one\nline two", "a\nline one\nline two\nb", "a\n[erased]\n\nb"),
        ("abab", "xababab", "x[erased]"),
    ],
)
def test_masking_takes_each_spelling_and_keeps_line_numbers(text, given, masked):
    assert Eraser(rules_for(text)).mask_text(given) == masked


def test_erasing_hex_digits_breaks_no_link(repo, lore):
    sha = repo.commit("base", {"a": ""})
    repo.commit(f"see {sha[:8]}")
    lore.erase(sha[:8], yes=True)
    assert (lore.update().counts.commits, titles(lore, "see")) == (2, ["see [erased]"])


def test_a_very_long_line_is_erased_and_its_file_is_named(repo, lore):
    text = " ".join(f"word{number}" for number in range(10_000))
    repo.commit("Paste it", {"pasted.txt": text})
    lore.add("Pasted", observation=text, private=True)
    erased = lore.erase(text, yes=True)
    assert (erased.erased > 0, erased.files) == (True, ["pasted.txt"])


def test_it_is_found_wrapped_hyphenated_and_cut_short(home, repo, lore):
    name, claude = "Quokka Featherstonehaugh", Claude(repo.root, "other")
    repo.write(".git/info/exclude", "scratch/\n", "a")
    repo.write("scratch/todo.txt", "call Quokka\nFeatherstonehaugh")
    chat = f"{HISTORY}/2026-03-01-ask-quokka-featherstonehaugh.md"
    repo.commit(
        "Use a queue for the nightly invoice export and the reports of Quokka Featherstonehaugh\n\n"
        "Because it timed out, as we heard from Quokka\nFeatherstonehaugh today.",
        {chat: chats.chat("hello", "hi"), "queue.py": "x = 1\n"},
    )
    own = claude.write(home, claude.user(1, f"{'word ' * 11}from {name}"))
    lore.update()
    assert lore.search("word", kind="session").results[0].title.endswith("from Quokka…")

    erased = lore.erase(name, yes=True)

    assert {
        file.lower().replace("[erased]", "quokka-featherstonehaugh") for file in erased.files
    } == {*(chat, "scratch/todo.txt", str(own).lower())}
    claude.write(home, claude.user(2, "more"))
    for _ in range(2):
        assert not holds_it(stored_bytes(repo.store) + stored_bytes(repo.root / ".data"))
        assert lore.update(full=True).counts.sessions == 2


@pytest.mark.parametrize(
    ("given", "masked"),
    [
        ("ask Jane\n# Müller now", "ask [erased]\n now"),
        ("jane-muller.md jane-m-ller.md Jane%20Müller", "[erased].md [erased].md [erased]"),
        ("JaneMüller, jane.müller@example.com", "[erased], [erased]@example.com"),
        ("Jane Smith, Tom Müller, Maryjane-Müllers", "Jane Smith, Tom Müller, Maryjane-Müllers"),
    ],
)
def test_words_are_found_whatever_stands_between_them(given, masked):
    assert Eraser(rules_for("Jane Müller")).mask_text(given) == masked


def test_a_part_is_masked_only_where_a_copy_was_cut():
    fragments = FragmentEraser("Jane Doe", rules_for("Jane Doe"))
    fragments.mask(commit("a", message="As told by Jane Doe"))
    replies = ["As told by Jane D…", "As told by Jane", "As told by Jane Roe", "Thank Jane"]
    masked = fragments.mask(LlmReplied("", "", "", replies, 0)).reply
    assert masked == ["As told by [erased]…", "As told by [erased]", *replies[2:]]
    assert fragments.mask(commit("b", message=replies[1])).message == replies[1]


@pytest.mark.parametrize("word", ["name", "python", "history", "step", "done", "analysis"])
def test_erasing_one_of_our_words_leaves_all_working(repo, lore, word):
    repo.commit("base", {troubles.FILE: "def f(): pass\ndef g(): f()\n"})
    repo.write(f"{HISTORY}/a.md", troubles.solved())
    before = lore.update().counts
    lore.erase(word, yes=True)
    after = lore.update(full=True)
    assert (after.run.state, after.counts.entities) == ("completed", before.entities)
    assert [hit.title for hit in lore.explain(f"{troubles.FILE}:f").callers] == ["g"]
    assert lore.verify().ok


def test_a_title_and_a_file_name_that_cut_it_do_not_bring_it_back(repo, lore):
    path = f"{HISTORY}/2026-03-01-please-ask-quokka-feath.md"
    repo.commit("base", {path: "# Please ask Quokka Fe...\n\n" + chats.user("ask Quokka Feathers")})
    lore.update()
    lore.erase("Quokka Feathers", yes=True)
    repo.write(path, chats.agent("asked"), "a")
    assert lore.update(full=True).counts.sessions == 1
    assert not holds_it(stored_bytes(repo.store) + stored_bytes(repo.root / ".data"))


def parts_for(daemon, *given):
    project = daemon.worktrees.main()
    return daemon.parts.within(Caller(project, project.root, None), *given)


def erase_in(daemon):
    parts_for(daemon, Erase(text=SECRET, yes=True), Job()).call(handler_of(Erase))


def past_view(daemon):
    return parts_for(daemon).get(Call).view_at(None, "HEAD~1")


def past_code(daemon, view=None):
    return daemon.code.view_at(daemon.worktrees.main(), view or past_view(daemon))


@pytest.fixture
def in_the_past(repo):
    """A daemon whose repository had the text in a file, one commit ago."""
    repo.commit("Take notes", {"notes.md": f"The password is {SECRET}.\n"})
    repo.commit("Tidy the notes", {"notes.md": "The password is in the vault.\n"})
    with running_daemon(repo.root) as daemon:
        daemon.catch_up()
        yield daemon


def test_a_stop_before_the_files_are_scrubbed_is_made_up_for_at_the_next_start(repo, lore):
    lore.add("Login", observation=SECRET)
    lore.daemon("stop")
    with running_daemon(repo.root) as daemon:
        daemon.catch_up()
        daemon.ledger.erase(SECRET, rules_for(SECRET), "someone", lambda *_: None)
    assert holds_it(stored_bytes(repo.root / CHANGES_FOLDER))
    with running_daemon(repo.root) as daemon:
        daemon.catch_up()
    assert not holds_it(stored_bytes(repo.root / ".data") + stored_bytes(repo.store))


def test_what_a_query_caches_during_an_erasure_goes_too(repo, in_the_past, monkeypatch):
    erase = in_the_past.ledger.erase

    def after_a_query(*arguments):
        assert SECRET in past_code(in_the_past).files["notes.md"].summary
        return erase(*arguments)

    monkeypatch.setattr(in_the_past.ledger, "erase", after_a_query)
    erase_in(in_the_past)
    assert past_code(in_the_past).files["notes.md"].summary == "The password is erased."
    assert not holds_it(stored_bytes(repo.store))


def test_a_file_whose_parsing_outlasts_an_erasure_is_not_cached(repo, in_the_past, monkeypatch):
    read_batch = reader.read_batch

    def slowly(batch):
        monkeypatch.setattr(reader, "read_batch", read_batch)
        erase_in(in_the_past)
        return read_batch(batch)

    monkeypatch.setattr(reader, "read_batch", slowly)
    with pytest.raises(LoregraphError, match="erased meanwhile"):
        past_code(in_the_past)
    assert not holds_it(stored_bytes(repo.store))


def test_a_view_for_a_query_from_before_an_erasure_serves_no_later_one(repo):
    repo.commit("Take notes", {f"{SECRET}.md": "Some notes.\n"})
    repo.commit("Go on")
    with running_daemon(repo.root) as daemon:
        daemon.catch_up()
        begun = past_view(daemon)
        erase_in(daemon)
        with pytest.raises(LoregraphError, match="erased meanwhile"):
            past_code(daemon, begun)
        assert list(past_code(daemon).files) == ["[erased].md"]
