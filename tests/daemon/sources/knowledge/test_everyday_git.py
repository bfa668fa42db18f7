"""Everyday git commands lose nothing of the user's, and let out nothing that is not committed."""

import json

import pytest

from loregraph.clients import LoregraphError
from loregraph.daemon.core.ledger import Ledger
from loregraph.events.support.paths import Store
from loregraph.events.types.observed import ChangesMoved
from support import chats, troubles
from support.repos import HISTORY
from support.teams import EXPORT, Clone
from support.watching import stored_bytes, wait_until

CHAT = f"{HISTORY}/a.md"


def test_an_own_change_outlasts_a_reset_until_others_have_had_it(team):
    a = team.clone()
    a.lore.add("Tabs", observation="We use tabs")
    a.commit("Record it")
    a.lore.update()
    a.git("reset", "--hard", "origin/main")
    a.shared()
    assert [(u.entities, u.state) for u in a.lore.status().unshared] == [(["Tabs"], "elsewhere")]
    a.lore.export()
    a.push()
    a.lore.update()
    a.git("reset", "--hard", "HEAD~")
    a.git("push", "--force")
    assert not a.knows("Tabs")


def test_an_own_change_that_an_earlier_release_let_go_outlasts_a_reset(team):
    a = team.clone()
    name = a.lore.add("Tabs").file.rpartition("/")[2]
    a.commit("Record it")
    a.lore.daemon("stop")
    ledger = Ledger(Store(a.store))
    ledger.append([ChangesMoved(left=(name,), previous=ledger.state.knowledge.moved_event_id)])
    ledger.close()
    (a.store / "written.json").write_text('{"version": 1, "blobs": {}}')
    a.lore.update()
    a.git("reset", "--hard", "origin/main")
    assert a.knows("Tabs")


@pytest.mark.parametrize("meanwhile", ["wait", "update"])
def test_a_stash_of_all_can_be_popped(repo, lore, meanwhile):
    repo.commit("base", {troubles.FILE: "", CHAT: troubles.solved()})
    lore.add("Tabs", insight="# Tabs\n")
    lore.update()
    repo.git("stash", "--all")
    lore.add("Spaces")
    lore.update() if meanwhile == "update" else wait_until(lambda: not lore.status().pending)
    repo.git("stash", "pop")
    wait_until(lambda: "Spaces" in (repo.root / EXPORT).read_text())
    assert lore.status().problems == []


@pytest.mark.parametrize("export", ["ignored", "tracked", "committed"])
@pytest.mark.parametrize("mode", ["--mixed", "--hard"])
def test_turns_whose_commit_is_undone_are_private_again(repo, lore, export, mode):
    repo.commit("base", {troubles.FILE: "", CHAT: troubles.timed("hello", "hi")})
    lore.init(track_export=export != "ignored")
    repo.commit("Track it")
    more = troubles.timed(
        "hello", "hi", troubles.REPORT, troubles.attempt(), "That works now, thanks."
    )
    repo.commit("More", {CHAT: more})
    lore.update()
    assert b"invoices" in (repo.root / EXPORT).read_bytes()
    if export == "committed":
        repo.commit("Export")
        lore.update()
    repo.git("reset", mode, "HEAD~2" if export == "committed" else "HEAD~")
    if export == "ignored":
        wait_until(lambda: b"invoice" not in stored_bytes(repo.root / ".data").lower())
    lore.update()
    assert b"invoice" not in stored_bytes(repo.root / ".data").lower()
    [hit] = lore.search("invoices", kind="entity").results
    assert lore.show(hit.title).entity.private
    repo.commit("Again", {CHAT: more})
    lore.update()
    assert b"invoices" in (repo.root / EXPORT).read_bytes()


def test_classes_of_an_ontology_whose_commit_is_undone_are_private_again(repo, lore):
    repo.commit("base", {troubles.FILE: "", CHAT: troubles.solved()})
    classes = {"CurrencyCode": {}}
    repo.write(".data/ontologies/plans.json", json.dumps({"classes": classes}))
    lore.update()
    assert b"CurrencyCode" not in (repo.root / EXPORT).read_bytes()
    repo.commit("Plans")
    lore.update(full=True)
    assert b"CurrencyCode" in (repo.root / EXPORT).read_bytes()
    repo.git("reset", "HEAD~")
    lore.update()
    exported = (repo.root / EXPORT).read_bytes()
    assert (b"CurrencyCode" in exported, b"invoices" in exported) == (False, True)


def test_what_was_found_in_a_deleted_chat_leaves_with_no_update(repo, lore):
    repo.commit("base", {troubles.FILE: ""})
    file = repo.write(CHAT, troubles.solved())
    repo.write(f"{HISTORY}/b.md", chats.chat("other", session="2" * 8))
    lore.update()
    [hit] = lore.search("invoices", kind="entity").results
    file.unlink()
    wait_until(lambda: not lore.search("invoices").results)
    with pytest.raises(LoregraphError):
        lore.show(hit.title)


@pytest.mark.parametrize("is_tracked", [True, False])
@pytest.mark.parametrize("verb", ["export", "update"])
def test_another_worktrees_chat_is_in_no_file_of_this_one(repo, lore, tmp_path, verb, is_tracked):
    repo.commit("base", {troubles.FILE: "", CHAT: troubles.timed("hello", "hi")})
    lore.init(track_export=is_tracked)
    repo.commit("Track it")
    repo.git("worktree", "add", tmp_path / "side")
    side = Clone(tmp_path / "side")
    said = ("hello", "hi", troubles.REPORT, troubles.attempt(), "That works now, thanks.")
    side.commit("More", {CHAT: troubles.timed(*said)})
    for _ in range(2):
        side.lore.update()
        assert b"invoices" in (side.root / EXPORT).read_bytes()
        getattr(lore, verb)()
        assert b"invoice" not in stored_bytes(repo.root / ".data").lower()
        assert lore.search("invoices", kind="entity").results
