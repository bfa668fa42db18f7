"""What a test report means for the lessons: failures open them, and passes close them."""

import contextlib

import msgspec

from loregraph.daemon.formats.cckms import MARK_VERSION
from loregraph.daemon.formats.junit import Report, without_values
from loregraph.events.support.dates import iso, parse_date
from loregraph.events.support.sequences import grouped_by
from loregraph.events.types.registers import hash_value
from loregraph.projections.lessons.session import Record, part, texts
from loregraph.projections.search.documents import is_ours
from loregraph.projections.text.error_signatures import wording
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

# More tests than this with one message have one cause, and make one lesson.
_FEW_TESTS = 3
_MOST_COMMITS = 5
_MOST_FILES = 20
_COMMITS_SEARCHED = 200


class ReportedRun(msgspec.Struct, frozen=True):
    report: Report
    id: str
    now_ms: int
    edited: frozenset[str]
    """The files that differ from HEAD."""
    changes: dict[str, tuple[list[str], list[str]]] = {}
    """Since each commit, as a report may close many lessons that began at one."""


def open_tests(record: Record) -> list[str]:
    return texts(part(record, "loregraph").get("open_tests"))


def opened(view: View, run: ReportedRun, known: list[Record]) -> tuple[list[Record], list[Record]]:
    """Records for the new failures, and the known records of those that go on."""
    failing = {(test, _cause(_error_of(r))): r for r in known for test in open_tests(r)}
    failed = run.report.failed
    by_message = grouped_by(failed, lambda test: failed[test].partition("\n")[0])
    new, going_on = [], []
    for message, tests in by_message.items():
        going_on += [failing[t, _cause(message)] for t in tests if (t, _cause(message)) in failing]
        fresh = [test for test in tests if (test, _cause(message)) not in failing]
        groups = [fresh] if len(fresh) > _FEW_TESTS else [[test] for test in fresh]
        new += [_failure(view, run, group) for group in groups]
    return new, going_on


def closed(view: View, run: ReportedRun, record: Record) -> Record | None:
    """The record after this run, if some of its open tests pass in it."""
    mark, tests = part(record, "loregraph"), open_tests(record)
    left = [test for test in tests if not run.report.clears(test)]
    if left == tests or _is_before(run.report.timestamp, mark.get("reported")):
        return None
    if left:
        return {**record, "loregraph": {**mark, "open_tests": left}}
    if (commit := str(part(record, "context").get("commit"))) not in run.changes:
        run.changes[commit] = _changes_since(view, run, commit)
    subjects, files = run.changes[commit]
    approach = "; ".join(subjects) or (files and f"Changed {', '.join(files)}") or ""
    attempt = {"approach": approach, "files_modified": files, "outcome": "success"}
    basis = "Its tests passed in a later report" + ", with no change seen" * (not approach)
    return {
        **record,
        "attempts": [{"attempt_number": 1, **attempt, "remaining_failures": []}],
        "final_status": "success",
        "quality_gates": {"tests_passing": True},
        "loregraph": {**mark, "open_tests": [], "basis": f"{basis}."},
    }


def _failure(view: View, run: ReportedRun, tests: list[str]) -> Record:
    checkout, number = view.checked_out, hash_value([run.id, tests[0]])
    more = f" and {len(tests) - 1} more" * (len(tests) > 1)
    return {
        "session_id": f"junit-{number}",
        "timestamp": iso(run.now_ms),
        "context": {
            "branch": checkout.branch,
            "commit": checkout.head,
            "ci_status": "failure",
            "initial_failures": tests[:_MOST_FILES],
            "errors": [run.report.failed[tests[0]]],
        },
        "attempts": [],
        "final_status": "failure",
        "quality_gates": {"tests_passing": False},
        "loregraph": {
            "version": MARK_VERSION,
            "name": f"Failure of {shorten(tests[0], 200)}{more} ({number[:6]})",
            "basis": "No report since has its tests passing.",
            "open_tests": tests,
            "reported": run.report.timestamp,
        },
    }


def _changes_since(view: View, run: ReportedRun, commit: str) -> tuple[list[str], list[str]]:
    """The subjects and files of what was done since the failure, the newest first."""
    history, checkout = view.state.history, view.checked_out
    files, subjects = sorted(run.edited & checkout.files.keys()), []
    before = history.ancestors(commit) if commit in history.commits else set()
    for touch in reversed(view.file_history.touches[-_COMMITS_SEARCHED:]) if before else ():
        paths = [path for path in map(view.file_history.path, touch.files) if not is_ours(path)]
        if paths and touch.sha not in before:
            subjects.append(history.commits[touch.sha].subject)
            files += paths
    return subjects[:_MOST_COMMITS], texts(files)[:_MOST_FILES]


def _error_of(record: Record) -> str:
    return next(iter(texts(part(record, "context").get("errors"))), "")


def _cause(error: str) -> str:
    # One test that fails with other values on each run is still one failure.
    return wording(without_values(error.partition("\n")[0]))


def _is_before(first: object, second: object) -> bool:
    with contextlib.suppress(ValueError):
        return parse_date(str(first)) < parse_date(str(second))
    return False
