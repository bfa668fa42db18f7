import json

import pytest

from support import chats
from support.repos import HISTORY
from support.teams import CHANGES, CHECKPOINT, EXPORT
from support.watching import stored_bytes, wait_until


def ukb(*names, updated="2026-01-01"):
    entities = [
        {"name": name, "observations": [f"as of {updated}"], "updated": updated} for name in names
    ]
    return json.dumps({"entities": entities, "relations": []}, indent=2)


@pytest.fixture
def tracking(team):
    """Two clones of a repository that tracks the export."""
    a, b = team.clone(), team.clone()
    assert "git rm --cached" in a.lore.init(track_export=True).notes[0]
    a.lore.add("Cache", type="Draft", observation="original")
    a.lore.add("Queue")
    a.lore.update()
    a.push()
    b.pull()
    assert EXPORT in b.git("ls-files")
    return a, b


@pytest.mark.parametrize("with_change_files", [True, False])
@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_one_export_repairs_a_conflicted_merge(team, tracking, how, with_change_files):
    a, b = tracking
    for clone, side in ((a, "a"), (b, "b")):
        clone.lore.add("Cache", type=f"By {side}", observation=f"from {side}")
        clone.lore.add(f"Only {side}")
        clone.lore.relate("Queue", f"{side} feeds", "Cache")
        if with_change_files:
            clone.commit("code", {side: ""})
        else:
            clone.git("commit", "--allow-empty", "-m", side)
        clone.lore.update()
        clone.git("commit", "-am", "export")
    a.git("push")
    b.git("pull", how, check=False)
    assert "<<<<<<<" in (b.root / EXPORT).read_text()
    assert b.knows("Only a")
    assert any("conflict markers" in problem.message for problem in b.lore.status().problems)

    b.lore.export()

    assert json.loads((b.root / CHECKPOINT).read_text())["lastCommit"]
    b.git("add", "--update")
    b.git(
        *(["rebase", "--continue"] if how == "--rebase" else ["commit", "--no-edit"]),
        env={"GIT_EDITOR": "true"},
    )
    b.git("push")
    for clone in (b, team.clone()):
        entity = clone.lore.show("Cache").entity
        assert (entity.type, entity.observations) == ("By b", ["original", "from a", "from b"])
        assert (len(entity.relations), clone.lore.status().counts.entities) == (2, 4)
        assert clone.lore.status().problems == []
    assert b"<<<<<<<" not in stored_bytes(b.store)


def test_a_tracked_export_is_written_only_on_request(tracking):
    a, _ = tracking
    a.lore.add("Later")
    a.commit("only the change file")
    a.lore.init()
    a.lore.daemon("stop")
    assert a.is_clean()
    a.lore.update()
    assert "Later" in (a.root / EXPORT).read_text()
    a.commit("what update wrote")
    a.lore.update()
    assert a.is_clean()


def test_a_tracked_export_does_not_undo_a_revert(team, tracking):
    a, b = tracking
    a.lore.add("Mistake")
    bad = a.commit("knowledge")
    a.lore.export()
    a.push()
    b.pull()
    assert b.knows("Mistake")
    a.git("revert", "--no-edit", bad)
    a.git("push")
    b.pull()
    assert [clone.knows("Mistake") for clone in (a, b, team.clone())] == [False] * 3
    b.lore.export()
    assert "Mistake" not in (b.root / EXPORT).read_text()
    assert not b.knows("Mistake")


def test_reverting_a_forget_brings_back_what_only_an_old_export_held(team):
    a = team.clone()
    a.write(EXPORT, ukb("Gem"))
    a.push()
    a.lore.forget("Gem")
    mistake = a.commit("forget it")
    a.lore.export()
    a.push()
    a.lore.update()
    assert (a.is_clean(), a.lore.status().unshared) == (True, [])
    a.git("revert", "--no-edit", mistake)
    a.git("push")
    assert a.knows("Gem")
    a.lore.export()
    a.push()
    assert team.clone().knows("Gem")


def test_a_tracked_export_takes_nothing_from_another_worktrees_branch(tracking, tmp_path):
    a, b = tracking
    b.git("switch", "-c", "idea")
    b.lore.add("Unreviewed")
    b.push()
    a.git("fetch")
    a.git("worktree", "add", tmp_path / "review", "origin/idea")
    assert a.knows("Unreviewed")
    a.lore.export()
    assert a.is_clean()


def test_ukbs_tracked_files_are_read_and_left_alone(team):
    a = team.clone()
    files = {EXPORT: ukb("Ours"), ".data/knowledge-export/ui.json": ukb("Theirs")}
    files |= {"shared-memory-old.json": ukb("Older"), ".data/knowledge-graph/LOCK": "x"}
    a.commit("UKB's habit", files)
    updated = a.lore.init()
    assert (updated.counts.entities, "can conflict" in updated.notes[0]) == (3, True)
    assert a.is_clean()

    a.commit("UKB ran again", {EXPORT: ukb("Newer", updated="2026-02-01")})
    assert a.knows("Newer") and a.knows("Ours")
    assert [change.entities for change in a.lore.status().unshared] == [["Ours"]]
    a.lore.export()
    a.push()
    assert (a.shared(), a.lore.status().unshared) == (team.clone().shared(), [])


def test_the_documented_way_to_untrack_ukbs_export_loses_nothing(team):
    a, b = team.clone(), team.clone()
    a.write(EXPORT, ukb("Old wisdom"))
    a.push()
    b.pull()
    a.lore.init()
    a.git("rm", "--cached", EXPORT)
    a.push()
    a.lore.export()
    a.push()
    b.pull()
    assert EXPORT not in a.git("ls-files")
    assert [clone.knows("Old wisdom") for clone in (a, b, team.clone())] == [True] * 3


def test_an_untracked_export_that_someone_else_wrote_is_imported_before_it_is_replaced(repo, lore):
    lore.add("Ours")
    lore.export()
    repo.write(EXPORT, ukb("Dropped in"))
    wait_until(lambda: "Ours" in (repo.root / EXPORT).read_text())
    assert "Dropped in" in (repo.root / EXPORT).read_text()
    assert lore.update().counts.entities == 2
    assert len(list((repo.root / CHANGES).iterdir())) == 2


def test_a_torn_export_is_named_read_in_part_and_never_overwritten(repo, lore):
    torn = ukb("Whole", "Torn").partition('"Torn"')[0]
    repo.write(EXPORT, torn)
    lore.add("Ours")
    updated = lore.update()
    assert (updated.counts.entities, updated.problems[0].path) == (2, EXPORT)
    assert "line 11" in updated.problems[0].message
    assert EXPORT in repo.json("export", status=1)["error"]["message"]
    lore.daemon("stop")
    assert lore.update().problems == updated.problems
    assert (repo.root / EXPORT).read_text() == torn


def test_a_teammates_checkpoint_spares_analysis_but_not_observation(team, tracking):
    a, _ = tracking
    a.commit("more", {f"{HISTORY}/2026-03-01_10-00Z-a.md": chats.chat("hello")})
    a.lore.update()
    a.push()
    fresh = team.clone()
    fresh.commit("newer", {"x": ""})
    updated = fresh.lore.update()
    assert (updated.stats.commits_analyzed, updated.stats.sessions_analyzed) == (1, 0)
    assert (updated.counts.commits, updated.counts.sessions) == (fresh.commit_count(), 1)


def test_deleting_our_checkpoint_makes_the_next_update_full(repo, lore):
    repo.commit("one")
    head = repo.commit("two")
    lore.update()
    assert json.loads((repo.root / CHECKPOINT).read_text())["lastCommit"] == head
    (repo.root / CHECKPOINT).unlink()
    assert [lore.update().stats.commits_analyzed for _ in range(2)] == [2, 0]


def test_a_private_chat_does_not_show_in_the_checkpoint(repo, lore):
    repo.commit("one")
    lore.update()
    before = (repo.root / CHECKPOINT).read_bytes()
    repo.write(f"{HISTORY}/layoffs.md", chats.chat("hello"))
    assert lore.update().stats.sessions_analyzed == 1
    assert (repo.root / CHECKPOINT).read_bytes() == before
    lore.update(full=True)
    assert "layoffs" not in (repo.root / CHECKPOINT).read_text()


def test_ukbs_checkpoint_keeps_its_fields_and_a_broken_one_is_left(repo, lore):
    first = repo.commit("one")
    repo.commit("two")
    repo.write(CHECKPOINT, json.dumps({"lastAnalyzedCommit": first, "teamCheckpoint": True}))
    assert lore.update().stats.commits_analyzed == 1
    assert json.loads((repo.root / CHECKPOINT).read_text())["teamCheckpoint"] is True
    repo.write(CHECKPOINT, "{broken")
    assert [problem.path for problem in lore.update(full=True).problems] == [CHECKPOINT]
    assert (repo.root / CHECKPOINT).read_text() == "{broken"
