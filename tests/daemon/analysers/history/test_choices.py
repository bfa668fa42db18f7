import pytest

from loregraph.daemon.analysers.history import choices
from loregraph.events.types.observed import Block, TurnSeen

REDIS = "OK, let's use Redis for the cache because it survives restarts."


def turn(text, role="user"):
    return TurnSeen(role, (Block("prose", 0, text),))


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
