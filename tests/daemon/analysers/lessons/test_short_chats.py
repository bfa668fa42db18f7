"""The plainest chats, in many wordings, with and without tool calls."""

import pytest

from support import chats, troubles

EDIT = chats.edit("/home/ann/shop/app.py")
LAYOUTS = ["{words}", "{words}\n\n{edit}", "{edit}\n\n{words}"]
# The report, the first try, the complaint, the second try, the thanks; a word of each try.
RETRIES = [
    (
        "CI fails:\n```\nTimeoutError: the database did not answer\n```",
        "The problem is that the pool is too small. I fixed it by raising the pool size to 20.",
        "Still failing with the same error",
        "The root cause is that Postgres starts slowly. The fix is to wait 30 seconds for it.",
        "that worked, thanks",
        ("pool", "30 seconds"),
    ),
    (
        "ECONNRESET at TLSWrap.onStreamRead",
        "Bumped the retry count.",
        "still failing",
        "Switched the agent to keep-alive.",
        "that worked",
        ("retry", "keep-alive"),
    ),
    (
        "```\nORA-01555 snapshot too old\n```",
        "Try a smaller batch size.",
        "No luck.",
        "Then raise undo_retention to 3600.",
        "Perfect, thanks!",
        ("batch", "undo_retention"),
    ),
    (
        "The login button does nothing on Safari",
        "I've added a polyfill for `fetch`.",
        "Nope, same thing.",
        "Safari blocks third-party cookies, so I moved the session cookie to our own domain.",
        "Works now.",
        ("polyfill", "cookie"),
    ),
    (
        "ModuleNotFoundError: No module named 'yaml'",
        "Run `pip install yaml`.",
        "that didn't help",
        "The package is called PyYAML: run `pip install pyyaml`.",
        "yep, all good",
        ("install yaml", "pyyaml"),
    ),
    (
        "my container exits with 137",
        "Let me lower the number of workers.",
        "It crashed again",
        "I'll give the container 2 GB of memory instead.",
        "Great, it starts now.",
        ("workers", "2 GB"),
    ),
    (
        "error[E0382]: borrow of moved value: `name`",
        "Cloning `name` before the loop should fix it.",
        "error[E0382]: borrow of moved value: `name`",
        "The closure takes ownership. I changed it to borrow `&name`.",
        "Builds now, cheers",
        ("Cloning", "&name"),
    ),
    (
        "Totals are off by a cent",
        "I rounded each line before summing.",
        "The problem persists.",
        "Floats lose precision here. I converted the amounts to Decimal.",
        "That fixed it.",
        ("rounded", "Decimal"),
    ),
    (
        "npm test gives\n\nTypeError: Cannot read properties of undefined (reading 'map')",
        "I added a null check on `items`. That should fix it!",
        "I'm still getting it",
        "Sorry about that. The API returns `results`, not `items`. Renamed the field.",
        "tests pass now",
        ("null check", "Renamed"),
    ),
    (
        "nginx: 413 Request Entity Too Large",
        "I increased the upload limit in Flask.",
        "Nothing changed",
        "You need to set `client_max_body_size 50m` in nginx.conf.",
        "That did the trick",
        ("Flask", "client_max_body_size"),
    ),
    (
        "Segmentation fault (core dumped)",
        "Done. The buffer is now twice as large.",
        "same error",
        "Found it: `node` was freed twice. Removed the second free.",
        "fixed, thank you",
        ("buffer", "second free"),
    ),
    (
        "Why are the dates a day early?",
        "The parser assumed local time. I made it parse as UTC.",
        "Hmm, it's still wrong.",
        "The formatter converts them back. I passed the UTC zone to the formatter too.",
        "Looks good!",
        ("parse as UTC", "formatter too"),
    ),
]


def lessons_of(layout, *texts):
    said = [layout.format(words=t, edit=EDIT) if n % 2 else t for n, t in enumerate(texts)]
    return troubles.lessons_of(*said)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("chat", RETRIES, ids=lambda chat: chat[-1][0])
def test_a_second_try_that_works_is_one_lesson_with_a_failed_attempt(chat, layout):
    *texts, (first, second) = chat
    (lesson,) = lessons_of(layout, *texts)
    (failed,) = lesson.failed_attempts
    assert lesson.outcome == "fixed"
    assert lesson.title and lesson.problem
    assert first in failed
    assert second in lesson.fix


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("chat", RETRIES, ids=lambda chat: chat[-1][0])
def test_a_try_that_did_not_help_is_a_failed_lesson(chat, layout):
    (lesson,) = lessons_of(layout, *chat[:3])
    assert (lesson.outcome, chat[-1][0] in lesson.fix) == ("failed", True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_fix_may_be_told_before_or_after_the_edit(layout):
    answer = "The cause is that old carts have no `qty` key. I fixed it by defaulting qty to 1."
    (lesson,) = lessons_of(layout, "Checkout crashes:\n```\nKeyError: 'qty'\n```", answer)
    assert lesson.fix.startswith("I fixed it by defaulting qty to 1.")
    assert ("Edited: app.py" in lesson.fix) == ("edit" in layout)
    assert "Old carts have no" in lesson.problem


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "texts",
    [
        ("Add a dark theme.", "I added a dark theme to the settings page.", "That works, thanks"),
        ("How does the cache work?", "It keeps each page for an hour.", "Perfect."),
        ("The footer needs our address.", "I added the address to the footer.", "Looks good"),
    ],
)
def test_work_without_a_problem_is_no_lesson(texts, layout):
    assert lessons_of(layout, *texts) == []
