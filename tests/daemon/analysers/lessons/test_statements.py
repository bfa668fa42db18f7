"""The rules and decisions of a chat."""

import pytest

from support import chats
from support.troubles import lessons_of

RULE = "Never mock the database in tests."
PLAN = f"""Implement the following plan:

# Move the queue

## Decision

We will use Postgres for the job queue instead of Redis, because jobs must survive a restart.

## Steps

- Add the table.
- {RULE}
"""


@pytest.mark.parametrize(
    "words",
    [RULE, "From now on, always run ruff before you commit.", "Don't use em dashes in any docs."],
)
def test_a_standing_instruction_is_a_rule_at_its_own_line(words):
    (rule,) = lessons_of(f"Add a login page.\n\n{words}", "Done.", kind="rule")
    assert rule.fix == words
    assert rule.cited[0].first == rule.cited[0].last > 0


@pytest.mark.parametrize(
    "texts",
    [
        ("Don't touch that file yet.", "Fine."),
        ("The export never finishes.", "Let me look."),
        ("How should we test it?", RULE),
        (f"Somebody wrote:\n\n> {RULE}", "I see."),
        (PLAN, "Done."),
        ("Never do that again on your own.", "Sorry."),
        ("What?! Never do that again on your own.", "Sorry."),
        ("From now on, always run it before you commit.", "Fine."),
        (f"Review this:\n@@ -1,2 +1,3 @@\n {RULE}\n+More.", "Fine."),
        (f"Review this:\n+{RULE}", "Fine."),
        (f"Review this:\n- Mock it.\n+ {RULE}", "Fine."),
    ],
)
def test_only_a_persons_own_standing_words_are_a_rule(texts):
    assert lessons_of(*texts, kind="rule") == []


def test_a_rule_that_points_back_comes_with_what_it_points_at():
    words = "You pushed to the release branch. Never do that again on your own."
    (rule,) = lessons_of(words, "Sorry.", kind="rule")
    assert (rule.title, rule.fix) == (words[:-1], words)


def test_the_same_words_are_one_rule_in_any_chat():
    (first,) = lessons_of(RULE, "Fine.", kind="rule")
    (again,) = lessons_of("Hello", "Hello.", RULE.lower().rstrip("."), "Sorry.", kind="rule")
    assert first.hash == again.hash


def test_a_pasted_plan_gives_its_decision_with_the_reason():
    (decision,) = lessons_of(PLAN, chats.edit("/w/queue.py"), kind="decision")
    assert "Postgres" in decision.title and "survive a restart" in decision.fix
    assert decision.written == ("/w/queue.py",)


def test_a_choice_without_a_reason_is_no_decision():
    assert lessons_of("Make the button blue.", "Done.", kind="decision") == []
