"""Change files through the stream."""

import random
import shutil

import msgspec
import pytest

from loregraph.clients import LoregraphError
from loregraph.daemon.git.blobs import blob_id
from loregraph.daemon.org.names import subject
from loregraph.daemon.org.notices import new_notice
from support.organisations import as_user, decide, publish, stream_bytes
from support.teams import CHANGES, Clone
from support.watching import bodies, wait_until


def pair(team, nats):
    ann, bob = team.clone(), team.clone()
    ann.lore.org("join", nats.url)
    assert bob.lore.org().sharing
    return ann, bob


def test_only_what_is_shared_and_on_the_default_branch_goes_out_and_it_counts_once(team, nats):
    ann, bob = pair(team, nats)
    ann.lore.add("Diary", observation="okapi", private=True)
    ann.git("switch", "-c", "review")
    decide(ann, "Proposal")
    ann.git("switch", "main")
    publish(ann, "Tabs")
    decide(ann, "Unpushed")
    draft = ann.lore.add("Draft").file
    wait_until(lambda: bob.knows("Tabs"))
    assert (ann.lore.org().unsent, bob.lore.org().published) == (0, 1)
    sent = stream_bytes(nats)
    assert b"Tabs" in sent
    assert not [word for word in (b"okapi", b"Proposal", b"Unpushed", b"Draft") if word in sent]

    ann.git("merge", "--no-edit", "review")
    ann.git("add", draft)
    ann.push()
    wait_until(lambda: bob.shared() == ann.shared())
    edits = bodies(bob.lore, "entity.edited")
    bob.pull()
    assert (bob.shared(), bodies(bob.lore, "entity.edited")) == (ann.shared(), edits)
    assert bob.lore.verify().ok and bob.is_clean()


def test_a_revert_a_restoring_and_a_reset_rule_everywhere_whatever_a_stale_clone_holds(team, nats):
    ann, bob = pair(team, nats)
    added = decide(ann, "Tabs")
    ann.git("push")
    stale = team.clone()
    wait_until(lambda: bob.knows("Tabs"))
    ann.git("revert", "--no-edit", added)
    ann.git("push")
    wait_until(lambda: not bob.knows("Tabs"))
    assert (stale.lore.org().unsent, stale.knows("Tabs"), stream_bytes(nats)) == (0, True, b"")

    ann.git("revert", "--no-edit", "HEAD")
    ann.git("push")
    wait_until(lambda: bob.knows("Tabs"))
    decide(ann, "Spaces")
    ann.git("push")
    wait_until(lambda: bob.knows("Spaces"))
    ann.git("reset", "--hard", "HEAD~")
    ann.git("push", "--force")
    wait_until(lambda: not bob.knows("Spaces"))
    assert bob.shared() == ann.shared()


def test_offline_work_goes_out_and_a_stream_that_was_lost_is_filled_again(team, nats):
    ann, bob = pair(team, nats)
    publish(ann, "Before")
    wait_until(lambda: bob.knows("Before"))
    nats.kill()
    bob.lore.daemon("stop")
    publish(ann, "Offline")
    status = ann.lore.org()
    assert (status.connected, status.unsent) == (False, None)
    assert "no connection" in status.problems[0]
    assert bob.knows("Before")
    alone = bob.lore.search("before", org=True)
    assert (alone.results[0].title, alone.unanswered[0].repository) == ("Before", "*")
    shutil.rmtree(nats.folder / "store")
    nats.start()
    wait_until(lambda: bob.knows("Offline") and bob.shared() == ann.shared(), 40)


def test_leaving_ends_both_directions_and_another_repository_is_not_shared(team, repo, lore, nats):
    ann, bob = pair(team, nats)
    repo.commit("A hobby")
    lore.add("Hobby")
    repo.commit("Record it")
    status = lore.org()
    assert (status.connected, status.sharing) == (True, False)
    publish(ann, "Tabs")
    wait_until(lambda: bob.knows("Tabs"))
    assert not bob.lore.org("leave").joined
    assert not bob.knows("Tabs")
    publish(ann, "Later")
    assert not ann.lore.org().sharing
    sent = stream_bytes(nats)
    assert [word in sent for word in (b"Tabs", b"Hobby", b"Later")] == [1, 0, 0]


def test_bad_notices_are_passed_over_or_mended_and_a_huge_file_is_told(
    team, start_nats, personal_settings
):
    nats = start_nats("max_payload: 20000")
    ann, bob = pair(team, nats)
    publish(ann, "Tabs")
    name, blob = ann.lore.org().repository, ann.git("ls-tree", "-r", "HEAD", CHANGES).split()[2]
    export = b'{"entities": [{"name": "Whole"}]}'
    forged = {
        blob: msgspec.msgpack.encode(new_notice(7, "x", f"{CHANGES}/a.json", b"{}")),
        blob_id(export, "sha1"): msgspec.msgpack.encode(
            new_notice(1, "x", f"{CHANGES}/b.json", export)
        ),
        "0" * 40: b"\xc1 no notice",
        "1" * 40: msgspec.msgpack.encode({"version": 2, "rank": "new"}),
    }

    async def forge(client):
        for last, payload in forged.items():
            await client.jetstream().publish(subject("changes", name, last), payload)

    as_user(nats.url, forge)
    wait_until(lambda: "newer loregraph" in " ".join(bob.lore.org().problems))
    wait_until(lambda: bob.knows("Tabs"))
    assert not bob.knows("Whole")
    ann.lore.add(
        "Huge", observation=" ".join(map(str, random.Random(0).choices(range(10**6), k=20_000)))
    )
    publish(ann, "Small")
    wait_until(lambda: bob.knows("Small"))
    status = ann.lore.org()
    assert (status.unsent, "max_payload" in " ".join(status.problems)) == (1, True)


def test_no_other_branch_passes_for_the_default(team, nats, tmp_path):
    ann = team.clone()
    ann.lore.org("join", nats.url)
    ann.git("switch", "-c", "wip")
    ann.write(".data/loregraph.toml", 'default_branch = "wip"\n')
    decide(ann, "Unreviewed")
    ann.git("push", "origin", "wip")
    runner = Clone(team.origin.clone(tmp_path / "runner", "--single-branch", "-b", "wip").root)
    assert "no default branch" in runner.lore.org().problems[0]
    assert (ann.lore.org().unsent, stream_bytes(nats)) == (0, b"")
    ann.git("switch", "main")
    ann.commit("Release from wip", {".data/loregraph.toml": 'default_branch = "wip"\n'})
    ann.git("push")
    assert ann.lore.org().published == 1


def test_what_no_commit_can_remove_is_listed_and_withdrawn_for_good(team, nats):
    ann, bob = pair(team, nats)
    publish(ann, "Mistake")
    [file] = wait_until(lambda: bob.lore.org().ahead)
    assert bob.json("org", "withdraw", file)["published"] == 0
    assert (bob.knows("Mistake"), ann.lore.org().unsent, stream_bytes(nats)) == (False, 0, b"")
    with pytest.raises(LoregraphError, match="holds no change file"):
        bob.lore.org("withdraw", file)
