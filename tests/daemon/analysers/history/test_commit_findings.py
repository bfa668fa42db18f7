import pytest

from loregraph.daemon.analysers.history.commit_findings import commit_finding
from loregraph.daemon.analysers.history.commit_messages import read_commit_message
from loregraph.events.types.observed import CommitSeen, PathChange

WEBSOCKETS = "Replace polling with websockets\n\nPolling hammered the API because each tab asked."
POSTGRES = "Switch from MySQL to Postgres for JSONB support"
IDEMPOTENT = (
    "Make charge idempotent\n\n"
    "The bank resends its notices, which billed people twice. We now key on the notice's id."
)


def found_in(message, *changes):
    changes = changes or (PathChange("M", "shop/feed.py"),)
    return commit_finding(CommitSeen("a" * 40, ("b",), "Ann <a@b>", 0, "Ann", 0, message, changes))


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
    moves = [PathChange("R", f"src/shop/{name}.py", f"shop/{name}.py") for name in "abc"]
    assert found_in("tidy", *moves).name == "Move modules from shop/ to src/shop/"


def test_packaging_alone_is_passed_over():
    assert found_in("Switch to the hatch backend", PathChange("M", "pyproject.toml")) is None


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
