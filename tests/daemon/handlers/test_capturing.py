import json

import pytest

from loregraph.events.support.errors import LoregraphError
from support.sessions import NAME, session, session_text

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def report(*failing):
    cases = "".join(
        f'<testcase classname="t" name="{name}">'
        + f'<failure message="KeyError: {name}">{TOKEN}</failure>' * (name in failing)
        + "</testcase>"
        for name in ("login", "logout")
    )
    return f"<testsuite>{cases}</testsuite>"


def test_a_session_is_checked_masked_and_counted_once(repo, lore):
    for text, cause in {
        session_text(attempts=[{"outcome": 3}]): "`attempts[0].outcome`: it must be a valid string",
        session_text(timestamp="soon"): "`timestamp`: 'soon' is not a date",
        '{"attempts": []}': "`session_id`: it is missing",
        '{"session_id": "a"}': "are all empty",
        session_text()[:80]: "line 3",
        "[]": "no session record",
    }.items():
        with pytest.raises(LoregraphError) as refusal:
            lore.capture(text=text)
        assert cause in refusal.value.message
    assert lore.status().counts.entities == 0

    text = session_text(key_insights=[f"Use {TOKEN}"])
    first = lore.capture(repo.write("s.json", text.encode("utf-16")))
    assert first.entity.name == NAME and TOKEN not in (repo.root / first.file).read_text()
    assert lore.capture(text=text).file is None
    amended = lore.capture(text=session_text()).entity
    assert amended.fields["cckms"] == session()
    assert not any("Use " in said for said in amended.observations)


def test_a_failure_is_open_until_a_report_has_its_test_passing(repo, lore):
    repo.commit("base", {"auth.py": "a = 1\n"})
    assert "Nothing was recorded" in lore.capture(text=report()).notes[0]
    opened = lore.capture(text=report("login", "logout"))
    assert TOKEN not in (repo.root / opened.file).read_text()
    assert lore.capture(text=report("login", "logout")).file is None
    assert lore.status().counts.entities == 2

    repo.commit("Default the missing key", {"auth.py": "a = 2\n"})
    fixed = lore.capture(text=report("logout")).entity
    assert (fixed.name, fixed.about, fixed.stale) == (opened.entity.name, ["auth.py"], False)
    assert "Fix: Default the missing key" in fixed.observations
    assert lore.status().counts.entities == 2
    other = lore.capture(text=report("logout")).entity
    assert other.fields["cckms"]["final_status"] == "failure"


def test_only_a_finished_task_is_captured(lore):
    done = {"id": 1, "title": "Add retries", "status": "done", "details": "Back off twice"}
    tagged = json.dumps({"master": {"tasks": [done, {**done, "id": 2, "status": "pending"}]}})
    entity = lore.capture(text=tagged, task="1").entity
    assert (entity.name, entity.observations[-1]) == ("Task 1: Add retries", "Fix: Back off twice")
    for same in (done, {"tasks": [done]}):
        assert lore.capture(text=json.dumps(same)).file is None
    for number in ("1", 1.0):
        assert (
            lore.capture(text=json.dumps({**done, "id": number}), task="1").entity.name
            == entity.name
        )
    for task, cause in {"2": "'pending', and not done", "9": "no task", None: "--task"}.items():
        with pytest.raises(LoregraphError, match=cause):
            lore.capture(text=tagged, task=task)


def test_a_shared_failure_keeps_its_names_and_not_its_data(repo, lore):
    message = "KeyError: 'locale' in 'Ann Private' of ann@example.com, card 4111 1111 1111 1111"
    case = f'<testcase name="a"><failure message="{message}">E   {message}</failure></testcase>'
    report = f"<testsuite>{case}</testsuite>"
    shared = lore.capture(text=report)
    assert "Error: KeyError: 'locale' in '…' of …, card …" in shared.entity.observations[1]
    filed = (repo.root / shared.file).read_text()
    assert not any(value in filed for value in ("Ann", "ann@", "4111 "))
    assert lore.capture(text=report, private=True).entity.name == shared.entity.name
    private = lore.capture(text=report.replace('"a"', '"b"'), private=True)
    assert message in private.entity.observations[1]
