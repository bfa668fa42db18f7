"""Which instructions overturn which."""

import pytest

from loregraph.projections.text.stances import stances_in


def overturns(old, new):
    return any(ours.overturns(theirs) for ours in stances_in(new) for theirs in stances_in(old))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use British spelling.", "Use US English everywhere."),
        (
            "Always use British spelling in the docs",
            "From now on use American spelling in the docs",
        ),
        ("Use Redis for the queue", "Switch the queue to Postgres instead of Redis"),
        ("Use Redis for the job queue, because it is there.", "Move the queue from Redis to NATS"),
        ("We use Redis for the queue", "Use Postgres for the queue"),
        ("The queue uses Redis", "For the queue, use Postgres rather than Redis"),
        ("We decided to use Redis for the queue", "Let's switch the job queue from Redis to SQS"),
        ("Store sessions in Redis", "Store sessions in cookies instead of Redis"),
        ("Use British spelling in the docs", "Change of plan: use US English everywhere."),
        ("Use tabs for indentation", "Indent with 4 spaces"),
        ("Always run the linter before a commit", "Stop running the linter before a commit"),
        ("Use moment for dates", "Replace moment with dayjs"),
        ("Use Celery for mail", "Use a thread for mail instead"),
        ("Always squash commits", "Don't squash commits anymore"),
        ("Never mock the database in tests", "Mock the database in tests, as they are slow"),
        ("Prefer classes over functions", "Prefer functions over classes"),
        ("Always indent with tabs", "Indent with spaces, not tabs"),
        ("Use npm", "Always use pnpm, never npm"),
    ],
)
def test_it_overturns(old, new):
    assert overturns(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use British spelling", "Always use British English"),
        ("Never mock the database", "Do not mock the database, ever"),
        ("Never mock the database", "Mock the database in unit tests"),
        ("Never mock the database", "Mock the clock"),
        ("Use Redis for the cache", "Switch the queue to Postgres instead of Redis"),
        ("Use Redis for the cache", "Use Postgres instead of Redis"),
        ("Use Redis for the mail queue", "Use Postgres for the job queue"),
        ("Use React for the frontend", "Use TypeScript for the frontend"),
        ("Add retries to the queue", "Switch the queue to Postgres"),
        ("The cache uses Redis", "The queue should use Postgres, not Redis"),
        ("Use Redis", "Use Postgres"),
        ("Move the example to the guide", "Move the example to the README"),
        ("Use Postgres instead of Redis for the queue", "For the queue use Postgres, not Redis"),
        ("Use tabs in Makefiles", "Use spaces in Python"),
        ("Run the tests before a commit", "Do not run the tests after a commit"),
        ("Always push", "Never push without asking"),
        ("Commit when I say so", "Don't commit unless I say so"),
        ("Use pnpm, not npm", "Never use npm"),
        ("Use pnpm", "Should we not use pnpm?"),
    ],
)
def test_both_stand(old, new):
    assert not overturns(old, new)
