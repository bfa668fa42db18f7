import pytest

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.formats.cckms import session_edits
from loregraph.events.log.drafts import draft
from loregraph.events.support.dates import iso_or_none
from loregraph.events.support.paths import Store
from loregraph.events.types.authored import ChangesKept
from loregraph.projections.knowledge.authoring import Addition, Author
from loregraph.projections.lessons.session import story_of
from loregraph.projections.queries.lessons.recorded import recorded_lessons, recorded_with_signature
from loregraph.projections.text.error_signatures import signature
from loregraph.projections.view import View
from support.sessions import session


def test_sessions_and_added_lessons_are_lessons_and_nothing_else_is(tmp_path):
    ledger = Ledger(Store(tmp_path))
    author = Author(ledger.state.knowledge, "Ann", "0", 5)
    said = ["Problem: drift", "Tried: hoping", "Fix: a lock file", "Outcome: fixed"]
    edits = session_edits(session()) + author.add(Addition(name="A note"))
    edits += author.add(Addition(name="Pin it", type="lesson", observations=said))
    ledger.append([*edits, ChangesKept("own.json", tuple(draft(edit).id for edit in edits))])
    added, lesson = recorded_lessons(View(ledger.state))
    assert not list(recorded_lessons(View(ledger.state, at=0)))
    ledger.close()
    assert (added.problem, added.fix, added.outcome) == ("drift", "a lock file", "fixed")
    assert (added.failed_attempts, lesson.failed_attempts) == (("hoping",), ("Sleep first",))
    assert (lesson.fix, lesson.outcome, lesson.files) == ("Bind port zero", "fixed", ("serve.py",))
    assert (lesson.branch, lesson.minutes, lesson.template) == ("ci", 12, "Let the kernel pick")
    assert lesson.signatures == (signature("OSError: port 9090 is taken"),)


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({"final_status": "SUCCESS"}, "fixed"),
        ({"final_status": None}, "fixed"),
        ({"final_status": "failure"}, "failed"),
        ({"final_status": "partial_success"}, "unknown"),
        ({"quality_gates": {"tests_passing": False}}, "unknown"),
        ({"final_status": [], "attempts": 3, "context": "x"}, "unknown"),
    ],
)
def test_the_outcome_is_what_the_record_bears_out(changes, outcome):
    assert story_of(session(**changes)).outcome == outcome


def keep(ledger, edits):
    name = f"{ledger.state.position}.json"
    ledger.append([*edits, ChangesKept(name, tuple(draft(edit).id for edit in edits))])


def test_lessons_are_found_by_signature_as_knowledge_changes(tmp_path):
    def found(**moment):
        wanted = signature("OSError: port 1 is taken")
        return len(recorded_with_signature(View(ledger.state, **moment), wanted))

    ledger = Ledger(Store(tmp_path))
    keep(ledger, session_edits(session()))
    position = ledger.state.position
    assert found() == 1
    keep(ledger, session_edits(session(session_id="b")))
    keep(ledger, session_edits(session(session_id="c", context={"initial_failures": ["Other"]})))
    assert (found(), found(at=position), found(at=0)) == (2, 1, 0)
    ledger.close()


@pytest.mark.parametrize(
    ("session_id", "path", "time"),
    [
        ("2025-06-01_10:15:00", None, "2025-06-01T10:15:00"),
        ("a", "sessions/2025-06-02_111500_session.json", "2025-06-02T11:15:00"),
        ("fix-20250603", None, "2025-06-03T00:00:00"),
        ("2025-13-45", "sessions/a_session.json", ""),
    ],
)
def test_a_session_with_no_timestamp_is_dated_by_its_names(tmp_path, session_id, path, time):
    ledger = Ledger(Store(tmp_path))
    keep(ledger, session_edits(session(session_id=session_id, timestamp=None), path))
    [lesson] = recorded_lessons(View(ledger.state))
    ledger.close()
    assert (iso_or_none(lesson.time_ms) or "")[:19] == time
