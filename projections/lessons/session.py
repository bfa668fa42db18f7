"""What a troubleshooting session says. Its record is in CCKMS's shape, and is kept whole.

A record may come from anybody's change file, so no field is trusted to have its type.
"""

import contextlib
import posixpath
import re
from typing import Any

import msgspec

from loregraph.events.support import limits
from loregraph.events.support.dates import parse_date
from loregraph.events.support.parsing import as_boolean, as_number
from loregraph.events.types.registers import key_of
from loregraph.events.types.values import Outcome

Record = dict[str, Any]

_SUCCESSES = {"success", "successful", "succeeded", "resolved", "fixed", "passed", "completed"}
_FAILURES = {"failure", "failed", "fail", "unresolved", "abandoned", "error"}


class Story(msgspec.Struct, frozen=True, kw_only=True):
    problems: list[str]
    errors: list[str]
    fix: str
    failed_attempts: list[str]
    insights: list[str]
    templates: list[str]
    files: list[str]
    outcome: Outcome
    basis: str
    branch: str | None
    minutes: float | None

    def observations(self) -> list[str]:
        """The story in words that search finds and `show` prints."""
        labelled = {
            "Problem": self.problems,
            "Error": self.errors,
            "Failed": self.failed_attempts,
            "Fix" if self.outcome == "fixed" else "Last tried": texts(self.fix),
            "Learnt": self.insights,
            "Next time": self.templates,
        }
        return [f"{label}: {text}" for label, found in labelled.items() for text in found]


def story_of(record: Record) -> Story:
    context, attempts = part(record, "context"), _objects(record.get("attempts"))
    patterns = _objects(record.get("solution_patterns"))
    outcome, basis = _verdict(record, attempts)
    worked = [attempt for attempt in attempts if _outcome(attempt.get("outcome")) == "fixed"]
    decisive = worked if worked and outcome == "fixed" else attempts[-1:]
    if outcome == "fixed":
        decisive = [a for a in decisive if _outcome(a.get("outcome")) != "failed"]
    failed = [a for a in attempts if a not in decisive or _outcome(a.get("outcome")) == "failed"]
    failed = [a for a in failed if a not in worked]
    helped = [a for a in attempts if a in decisive or _outcome(a.get("outcome")) != "failed"]
    durations = [n for a in attempts if (n := _number(a.get("duration_minutes"))) is not None]
    total = _number(record.get("total_duration_minutes"))
    learnt = [a.get("lessons_learned") for a in attempts if a not in failed]
    return Story(
        problems=texts([context.get("initial_failures"), [p.get("description") for p in patterns]]),
        errors=texts(context.get("errors")),
        fix="; ".join(texts([_told(attempt) for attempt in decisive])),
        failed_attempts=texts([_told_with_result(attempt) for attempt in failed]),
        insights=texts([learnt, record.get("key_insights")]),
        templates=texts([pattern.get("solution_template") for pattern in patterns]),
        files=_paths(texts([attempt.get("files_modified") for attempt in helped])),
        outcome=outcome,
        basis=basis,
        branch=next(iter(texts(context.get("branch"))), None),
        minutes=sum(durations) if total is None and durations else total,
    )


def session_name(record: Record) -> str:
    """The entity's name: the one that we wrote into the record, or else one from its id."""
    given = part(record, "loregraph").get("name")
    name = given if isinstance(given, str) and key_of(given) else f"Session {record['session_id']}"
    return " ".join(name.split())[: limits.NAME_CHARS]


def time_in_name(*names: object) -> int | None:
    """From the first id or file name with a date, as `2025-06-01_101500_session.json` has."""
    dated = r"(20\d\d)-?(\d\d)-?(\d\d)(?:[_T -](\d\d)[:-]?(\d\d)[:-]?(\d\d)?)?(?![^\W_T])"
    for name in names:
        if found := re.search(rf"(?<![^\W_]){dated}", str(name).removesuffix("Z"), re.ASCII):
            with contextlib.suppress(ValueError):
                return parse_date("{}-{}-{}T{}:{}:{}Z".format(*found.groups("00")))
    return None


def part(record: Record, name: str) -> Record:
    return found if isinstance(found := record.get(name), dict) else {}


def texts(value: Any) -> list[str]:
    """Each text in a value once. An object is one text, made of its values."""
    if isinstance(value, list):
        return list(dict.fromkeys(text for item in value for text in texts(item)))
    if isinstance(value, dict):
        value = ": ".join(texts([value[name] for name in sorted(value)]))
    text = value.replace("\r\n", "\n").strip() if isinstance(value, str) else ""
    return [text] if text else []


def _verdict(record: Record, attempts: list[Record]) -> tuple[Outcome, str]:
    status = record.get("final_status") or (attempts[-1].get("outcome") if attempts else None)
    outcome = _outcome(status)
    passing = as_boolean(part(record, "quality_gates").get("tests_passing"))
    if basis := texts(part(record, "loregraph").get("basis")):
        return outcome, basis[0]
    if not texts(status):
        return "unknown", ""
    if outcome == "fixed" and passing is False:
        return "unknown", f"Its record says {status}, but also that the tests did not pass."
    return outcome, f"Its record says {status}{', with the tests passing' * (passing is True)}."


def _outcome(status: Any) -> Outcome:
    word = key_of(status) if isinstance(status, str) else ""
    return "fixed" if word in _SUCCESSES else "failed" if word in _FAILURES else "unknown"


def _told(attempt: Record) -> str:
    approach, actions = texts(attempt.get("approach")), texts(attempt.get("actions_taken"))
    return ": ".join(filter(None, (*approach, "; ".join(actions))))


def _told_with_result(attempt: Record) -> str:
    is_partial = "partial" in str(attempt.get("outcome")).lower()
    result = "; ".join(["helped in part"] * is_partial + texts(attempt.get("lessons_learned")))
    return " — ".join(filter(None, (_told(attempt), result)))


def _objects(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _number(value: Any) -> float | None:
    return number if (number := as_number(value)) is not None and 0 <= number < 1e9 else None


def _paths(given: list[str]) -> list[str]:
    return texts([posixpath.normpath(path.replace("\\", "/")) for path in given])
