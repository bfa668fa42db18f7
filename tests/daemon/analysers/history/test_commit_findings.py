import pytest

from loregraph.daemon.analysers.history.commit_findings import commit_finding
from loregraph.events.types.observed import CommitSeen, PathChange

WEBSOCKETS = "Replace polling with websockets\n\nPolling hammered the API because each tab asked."
POSTGRES = "Switch from MySQL to Postgres for JSONB support"
IDEMPOTENT = (
    "Make charge idempotent\n\n"
    "The bank resends its notices, which billed people twice. We now key on the notice's id."
)
QUEUE = (
    "Switch the queue from Redis to Postgres\n\n"
    "We already run Postgres, and jobs must not be lost when\nthe server restarts."
)
PASSWORDS = "Use bcrypt for passwords\n\nSHA-1 is too fast to resist brute force."


def found_in(message, path="shop/feed.py", is_early=True):
    changes = (PathChange("M", path),)
    commit = CommitSeen("a" * 40, ("b",), "Ann <a@b>", 0, "Ann", 0, message, changes)
    return commit_finding(commit, is_early=is_early)


@pytest.mark.parametrize(
    ("message", "name"),
    [
        (WEBSOCKETS, "Replace polling with websockets"),
        (WEBSOCKETS.replace("\n", "\r\n"), "Replace polling with websockets"),
        (f"refactor(feed): {WEBSOCKETS}", "Replace polling with websockets (feed)"),
        (QUEUE.replace("\n", " (#12)\n", 1), "Switch the queue from Redis to Postgres"),
        (POSTGRES, POSTGRES),
        (IDEMPOTENT, "Make charge idempotent"),
        ("Make charge idempotent", None),
        ("drop support for Python 3.8", None),
        ("Bump requests from 2.1 to 2.2", None),
        ("Rename cart to basket\n\nThe designers call it that.", None),
        ("Remove the old shim\n\nIt is no longer needed because we require 0.7.", None),
        ("Add a PDF export\n\nCustomers asked for it, and it shares the mail's layout.", None),
    ],
)
def test_a_choice_is_kept_only_with_its_reason(message, name):
    finding = found_in(message)
    assert (finding and finding.name) == name


def test_more_is_asked_of_a_later_commit():
    assert found_in(PASSWORDS) and not found_in(PASSWORDS, is_early=False)
    assert found_in(QUEUE, is_early=False).type == "Decision"


def test_a_change_to_documents_alone_is_passed_over():
    assert found_in(QUEUE, "docs/queue.md") is None


def test_the_reason_is_quoted_without_trailers():
    finding = found_in(f"{QUEUE}\nSigned-off-by: Ann Lee <a@example.com>")
    assert finding.observations[0].endswith("must not be lost when the server restarts.")
