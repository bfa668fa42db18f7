import json

import pytest

from loregraph.daemon.analysers.history import choices
from loregraph.daemon.analysers.history.commit_findings import commit_finding
from loregraph.daemon.analysers.history.commit_messages import read_commit_message
from loregraph.events.types.observed import Block, Change, CommitSeen, TurnSeen
from support import chats, troubles

WEBSOCKETS = "Replace polling with websockets\n\nPolling hammered the API because each tab asked."
POSTGRES = "Switch from MySQL to Postgres for JSONB support"
REDIS = "OK, let's use Redis for the cache because it survives restarts."
IDEMPOTENT = (
    "Make charge idempotent\n\n"
    "The bank resends its notices, which billed people twice. We now key on the notice's id."
)
CHAT = ".specstory/history/cache.md"


def found_in(message, *changes):
    changes = changes or (Change("M", "shop/feed.py"),)
    return commit_finding(CommitSeen("a" * 40, ("b",), "Ann <a@b>", 0, "Ann", 0, message, changes))


def turn(text, role="user"):
    return TurnSeen(role, (Block("prose", 0, text),))


@pytest.mark.parametrize(
    ("message", "name"),
    [
        (WEBSOCKETS, "Replace polling with websockets"),
        (WEBSOCKETS.replace("\n", "\r\n"), "Replace polling with websockets"),
        ("feat: switch from MySQL to Postgres (#12)", "Switch from MySQL to Postgres"),
        (POSTGRES, POSTGRES),
        ("drop support for Python 3.8", "Drop support for Python 3.8"),
        ("Remove unused import because the linter says so", None),
        ("Bump requests from 2.1 to 2.2", None),
        ("Move some things around", None),
        ("Remove the old shim\n\nIt is no longer needed because we require 0.7.", None),
        (IDEMPOTENT, "Make charge idempotent"),
        ("Make charge idempotent", None),
    ],
)
def test_a_commit_is_named_or_passed_over(message, name):
    finding = found_in(message)
    assert (finding and finding.name) == name


def test_a_moved_package_is_found_whatever_the_message():
    moves = [Change("R", f"src/shop/{name}.py", f"shop/{name}.py") for name in "abc"]
    assert found_in("tidy", *moves).name == "Move modules from shop/ to src/shop/"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (REDIS, ["Use Redis for the cache"]),
        ("We chose SQLite for the queue. It needs no server.", ["Use SQLite for the queue"]),
        ("Let's use Redis for the cache.", []),
        ("Let's use Redis because it is fast, or not?", []),
        ("Let's keep that because it is standard.", []),
        (f"```\n{REDIS}\n```", []),
    ],
)
def test_a_decision_is_a_clear_choice_with_a_reason(text, names):
    assert [choice.name for choice in choices.stated_in(turn(text))] == names


def test_only_a_plain_yes_accepts_advice():
    advice = turn("I recommend using Celery for exports because they take minutes.", "agent")
    assert choices.advised_in(advice).name == "Use Celery for exports"
    assert choices.accepts(turn("Yes, go ahead!"))
    assert choices.accepts(turn("Yes, let's go with that."))
    assert not choices.accepts(turn("Yes, but use RQ"))


def test_a_revert_retires_a_decision_until_it_is_reverted(repo, lore):
    repo.commit("Start", {"shop/feed.py": "poll = 1\n"})
    repo.commit(WEBSOCKETS, {"shop/feed.py": "socket = 1\n"})
    for is_kept in (True, False, True):
        lore.update()
        shown = repo.cli("show", "Replace polling with websockets")
        assert ("hammered" in shown.stdout) == is_kept
        repo.git("revert", "--no-edit", "HEAD")


def test_only_the_committed_part_of_a_chat_is_shared(repo, lore):
    said = [troubles.REPORT, troubles.attempt(), REDIS, "Done."]
    repo.commit("Start", {troubles.FILE: "rows = 1\n", CHAT: chats.chat(*said)})
    later = "Let's store invoices in S3 because the disk fills up."
    repo.write(CHAT, chats.chat(*said, later, "Done."))
    lore.update()
    assert not lore.show("Use Redis for the cache").entity.private
    assert lore.show("Store invoices in S3").entity.private
    repo.commit("Save the chat")
    lore.update()
    assert not lore.show("Store invoices in S3").entity.private


def test_a_confirmed_fix_is_a_solution(repo, lore):
    chat = troubles.timed(troubles.REPORT, troubles.attempt(), "That works now.", "Good.")
    repo.commit("Start", {troubles.FILE: "rows = 1\n", CHAT: chat})
    lore.update()
    solution = lore.show(troubles.ERROR).entity
    assert solution.type == "Solution"
    assert f"Solution: {troubles.FIX}" in solution.observations
    assert troubles.FILE in solution.about


def test_packaging_alone_is_passed_over():
    assert found_in("Switch to the hatch backend", Change("M", "pyproject.toml")) is None


@pytest.mark.parametrize(
    "message",
    [
        "Use one pool\n\navoid a handshake in db.connect\nupdate changelog for the release",
        "Use one pool. Fix a crash in the exporter.\n\nAvoid a handshake in db.connect.",
        "Use one pool\n\nAvoid a handshake in\ndb.connect.",
    ],
)
def test_only_what_is_said_of_the_change_is_quoted(message):
    assert read_commit_message(message).sentences == ("Avoid a handshake in db.connect.",)


def test_later_commits_retire_what_they_overtake(repo, lore):
    def held():
        export = json.loads((repo.root / ".data/knowledge-export/coding.json").read_text())
        return {entity["name"] for entity in export["entities"]}

    why = "\n\nWe need this because the other is too slow."
    repo.commit("Start", {f"shop/{name}.py": "x = 1\n" for name in "abcd"})
    repo.commit("Use ujson for orders instead of pickle" + why, {"shop/a.py": "import ujson\n"})
    repo.commit("Use a shim instead of os.fspath" + why, {"shop/b.py": "import shim\n"})
    repo.commit("Replace yaml with marshal" + why, {"shop/c.py": "import marshal\n"})
    repo.commit("Drop python-3.9 everywhere", {"shop/d.py": "x = 2\n"})
    assert lore.update().stats.entities_created == 4
    repo.commit("wip", {"shop/a.py": "y = 3\n", "shop/b.py": "shim = os.fspath\n"})
    repo.commit("Drop Python 3.10", {"shop/d.py": "x = 3\n", "shop/c.py": None})
    for is_full in (False, True):
        lore.update(full=is_full)
        assert held() == {"Drop Python 3.10"}


def test_a_request_is_not_quoted_as_the_error(repo, lore):
    said = f"The nightly job fails with {troubles.ERROR}, please fix it"
    chat = troubles.timed(said, troubles.attempt(), "That works now.", "Good.")
    repo.commit("Start", {troubles.FILE: "rows = 1\n", CHAT: chat})
    (name,) = lore.update().run.created
    told = " ".join(lore.show(name).entity.observations)
    assert f"The error was “{troubles.ERROR}”" in told
