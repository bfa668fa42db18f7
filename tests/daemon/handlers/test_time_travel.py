import json

import pytest

from loregraph.clients import LoregraphError
from support import chats
from support.repos import HISTORY
from support.watching import titles


def test_at_gives_exactly_what_the_log_held(repo, lore):
    def answer(**moment):
        hits = lore.search("walrus", **moment).results
        return sorted((hit.kind, hit.title, hit.snippet, hit.path, hit.lines) for hit in hits)

    chat = f"{HISTORY}/walrus.md"
    steps = [
        lambda: repo.commit("add the walrus", {"walrus.py": ""}),
        lambda: repo.write(chat, chats.chat("hello", "a walrus")),
        lambda: lore.add("Zoo", observation="has a walrus"),
        lambda: repo.git("commit", "--amend", "-m", "rename the walrus"),
        lambda: repo.write(chat, chats.chat("hello", "hi", "more", "a walrus")),
        lambda: lore.add("Zoo", observation="the walrus is new", private=True),
        lambda: lore.forget("Zoo"),
        lambda: repo.commit("gone", {"walrus.py": None, chat: None}),
    ]
    then = {}
    for step in steps:
        step()
        position = lore.update().position
        then[position] = answer()
    assert len({str(hits) for hits in then.values()}) >= 7
    for position, hits in then.items():
        without_sessions = [hit for hit in hits if hit[0] != "session"]
        assert [hit for hit in answer(at=position) if hit[0] != "session"] == without_sessions
        assert [hit[0] for hit in answer(at=position)] == [hit[0] for hit in hits]
        assert lore.search("walrus", at=position).position == position
    assert answer(at=0) == answer(at="2001-01-01") == []


def test_as_of_works_on_a_fresh_clone(team):
    a = team.clone()
    a.git("commit", "--amend", "--no-edit", env={"GIT_COMMITTER_DATE": "2025-01-01T12:00:00Z"})
    a.commit("walrus in spring", {"walrus.py": ""}, date="2026-03-01T12:00:00Z")
    a.git("tag", "spring")
    a.git("switch", "-c", "side")
    a.commit("walrus merged late", date="2026-04-01T12:00:00Z")
    a.git("switch", "main")
    a.git("merge", "--no-ff", "side", env={"GIT_COMMITTER_DATE": "2026-07-01T12:00:00Z"})
    a.write(f"{HISTORY}/a.md", chats.header() + chats.user("walrus?", "2026-05-01 10:00:00Z"))
    for month in ("02", "06"):
        entity = {
            "name": "Walrus",
            "observations": [f"month {month}"],
            "updated": f"2026-{month}-01",
        }
        a.lore.import_(a.write("../export.json", json.dumps({"entities": [entity]})))
    a.commit("share", {"walrus.py": None})
    lore = team.clone(of=a).lore

    def kinds(as_of):
        return sorted(hit.kind for hit in lore.search("walrus", as_of=as_of).results)

    assert kinds("2026-01-15") == kinds("1990-01-01") == []
    assert kinds("spring") == kinds("2026-03-01") == ["commit", "entity", "file"]
    assert kinds("15 May 2026") == ["commit", "entity", "file", "turn"]
    assert "walrus merged late" in titles(lore, "walrus", as_of="2026-07-02")
    assert lore.show("Walrus", as_of="2026-05-15").entity.observations == ["month 02"]
    assert lore.show("Walrus").entity.observations == ["month 06"]
    with pytest.raises(LoregraphError, match="no entity"):
        lore.show("Walrus", as_of="2026-01-15")


def test_as_of_a_commit_tells_writes_within_one_second_apart(repo, lore):
    commits = []
    for version in ("one", "two", "three"):
        lore.add("Cache", type=version)
        commits.append(repo.commit(version))
    assert [lore.show("Cache", as_of=sha).entity.type for sha in commits] == ["one", "two", "three"]


def test_diff_between_positions(repo, lore):
    lore.add("Changed", observation="old")
    lore.add("Removed")
    start = lore.update().position
    lore.add("Added")
    lore.add("Changed", observation="new")
    lore.forget("Removed")
    repo.commit("work", {f"{HISTORY}/planning.md": chats.chat("hello")})
    end = lore.update().position
    diff = repo.json("diff", str(start), str(end))
    assert [hit["title"] for hit in diff["added"]] == ["Added", "planning", "work"]
    assert [(hit["title"], hit["snippet"]) for hit in diff["changed"]] == [
        ("Changed", "+ observation: new")
    ]
    assert [hit["title"] for hit in diff["removed"]] == ["Removed"]
    assert lore.diff(end, start).totals == {"added": 1, "changed": 1, "removed": 3}
    assert lore.diff("2001-01-01", "now").totals == {"added": 4, "changed": 0, "removed": 0}


def test_log_filters_by_author_entity_and_time(repo, lore):
    repo.commit("old", author="Commit Author <c@example.com>", date="2020-06-01T12:00:00Z")
    lore.add("Cache", author="First 100%")
    lore.add("Queue", author="Second")

    def found(*options):
        bodies = [event["body"] for event in repo.json("log", *options)["events"]]
        return [body.get("key") or body.get("message") for body in bodies]

    assert found("--author", "second") == ["queue"]
    assert found("--author", "%") == found("--entity", "CACHE") == ["cache"]
    assert (
        found("--author", "c@example")
        == found("--after", "2020-06-01", "--before", "2020-06-01")
        == ["old"]
    )
    assert found("--type", "entity", "--after", "1 hour ago") == ["cache", "queue"]


def test_nothing_differs_between_the_newest_position_and_now(repo, lore):
    repo.commit("base")
    repo.git("switch", "-c", "side")
    repo.commit("aside")
    repo.git("switch", "main")
    assert lore.diff(lore.update().position, "now").removed == []
