import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import igraph
import pytest
import zmq

from loregraph.clients import Client, LoregraphError
from support import chats
from support.repos import HISTORY, Repo
from support.teams import CHANGES, EXPORT, published
from support.watching import has_ended, titles, wait_until


def test_add_sets_only_the_fields_given(repo):
    sha = repo.commit("base", {"src/net.py": ""})
    first = "--type Decision --significance 8 --tag net --tag io --about net.py:send --observation"
    Repo(repo.root / "src").json(
        "add", "Retry policy", *first.split(), "Three tries", "--evidence", "HEAD"
    )
    entity = repo.json("add", "RETRY  policy", "--observation", "Then give up")["entity"]
    assert entity == repo.json("show", "retry policy")["entity"]
    assert (
        entity.items()
        >= {
            "name": "Retry policy",
            "type": "Decision",
            "observations": ["Three tries", "Then give up"],
            "significance": 8,
            "tags": ["net", "io"],
            "about": ["src/net.py:send"],
            "stale": False,
            "evidence": [{"commit": sha}, {"author": "Test <test@example.com>"}],
        }.items()
    )


def test_relate_and_forget(repo, lore):
    lore.add("Cache", observation=["fast", "small"])
    lore.add("Queue")
    relations = repo.json("relate", "queue", "fills", "cache")["entity"]["relations"]
    assert relations == [{"from": "Queue", "to": "Cache", "type": "fills"}]
    assert repo.json("show", "Cache")["entity"]["relations"] == relations
    graph = igraph.Graph.Read_GraphML(str(repo.root / lore.export(format="graphml").paths[0]))
    assert graph.es["type"] == ["fills"]
    assert repo.json("forget", "Cache", "--observation", "FAST")["entity"]["observations"] == [
        "small"
    ]
    assert repo.json("forget", "Queue", "--relation", "fills", "Cache")["entity"]["relations"] == []
    assert repo.json("forget", "Cache")["entity"]["forgotten"]
    assert "was forgotten" in repo.json("show", "Cache", status=1)["error"]["message"]
    assert "removed observation: fast" in repo.cli("history", "Cache").stdout


def test_a_refused_command_writes_nothing(repo, lore):
    lore.add("Cache")
    position = lore.update().position
    for status, arguments in (
        (1, ["show", "Absent"]),
        (1, ["forget", "Absent"]),
        (1, ["history", "Absent"]),
        (1, ["relate", "Cache", "uses", "Absent"]),
        (1, ["forget", "Cache", "--observation", "never said"]),
        (1, ["add", "Cache", "--evidence=--output=x"]),
        (1, ["import", "absent.json"]),
        (2, ["add", " "]),
        (2, ["add", "Cache", "--significance", "11"]),
        (2, ["add", "Cache", "--about", "../outside"]),
        (2, ["show", "Cache", "--as-of", "someday"]),
        (2, ["show", "Cache", "--at", "9999"]),
        (2, ["erase", "Cache"]),
    ):
        assert repo.json(*arguments, status=status)["error"]["code"] != "internal", arguments
        assert lore.status().position == position, arguments


def test_search_finds_what_an_entity_says_now(lore):
    lore.add("RetryPolicy", type="Decision", observation="uploads flake", tag="network")
    lore.add("RetryPolicy", observation="exponential backoff")
    for query in ("retry policy", "flake", "network", "uploads backoff", "policy backoff"):
        assert titles(lore, query) == ["RetryPolicy"]
    lore.forget("RetryPolicy", observation="uploads flake")
    assert titles(lore, "flake") == titles(lore, "uploads backoff") == []
    lore.forget("RetryPolicy")
    assert titles(lore, "backoff") == []


def test_history_shows_who_lost(lore):
    lore.add("Cache", type="Draft", author="First")
    lore.add("Cache", type="Decision", author="Second")
    writes = [(w.value, w.author, w.won) for w in lore.history("cache").writes if w.field == "type"]
    assert writes == [("Draft", "First", False), ("Decision", "Second", True)]


def test_private_knowledge_stays_until_it_is_shared(repo, lore):
    repo.write(f"{HISTORY}/layoffs.md", chats.chat("hello"))
    lore.add("Public")
    before = lore.status().digests
    lore.export()
    files = published(repo)
    assert lore.add("Plan", observation="draft", private=True).file is None
    assert lore.add("Plan", observation="more", evidence=f"{HISTORY}/layoffs.md:7-9").file is None
    assert lore.relate("Public", "hides", "Plan").file is None
    lore.export()
    assert published(repo) == files
    after = lore.status().digests
    assert (after.shared == before.shared, after.knowledge == before.knowledge) == (True, False)
    assert titles(lore, "draft") == ["Plan"]

    entity = lore.share("plan").entity
    lore.export()
    exported = json.loads((repo.root / EXPORT).read_text())
    assert (exported["entities"][0]["observations"], len(exported["relations"])) == (
        ["draft", "more"],
        1,
    )
    assert (entity.private, entity.evidence[0].lines) == (False, (7, 9))
    assert "layoffs" not in published(repo)
    assert lore.share("plan").file is None


def test_a_secret_in_an_observation_reaches_no_file(repo, lore):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    lore.add(f"Key {token}", observation=f"use {token}")
    lore.export()
    assert token.lower() not in published(repo).lower()
    assert lore.show(f"Key {token}").entity.observations[0].startswith("use [redacted")


def test_a_write_sent_twice_counts_once_even_across_a_kill(repo, lore):
    def send():
        with zmq.Context.instance().socket(zmq.REQ) as socket:
            socket.connect(lore.status().daemon.endpoint)
            arguments = {"name": "Once", "observation": "only"}
            socket.send_json({"v": 1, "op": "add", "args": arguments, "request_id": "r1"})
            return socket.recv_json()["result"]["entity"]

    first = send()
    os.kill(pid := lore.status().daemon.pid, signal.SIGKILL)
    wait_until(lambda: has_ended(pid))
    assert send() == first
    assert len(lore.log(type="entity").events) == len(os.listdir(repo.root / CHANGES)) == 1


def test_parallel_writes_are_each_stored_once(repo, lore):
    def write(side):
        with Client(repo, timeout=60) as client:
            for number in range(25):
                client.add("Shared", observation=f"{side} {number}")

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, "ab"))
    assert len(lore.show("Shared").entity.observations) == len(lore.log(type="entity").events) == 50
    assert lore.verify().ok


def test_the_samples_import_with_the_expected_counts_and_only_once(shared, tmp_path):
    folder = shared / "data" / "ukb"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        records = expected["entity_records"] + expected["relation_records"]
        with Client(Repo.create(tmp_path / name.partition("/")[0]), timeout=60) as lore:
            first = lore.import_(folder / name)
            assert first.applied + first.superseded + first.known == records
            counts = lore.status().counts
            assert counts.entities == expected["entities"]
            assert counts.relations == expected["relations"]
            assert lore.import_(folder / name).known == records
            assert lore.update().position == first.position


def test_import_says_what_it_applied_hid_and_rejected(repo, lore):
    def version(updated, *more):
        entity = {"name": "X", "observations": [f"as of {updated}"], "updated": updated}
        return repo.write(f"../{updated}.json", json.dumps({"entities": [entity, *more]}))

    lore.import_(version("2026-02-01"))
    older = lore.import_(version("2026-01-01"))
    assert (older.applied, older.superseded) == (0, 1)
    newer = lore.import_(version("2026-03-01", {"name": "Bad", "entityType": 5}))
    assert (newer.applied, newer.rejected[0].name) == (1, "Bad")
    assert [hidden.observation for hidden in newer.hidden] == ["as of 2026-02-01"]
    with pytest.raises(LoregraphError, match=r"torn\.json: line 1.*1 whole record"):
        lore.import_(repo.write("../torn.json", '{"entities": [{"name": "Y"}, {"na'))
    os.truncate(huge := repo.write("../huge.json", ""), 257 * 2**20)
    with pytest.raises(LoregraphError, match=r"huge\.json.*256 MB"):
        lore.import_(huge)
