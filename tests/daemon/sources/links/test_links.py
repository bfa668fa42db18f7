import json

import pytest

from loregraph.events.types.observed import Block, TurnSeen
from loregraph.projections import audit
from loregraph.projections.chats.edits import written_by
from loregraph.projections.snapshot import encode_snapshot
from support import chats
from support.repos import HISTORY
from support.watching import running_daemon

RETRY = "attempts = retry_upload(bucket, 'three times', backoff=2)"
TIMEOUT = "connection.set_timeout(seconds=UPLOAD_PATIENCE)"
NET = "/home/dev/shop/net.py"


def at(clock, day=1):
    return f"2026-03-{day:02}T{clock}:00Z"


def editing(path, line):
    return chats.edit(path).replace("</details>", f"\n```diff\n+{line}\n```\n</details>")


def save(repo, name, *turns):
    """Each turn is the agent's text and time."""
    text = chats.header(name) + "".join(chats.agent(*turn) for turn in turns)
    return repo.write(f"{HISTORY}/{name}.md", text)


def links(daemon, position=None):
    """The signals of each link, by its turn's number and its commit's subject."""
    daemon.catch_up()
    state = daemon.ledger.state
    return {
        (
            state.sessions.turns[row.link.turn].places[-1].index,
            state.history.commits[sha].subject,
        ): set(row.link.signals)
        for sha in state.links.by_commit
        for row in state.links.to_commit(sha, position)
    }


@pytest.fixture
def shop(repo):
    repo.write(".git/info/exclude", ".specstory\n")
    repo.commit("start", {"net.py": "import os\n"}, date="2026-02-01T10:00:00Z")
    return repo


def test_an_edit_leads_to_the_commit_with_its_lines_whichever_is_read_first(shop):
    undone = editing(NET, "connection.never_committed(because='it was undone')")
    save(shop, "a", (editing(NET, RETRY), at("10:00")), (undone, at("10:01")))
    with running_daemon(shop) as daemon:
        assert links(daemon) == {}
        shop.commit("unrelated", {"net.py": "import sys\n"}, date=at("10:05"))
        wrapped = 'attempts = retry_upload(\n    bucket, "three times", backoff=2\n)\n'
        sha = shop.commit("retry", {"net.py": wrapped}, date=at("10:10"))
        shop.commit("drop", {"net.py": ""}, date=at("10:20"))
        shop.commit("bring back", {"net.py": wrapped}, date=at("10:30"))
        shop.commit("time out", {"net.py": f"{wrapped}{TIMEOUT}\n"}, date=at("12:00"))
        assert links(daemon) == {(0, "retry"): {"content", "file", "time"}}
        save(shop, "b", ("Hello.", at("11:00")), (editing(NET, TIMEOUT), at("11:01")))
        assert links(daemon).keys() == {(0, "retry"), (1, "time out")}
        [(turn_id, confidence)] = daemon.ledger.state.links.turns_of(sha)
        assert daemon.ledger.state.links.commits_of(turn_id) == [(sha, confidence)]
        assert confidence > 0.9


def test_an_edit_that_shows_no_text_leads_to_its_authors_next_commit(shop):
    elsewhere = chats.edit("/home/dev/other-project/README.md")
    turns = [chats.edit(NET), chats.edit("/home/dev/shop/app.py"), elsewhere]
    file = save(shop, "a", *((text, at("10:00")) for text in turns), (turns[0], at("10:00", 2)))
    shop.commit("theirs", {"net.py": "a\n"}, author="Other <other@example.com>", date=at("10:05"))
    shop.git("add", "--force", file)
    shop.commit("mine", {"net.py": "b\n", "app.py": "b\n", "README.md": "b\n"}, date=at("10:10"))
    shop.commit("much later", {"net.py": "c\n"}, date=at("10:00", 20))
    with running_daemon(shop) as daemon:
        signals = {"file", "time", "other-files", "transcript", "author"}
        assert links(daemon) == {(0, "mine"): signals, (1, "mine"): signals}


def test_a_trial_and_an_edit_to_a_deleted_file_are_in_no_commit(shop):
    trial = "Let me temporarily break it, to see the test fail."
    turns = (
        "Add the app.",
        chats.edit("app.py"),
        chats.edit("net.py"),
        trial,
        chats.edit("app.py"),
    )
    save(shop, "a", *((text, at(f"10:0{n}")) for n, text in enumerate(turns)))
    shop.commit("replace", {"net.py": None, "app.py": "pass\n"}, date=at("10:10"))
    with running_daemon(shop) as daemon:
        assert links(daemon).keys() == {(1, "replace")}


def test_making_a_commit_is_a_link_and_listing_one_is_not(shop):
    loud = shop.commit("add the retry", date=at("10:00"))
    shop.commit("a quiet commit", date=at("10:02"))
    save(
        shop,
        "a",
        (chats.shell("git commit -F msg", f"[main {loud[:7]}] add the retry"), at("10:00")),
        (chats.shell("git log -1 # the last commit", f"{loud[:7]} add the retry"), at("10:01")),
        (chats.shell("git commit -q -m 'a quiet commit'", ""), at("10:02")),
    )
    with running_daemon(shop) as daemon:
        assert links(daemon) == {
            (0, "add the retry"): {"hash"},
            (2, "a quiet commit"): {"message", "time"},
        }


def test_links_follow_a_squash_and_a_restart_appends_nothing(shop, tmp_path):
    file = save(shop, "a", (editing(NET, RETRY), at("10:00")), (chats.edit(NET), at("11:00")))
    shop.write(f"{HISTORY}/copy.md", file.read_bytes())
    shop.git("switch", "-c", "work")
    shop.commit("one", {"net.py": f"{RETRY}\n"}, date=at("10:10"))
    shop.commit("two", {"net.py": f"{RETRY}\n{TIMEOUT}\n"}, date=at("11:10"))
    with running_daemon(shop) as daemon:
        before, position = links(daemon), daemon.ledger.state.position
        assert before.keys() == {(0, "one"), (1, "two")}
        shop.git("switch", "main")
        shop.commit("squash", {"net.py": f"{RETRY}\n{TIMEOUT}\n"}, date=at("15:00"))
        assert links(daemon).keys() == {*before, (0, "squash"), (1, "squash")}
        shop.git("branch", "-D", "work")
        after = links(daemon)
        assert after.keys() == {(0, "squash"), (1, "squash")}
        assert links(daemon, position) == before
        position = daemon.ledger.state.position
    with running_daemon(shop) as daemon:
        assert (links(daemon), daemon.ledger.state.position) == (after, position)
        projection = (position, encode_snapshot(daemon.ledger.state))
        assert audit.verify(daemon.store.log, projection=projection).ok
    fresh = shop.clone(tmp_path / "fresh")
    fresh.write(f"{HISTORY}/a.md", file.read_bytes())
    with running_daemon(fresh) as daemon:
        assert links(daemon) == after
        (fresh.root / HISTORY / "a.md").unlink()
        assert links(daemon) == {}


@pytest.mark.parametrize("settled", [RETRY, "ours"])
def test_an_edit_that_settles_a_conflict_leads_to_the_merge(shop, settled):
    middle = "".join(f"line {n}\n" for n in range(10))
    shop.commit("base", {"net.py": f"top\n{middle}"}, date="2026-02-01T11:00:00Z")
    shop.git("switch", "-c", "work")
    shop.commit("ours", {"net.py": f"ours\n{middle}"}, date="2026-02-02T10:00:00Z")
    shop.git("switch", "main")
    shop.commit("theirs", {"net.py": f"theirs\n{middle}end\n"}, date="2026-02-03T10:00:00Z")
    shop.git("merge", "work", check=False)
    save(shop, "a", (chats.edit(NET), at("10:00")))
    shop.commit("merge", {"net.py": f"{settled}\n{middle}end\n"}, date=at("10:05"))
    shop.commit("next", {"net.py": f"{RETRY}\n{TIMEOUT}\n"}, date=at("10:10"))
    with running_daemon(shop) as daemon:
        assert links(daemon).keys() == {(0, "merge")}


def test_a_chat_with_no_times_is_linked_by_content_alone(shop):
    turns = (editing("net.py", RETRY), chats.edit("net.py"))
    shop.write(f"{HISTORY}/a.md", "".join(f"_**Assistant**_\n\n{text}\n\n" for text in turns))
    shop.commit("retry", {"net.py": f"{RETRY}\n"}, date=at("10:10"))
    with running_daemon(shop) as daemon:
        assert links(daemon) == {(0, "retry"): {"content", "file"}}


def test_a_partial_clone_is_linked_by_file_and_time_and_fetches_nothing(shop, tmp_path):
    shop.commit("retry", {"net.py": f"{RETRY}\n"}, date=at("10:10"))
    shop.commit("more", {"net.py": f"{TIMEOUT}\n"}, date=at("10:10", 2))
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = shop.clone(tmp_path / "partial", "--filter=blob:none")
    save(clone, "a", (editing(NET, RETRY), at("10:00")))
    packs = sorted(clone.root.glob(".git/objects/pack/*"))
    with running_daemon(clone) as daemon:
        assert links(daemon) == {(0, "retry"): {"file", "time"}}
    answer = clone.json("why", "net.py:1")
    assert [hit["title"] for hit in answer["results"]] == ["more", "retry", "start"]
    assert "lacks the file's older versions" in answer["notes"][0]
    assert sorted(clone.root.glob(".git/objects/pack/*")) == packs


def test_with_no_chats_nothing_is_logged(shop):
    with running_daemon(shop) as daemon:
        assert (links(daemon), daemon.ledger.state.links.event_id) == ({}, None)


@pytest.mark.parametrize(
    "call",
    [
        f"**Write**\n\n```python\n{RETRY}\npass\n```",
        f"**Edit**\n\n```diff\n-{TIMEOUT}\n+  {TIMEOUT}\n+{RETRY}\n```",
        f"*** Begin Patch\n*** Add File: app.py\n+{TIMEOUT}\n*** Update File: net.py\n+{RETRY}",
        "**Input:**\n```json\n"
        + json.dumps(
            {"file_path": NET, "old_string": TIMEOUT, "new_string": f"{TIMEOUT}\n{RETRY}"}
        ),
    ],
)
def test_what_an_edit_adds_is_read_from_each_kind_of_call(call):
    turn = TurnSeen("agent", (Block("call", 0, call),), written=(NET,))
    assert written_by(turn, "net.py").added == {"attempts=retry_uploadbucketthreetimesbackoff=2"}
