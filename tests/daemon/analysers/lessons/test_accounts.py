"""What the agent's own account adds, and which parts of a chat belong together."""

import pytest

from loregraph.daemon.analysers.lessons.messages import read_message
from support import chats
from support.troubles import ERROR, FIX, REPORT, attempt, lessons_of

EDIT = chats.edit("/home/ann/shop/stock.py")
CAUSE = "The problem is that `reserve` never releases the stock lock, so the next order waits."
CHANGE = "`reserve` now releases the stock lock in a `finally` block."


def test_the_agents_account_tells_a_repair_where_the_user_only_points():
    pointing = (
        "Uhh, have a peek at the screenshot from yesterday evening's demo for the Lisbon sales"
        " team, bottom left corner, beside the purple banner"
    )
    (lesson,) = lessons_of(pointing, f"{CAUSE}\n\n{EDIT}\n\nFixed. {CHANGE}")
    assert "never releases the stock lock" in lesson.title
    assert lesson.fix == CHANGE


def test_how_a_fix_was_checked_is_not_the_fix():
    proof = "`test_reserve_releases_lock` now shows that the next order never waits for the lock."
    (lesson,) = lessons_of("The second order hangs.", f"{CAUSE}\n\n{EDIT}\n\n{CHANGE} {proof}")
    assert lesson.fix == CHANGE


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("The sidebar logo still shows the Christmas banner.", "unknown"),
        ("The invoice export still fails on the currency code.", "failed"),
        ("hmm nope!", "failed"),
    ],
)
def test_a_complaint_fails_a_fix_only_if_it_is_about_it(reply, outcome):
    (lesson,) = lessons_of(REPORT, attempt(), reply)
    assert (lesson.fix, lesson.outcome) == (FIX, outcome)


def test_a_remark_between_a_failure_and_its_edit_is_a_lesson():
    failing = "FAILED tests/test_stock.py::test_count - assert 0 == 3\n1 failed in 0.2s"
    remark = "Stock counts are buffered in memory until the batch is flushed to the database."
    work = (
        chats.shell("pytest", failing),
        f"{remark} Let me flush the batch before counting.",
        EDIT,
        chats.shell("pytest", "3 passed in 0.2s"),
    )
    (lesson,) = lessons_of("Add batching to the stock module.", "\n\n".join(work))
    assert remark in lesson.problem
    assert (lesson.fix, lesson.outcome) == (
        "Flush the batch before counting. Edited: stock.py.",
        "fixed",
    )


@pytest.mark.parametrize("plea", [", please fix", ". Can you fix it", " - please help!"])
def test_a_plea_is_no_part_of_the_error(plea):
    assert read_message(ERROR + plea).errors == (ERROR,)
