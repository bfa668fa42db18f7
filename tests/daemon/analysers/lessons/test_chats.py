"""What the analyser makes of a chat."""

import pytest

from loregraph.daemon.analysers.lessons.chats import study_chat
from loregraph.daemon.formats.chats.specstory import parse
from support import agent_chats, chats
from support.agent_chats import Claude, lines
from support.troubles import (
    CAUSE,
    ERROR,
    FILE,
    FIX,
    REPORT,
    attempt,
    lessons_in,
    lessons_of,
    timed,
    with_ids,
)

FAILING = f"FAILED tests/test_export.py::test_old - {ERROR}\n1 failed in 0.2s"
SECOND_FIX = "I added a migration that fills `currency_code` on all old invoices."


def test_a_lesson_tells_the_problem_its_cause_and_the_fix():
    (lesson,) = lessons_of(REPORT, attempt())
    assert (lesson.title, lesson.errors, lesson.fix) == (ERROR, (ERROR,), FIX)
    assert "old invoices do not have it" in lesson.problem
    assert lesson.written == (f"/home/ann/shop/{FILE}",)


def test_a_plan_alone_may_tell_the_cause():
    plan = (
        f"Implement the following plan:\n\n# Export\n\n## Problem\n\n{REPORT}\n\n## Why\n\n{CAUSE}"
    )
    (lesson,) = lessons_of(plan, f"{chats.edit(FILE)}\n\n{FIX}")
    assert "Cause: " in lesson.problem and "old invoices do not have it" in lesson.problem


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("That worked, thanks.", "fixed"),
        ("ok the export works now", "fixed"),
        ("It still fails.", "failed"),
        ("that didn't help", "failed"),
        (f"```\n{ERROR}\n```", "failed"),
        ("Not worth it, undo that.", "failed"),
        ("Does it work now?", "unknown"),
        ("I'm not sure that it works.", "unknown"),
        ("Now add a dark theme.", "unknown"),
    ],
)
def test_what_the_user_says_next_decides(reply, outcome):
    assert [lesson.outcome for lesson in lessons_of(REPORT, attempt(), reply)] == [outcome]


@pytest.mark.parametrize(
    ("check", "outcome"),
    [
        ("Fixed! All tests pass and it works now.", "unknown"),
        (chats.shell("ruff check .", "All checks passed!"), "unknown"),
        (chats.shell("pytest", "The user doesn't want to proceed with this tool use."), "unknown"),
        (chats.shell("cd shop && pytest -q 2>&1 | tail", "12 passed in 0.3s"), "fixed"),
        (chats.shell("pytest", FAILING), "failed"),
    ],
)
def test_only_a_run_of_what_failed_counts(check, outcome):
    (lesson,) = lessons_of(f"```\n{FAILING}\n```", attempt(FIX, check))
    assert lesson.outcome == outcome


def test_a_failed_attempt_is_kept_beside_the_fix():
    (lesson,) = lessons_of(REPORT, attempt(), "Same error.", attempt(SECOND_FIX), "It works now.")
    assert (lesson.fix, lesson.failed_attempts, lesson.outcome) == (SECOND_FIX, (FIX,), "fixed")


def test_a_problem_may_be_told_in_plain_words():
    (lesson,) = lessons_of("hmm, old invoices don't show up in the monthly export", attempt())
    assert (lesson.title, lesson.errors) == ("Old invoices don't show up in the monthly export", ())


def test_a_chat_of_claude_codes_own():
    claude = Claude("/w/shop")
    text = lines(
        claude.user(1, "Add a PDF format."),
        claude.call(2, "a", "Bash", command="pytest tests/test_export.py"),
        claude.result(3, "a", f"Exit code 1\n{FAILING}", is_error=True),
        claude.agent(4, CAUSE),
        claude.call(5, "b", "Edit", file_path=f"/w/shop/{FILE}", old_string="a", new_string="b"),
        claude.result(6, "b", "updated"),
        claude.agent(7, FIX),
        claude.call(8, "c", "Bash", command="pytest tests/test_export.py -q"),
        claude.result(9, "c", "3 passed"),
    )
    (lesson,) = lessons_in(agent_chats.parse(text.encode(), "claude").turns)
    assert (lesson.fix, lesson.outcome) == (FIX, "fixed")


def test_a_failure_that_the_agent_meets_by_itself():
    work = (chats.shell("pytest", FAILING), attempt(FIX), chats.shell("pytest", "3 passed"))
    (lesson,) = lessons_of("Add a PDF format.", "\n\n".join(work))
    assert (ERROR in lesson.problem, lesson.fix, lesson.outcome) == (True, FIX, "fixed")


@pytest.mark.parametrize(
    "request_",
    [
        "Add a currency to the invoice export.",
        "Make sure the export doesn't crash on old invoices.",
    ],
)
def test_a_wish_is_no_lesson(request_):
    assert lessons_of(request_, f"{chats.edit(FILE)}\n\n{FIX}") == []


OUR_ANSWER = f"lesson {ERROR}\nError: {CAUSE}\nFix {FIX}"
OUR_TOOL = chats.shell("x", OUR_ANSWER).replace("Bash", "mcp__loregraph__recall")


@pytest.mark.parametrize(
    "texts",
    [
        (REPORT, f"{chats.shell('loregraph recall KeyError', OUR_ANSWER)}\n\n{CAUSE} Use {FIX}"),
        (
            REPORT,
            f"{OUR_TOOL}\n\n{CAUSE}\n\nThe fix is to use the currency of the invoice's account.",
        ),
        (f"Go on.\n\n[loregraph] Seen before:\n{ERROR}", attempt().replace(CAUSE, "")),
        (f"loregraph: open failures\n{ERROR}", attempt()),
        (f"$ loregraph recall export\n{ERROR}", attempt()),
    ],
)
def test_our_own_answer_teaches_nothing_twice(texts):
    assert lessons_of(*texts) == []


LONG = "The rows come from the ledger, month by month. " * 15


def test_a_later_cause_and_fix_replace_the_first_under_the_same_name():
    (first,) = lessons_of(REPORT, attempt(FIX, LONG))
    cause = "The real cause is that the nightly import drops `currency_code` from each invoice."
    again = attempt(SECOND_FIX, LONG).replace(CAUSE, cause)
    (last,) = lessons_of(REPORT, attempt(FIX, LONG), "Same error.", again)
    assert (last.hash, last.fix, last.failed_attempts) == (first.hash, SECOND_FIX, (FIX,))
    assert "nightly import" in last.problem and "export_rows" not in last.problem


def test_the_agents_diagnosis_shows_a_problem_and_gives_the_title():
    (lesson,) = lessons_of("the log is in /tmp/out", attempt())
    assert lesson.title == "`export_rows` reads `currency_code`, but old invoices do not have it"


def test_a_verdict_may_follow_a_question():
    (lesson,) = lessons_of(REPORT, attempt(), "How do I run it?", "With `make`.", "That worked.")
    assert lesson.outcome == "fixed"


def test_calls_that_were_saved_as_plain_text():
    run = "Run the tests\n\n```bash\npytest\n```\n\n```text\n{}\n```".format
    edit = f"```text\nThe file /w/{FILE} has been updated successfully.\n```"
    answers = "".join(map(chats.agent, (run(FAILING), CAUSE, edit, FIX, run("3 passed"))))
    turns = parse(chats.header() + chats.user("Add a PDF format.") + answers).turns
    (lesson,) = lessons_in(turns)
    assert (lesson.written, lesson.outcome) == ((f"/w/{FILE}",), "fixed")


def test_resuming_finds_what_a_whole_reading_does():
    texts = (REPORT, attempt(), "Same error.", attempt(SECOND_FIX), "It works now.", "Good.")
    turns = with_ids(parse(timed(*texts, "Add a theme.", "Done.", *texts)).turns)
    whole = study_chat(turns, "chat").found
    assert [found.lesson.kind for found in whole] == ["lesson", "lesson"]
    resumed_at = set()
    for length in range(len(turns)):
        early = study_chat(turns[:length], "chat")
        resumed_at.add(first := early.resumption[0] if early.resumption else 0)
        late = study_chat(turns[first:], "chat", first)
        assert [found for found in early.found if found.first < late.start] + late.found == whole
    assert len(resumed_at) > 1
