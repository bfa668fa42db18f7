import json
import random
import shutil

import pytest

from loregraph.events.types.registers import write
from support import chats
from support.repos import HISTORY, Repo, seeds
from support.teams import CHANGES, EXPORT, Clone
from support.watching import wait_until


@pytest.fixture
def pair(team):
    """Two clones that both know Cache, Queue and Store."""
    a, b = team.clone(), team.clone()
    for name in ("Cache", "Queue", "Store"):
        a.lore.add(name, observation="original")
    a.push()
    b.pull()
    return a, b


def export_of(clone):
    clone.lore.export()
    return (clone.root / EXPORT).read_bytes()


def test_a_decision_arrives_with_git_pull_and_no_command(team):
    a, b = team.clone(), team.clone()
    b.lore.init()
    file = a.lore.add("Use SQLite", type="Decision", observation="It needs no server").file
    assert [(u.path, u.entities) for u in a.lore.status().unshared] == [(file, ["Use SQLite"])]
    a.push()
    wait_until(lambda: not a.lore.status().unshared)
    b.pull()
    wait_until(lambda: b.lore.status().counts.entities == 1)
    [hit] = b.lore.search("server").results
    assert (hit.title, hit.evidence[0].author) == ("Use SQLite", "User 1 <test@example.com>")
    wait_until(lambda: b"Use SQLite" in (b.root / EXPORT).read_bytes())
    assert b.is_clean()


@pytest.mark.parametrize("how", ["merge", "rebase", "squash", "cherry-pick"])
def test_both_edit_one_entity_and_delete_others_with_no_conflict(team, pair, how):
    a, b = pair
    b.git("switch", "-c", "work")
    a.lore.add("Cache", observation="from a", significance=3)
    a.lore.forget("Queue")
    a.push()
    b.lore.add("cache", observation="from b", significance=9)
    b.lore.forget("Store")
    work = b.commit("b's work")
    b.git("switch", "main")
    b.pull()
    steps = {
        "merge": ["merge --no-edit work"],
        "rebase": ["rebase main work", "switch main", "merge work"],
        "squash": ["merge --squash work", "commit -m squashed"],
        "cherry-pick": [f"cherry-pick {work}"],
    }
    for step in steps[how]:
        b.git(*step.split())
    b.git("push")
    a.pull()

    fresh = team.clone()
    wait_until(
        lambda: a.lore.status().digests.shared == b.lore.status().digests.shared == fresh.shared()
    )
    entity = a.lore.show("Cache").entity
    assert (entity.observations, entity.significance) == (["original", "from a", "from b"], 9)
    assert a.lore.status().counts.entities == 1
    assert export_of(a) == export_of(b) == export_of(fresh)
    assert a.is_clean() and b.is_clean()


def test_an_edit_beats_what_its_author_saw_from_a_clock_ahead(team, pair):
    a, b = pair
    file = a.root / a.lore.add("Lesson", type="Draft").file
    a.lore.daemon("stop")
    change = json.loads(file.read_text())
    change["edits"][0]["stamp"][1] += 86_400_000
    file.write_text(json.dumps(change))
    a.push()
    b.pull()
    b.lore.add("Lesson", type="Final")
    b.push()
    a.pull()
    assert [clone.lore.show("Lesson").entity.type for clone in pair] == ["Final", "Final"]


def test_a_forgotten_entity_stays_forgotten_when_an_old_export_comes_back(team, pair, tmp_path):
    a, b = pair
    old = export_of(b)
    a.lore.forget("Cache")
    a.push()
    b.write(EXPORT, old)
    b.git("add", "--force", EXPORT)
    b.commit("the old copy")
    b.pull()
    b.push()
    a.pull()
    a.lore.import_(a.write("../old.json", old))
    assert [clone.knows("Cache") for clone in (a, b, team.clone())] == [False] * 3
    assert a.knows("Queue")


def test_a_branch_without_the_knowledge_rolls_nothing_back(pair):
    a, _ = pair
    digest = a.shared()
    for export in (None, "", '{"entities": [], "relations": []}'):
        a.git("switch", "-C", "old", "main~")
        if export is not None:
            a.write(EXPORT, export)
            a.git("add", "--force", EXPORT)
            a.commit("an empty export")
        assert a.shared() == digest, export
        a.git("switch", "main")
        assert a.shared() == digest, export


def test_import_then_export_elsewhere_gives_the_same_bytes(pair, repo, lore):
    a, _ = pair
    a.lore.relate("Cache", "feeds", "Queue")
    a.lore.forget("Store")
    file = repo.write("../theirs.json", export_of(a))
    position = lore.import_(file).position
    lore.export(out="../ours.json")
    assert (repo.root / "../ours.json").read_bytes() == file.read_bytes()
    again = lore.import_(file)
    assert (again.applied, again.files, lore.update().position) == (0, [], position)


def test_git_is_never_blocked_and_staged_work_is_untouched(pair):
    a, b = pair
    b.lore.init()
    for number in range(5):
        a.lore.add(f"From a {number}")
        a.push()
        b.lore.add(f"From b {number}")
        b.commit("b's turn")
        b.lore.add(f"Uncommitted {number}")
        b.pull("--rebase")
        b.write("staged", str(number))
        b.git("add", "staged")
        for arguments in (["-c", f"side{number}"], ["main"]):
            b.git("switch", *arguments)
            b.lore.update()
        assert b.git("diff", "--cached", "--name-only") == "staged"
        assert b.git("diff", "--name-only") == ""
    assert b.lore.status().counts.entities == 18


def test_an_export_from_a_lagging_or_empty_store_keeps_teammates_records(pair):
    a, b = pair
    b.lore.daemon("stop")
    a.lore.add("Newer")
    a.push()
    b.pull()
    assert b"Newer" in export_of(b)
    b.lore.daemon("stop")
    shutil.rmtree(b.store)
    assert export_of(b) == export_of(a)


@pytest.mark.parametrize("while_stopped", [False, True])
def test_a_reverted_change_stops_counting_in_every_clone(team, pair, while_stopped):
    a, b = pair
    before = a.shared()
    a.lore.add("Cache", observation="wrong")
    if while_stopped:
        a.lore.daemon("stop")
    bad = a.push()
    b.pull()
    assert b.said("Cache") == ["original", "wrong"]
    export_of(b)
    b.git("revert", "--no-edit", bad)
    b.git("push")
    a.pull()
    assert a.shared() == b.shared() == team.clone().shared() == before
    assert b"wrong" not in export_of(a) + export_of(b)
    undone = [w.value for w in a.lore.history("Cache").writes if not w.counts]
    assert "wrong" in undone
    assert a.is_clean()


def test_looking_at_a_strangers_branch_leaves_nothing_behind(pair):
    a, b = pair
    before = b.shared()
    a.git("switch", "-c", "idea")
    a.lore.add("Idea")
    a.push()
    b.git("fetch")
    assert not b.knows("Idea")
    b.git("switch", "idea")
    assert b.knows("Idea")
    export_of(b)
    b.git("switch", "main")
    assert (b.shared(), b.lore.status().unshared) == (before, [])
    a.git("switch", "main")
    assert a.knows("Idea")
    assert [change.state for change in a.lore.status().unshared] == ["elsewhere"]
    a.lore.export()
    assert a.is_clean()


def test_a_write_reverted_on_its_branch_does_not_come_back(team):
    a = team.clone()
    a.git("switch", "-c", "work")
    a.lore.add("Bad")
    a.git("revert", "--no-edit", a.commit("knowledge"))
    assert not a.knows("Bad")
    a.git("switch", "main")
    a.git("branch", "-D", "work")
    a.lore.export()
    assert (a.is_clean(), a.lore.status().unshared) == (True, [])


def test_a_file_whose_commit_was_undone_is_unshared_again(team):
    a = team.clone()
    file = a.lore.add("Cache").file
    a.commit("knowledge")
    a.shared()
    a.git("reset", "HEAD~")
    assert (a.knows("Cache"), [change.path for change in a.lore.status().unshared]) == (
        True,
        [file],
    )


def test_export_writes_lost_change_files_again_under_new_names(team):
    a = team.clone()
    lost = a.lore.add("Cache", observation="precious").file
    # git fails if the export appears in a folder that it is removing.
    wait_until((a.root / EXPORT).exists)
    a.git("clean", "-fdx")
    assert a.knows("Cache")
    [restored] = [path for path in a.lore.export().paths if path.startswith(CHANGES)]
    assert restored != lost
    a.push()
    assert team.clone().said("Cache") == ["precious"]
    assert (a.shared(), a.lore.status().unshared) == (team.clone().shared(), [])


def test_a_change_file_is_written_in_the_worktree_that_asked(pair, tmp_path):
    a, _ = pair
    a.git("worktree", "add", tmp_path / "side")
    side = Clone(tmp_path / "side")
    file = side.lore.add("From the side").file
    assert ((side.root / file).exists(), a.is_clean(), a.knows("From the side")) == (True,) * 3


def test_a_day_of_commits_and_chats_shows_nothing_of_ours(pair):
    _, b = pair
    for hour in range(10):
        b.commit(
            f"hour {hour}",
            {f"{HISTORY}/{hour}.md": chats.chat(f"hour {hour}", session=f"{hour}" * 8)},
        )
    wait_until(lambda: b.lore.status().counts.sessions == 10 and (b.root / EXPORT).exists())
    b.lore.daemon("stop")
    assert b.is_clean()
    assert not b.git("diff", "--name-only", "origin/main", "HEAD", "--", ".data")


@pytest.mark.parametrize("seed", seeds(2))
def test_after_any_history_an_old_clone_with_nothing_unshared_equals_a_fresh_one(team, pair, seed):
    chance = random.Random(seed)

    def write_something(clone):
        name = chance.choice(["Cache", "Queue", "Store"])
        if chance.random() < 0.3 and clone.knows(name):
            clone.lore.forget(name)
        else:
            clone.lore.add(name, observation=f"note {chance.random()}")
        clone.commit("knowledge")

    def through_a_branch(clone):
        clone.git("switch", "-C", "work")
        write_something(clone)
        clone.git("switch", "main")
        clone.git("merge", chance.choice(["--squash", "--no-ff"]), "--no-commit", "work")
        clone.commit("merged")

    def revert(clone):
        commits = clone.git("rev-list", "--no-merges", "HEAD", "--", ".data").split()
        clone.git("revert", "--no-commit", chance.choice(commits))
        clone.commit("Revert one")

    def drop_a_commit(clone):
        write_something(clone)
        clone.shared()
        clone.git("reset", "--hard", "HEAD~")

    def sync(clone):
        clone.pull(chance.choice(["--rebase", "--no-rebase"]))
        clone.git("push")

    def stop(clone):
        clone.lore.daemon("stop")

    steps = [write_something, through_a_branch, revert, drop_a_commit, sync, sync, stop]
    for _ in range(16):
        chance.choice(steps)(chance.choice(pair))
    for clone in (*pair, *pair):
        clone.lore.export()
        clone.commit("whatever was unshared")
        sync(clone)
    pair[0].pull()
    fresh = team.clone()
    for clone in pair:
        assert (clone.shared(), clone.lore.status().unshared) == (fresh.shared(), [])
        assert export_of(clone) == export_of(fresh)
        assert clone.lore.verify().ok


def test_links_out_of_the_checkout_are_neither_read_nor_written(repo, lore, tmp_path):
    outside = Repo(tmp_path / "outside")
    outside.write("knowledge-export/ui.json", '{"entities": [{"name": "Classified"}]}')
    (repo.root / ".data").symlink_to(outside.root)
    updated = lore.update()
    assert (updated.counts.entities, bool(updated.problems)) == (0, True)
    assert repo.json("add", "X", status=1)["error"]["code"] == "unsafe_path"
    assert [file.name for file in outside.root.rglob("*.*")] == ["ui.json"]


def test_team_settings_name_the_export_and_nothing_more(repo, lore):
    repo.write(".data/loregraph.toml", 'team = "ui"\nwatch = "poll"\n')
    assert lore.export().paths[0] == ".data/knowledge-export/ui.json"
    assert "`watch` is ignored" in lore.status().problems[0].message
    repo.write(".data/loregraph.toml", 'team = "../../escape"\n')
    assert lore.export().paths[0] == EXPORT


def test_a_file_cannot_claim_a_rank_that_nobody_could_overrule(repo, lore):
    writes = [{"field": w.field, "value": w.value, "hash": w.hash} for w in (write("alive", True),)]
    edit = {"key": "x", "author": "a", "stamp": [9, 1, "a"], "writes": writes}
    repo.write(
        f"{CHANGES}/x.json",
        json.dumps({"format": "loregraph-changes", "version": 1, "edits": [edit]}),
    )
    updated = lore.update()
    assert (updated.counts.entities, "x was rejected" in updated.problems[0].message) == (0, True)
