"""Which commits teach a lesson."""

import pytest

from loregraph.daemon.analysers.lessons.commits import commit_lesson
from support import logs


def from_commit(message):
    return commit_lesson(logs.commit("a" * 40, message=message), "id")


def test_a_commit_that_tells_a_problem_and_its_fix():
    problem = "The export crashed on invoices from before 2020."
    fix = "Use the account's currency instead."
    lesson = from_commit(
        f"fix: Old invoices\n\n{problem}\n{fix}\n\nSigned-off-by: A <a@example.com>"
    )
    assert (lesson.title, lesson.problem, lesson.fix) == ("Old invoices", problem, fix)


def test_a_plain_fix_with_its_cause():
    cause = "total() divided by the number of items, which is zero for an empty cart."
    lesson = from_commit(f"Fix crash on empty cart\n\n{cause}")
    assert (lesson.title, lesson.problem) == ("Fix crash on empty cart", cause)


@pytest.mark.parametrize(
    "message",
    [
        "Fix the export",
        "Fix #12: no export\n\nThe export failed for every invoice made before the end of 2020.",
        "Add a PDF export\n\nCustomers asked for it, and it now shares the layout with the mail.",
        f'Revert "Add a theme"\n\nThis reverts commit {"b" * 40}.',
    ],
)
def test_other_commits_teach_nothing(message):
    assert from_commit(message) is None


def test_a_revert_with_a_reason_is_a_failure():
    lesson = from_commit(
        f'Revert "Cache rates"\n\nThis reverts commit {"b" * 40}.\n\nRates went stale nightly.'
    )
    assert (lesson.outcome, lesson.fix) == ("failed", "Cache rates.")
    assert "stale nightly" in lesson.problem
