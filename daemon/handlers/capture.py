"""`capture`: a session record, a test report or a finished task becomes a lesson."""

from dataclasses import dataclass

import msgspec

from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.formats import cckms, junit, taskmaster
from loregraph.daemon.formats.damaged_json import parse_json
from loregraph.daemon.formats.file_edits import check_fits_a_file
from loregraph.daemon.handlers import capture_reports
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.handlers.editor import Editor, view_with_code
from loregraph.daemon.sources.git.edits import Edits
from loregraph.events import replies
from loregraph.events.log.drafts import without_secrets
from loregraph.events.requests.lessons import Capture
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError, bad_request
from loregraph.events.support.files import decode_text, encoding_fault, read_limited
from loregraph.events.support.wording import first_few
from loregraph.events.types import registers
from loregraph.events.types.authored import EntityEdited
from loregraph.events.types.fields import mask_fields
from loregraph.events.types.registers import hash_value, key_of
from loregraph.projections.knowledge.authoring import Addition, Author
from loregraph.projections.lessons.session import Record, session_name, story_of
from loregraph.projections.queries.knowledge.amending import divide_addition, session_as_amended
from loregraph.projections.queries.lessons.recorded import record_of

_MOST_FAILURES = 1000


@dataclass
class Capturer:
    request: Capture
    call: Call
    editor: Editor
    edits: Edits

    def report(self, report: junit.Report, report_id: str) -> replies.Edited:
        call, request, sharing = self.call, self.request, self.editor.sharing
        view = view_with_code(call)
        sharing.settle(call.project)
        edited = self.edits.paths.get(call.project.checkout, frozenset())
        run = capture_reports.ReportedRun(report, report_id, now_ms(), edited)
        with sharing.source.lock, call.ledger.reading():
            knowledge = call.ledger.state.knowledge
            merged = knowledge.merged()
            keys = sorted(knowledge.lessons)
            seen = (session_as_amended(merged, key, private=request.private) for key in keys)
            known = {e.key: record for e in seen if e.alive and (record := record_of(e))}
            new, going_on = capture_reports.opened(view, run, list(known.values()))
            passing = [
                after for old in known.values() if (after := capture_reports.closed(view, run, old))
            ]
        if len(new) > _MOST_FAILURES:
            said = f"It has {len(new):,} different failures, and the limit is {_MOST_FAILURES:,}."
            raise LoregraphError("too_large", said)
        going_on += [known[key] for r in new if (key := key_of(session_name(r))) in known]
        new = [record for record in new if key_of(session_name(record)) not in known]
        if not (records := [*new, *passing] or going_on[:1]):
            return _nothing_to_learn(call, len(report.passed))
        reply = self.records(records)
        outcomes = {
            "Opened": new,
            "Fixed": [record for record in passing if not capture_reports.open_tests(record)],
            "Fixed in part": [record for record in passing if capture_reports.open_tests(record)],
            "Known": going_on,
        }
        for label, found in outcomes.items():
            if names := list(dict.fromkeys(map(session_name, found))):
                reply.notes.append(f"{label}: {first_few(names, 5)}.")
        return reply

    def records(self, records: list[Record]) -> replies.Edited:
        request, ledger, root = self.request, self.call.ledger, self.call.project.root
        view = view_with_code(self.call)
        if ledger.state.last_erasure:
            records = mask_fields(records, ledger.as_stored)
        notes = []

        def make(author: Author) -> list[EntityEdited]:
            edits, merged = [], ledger.state.knowledge.merged()
            for record in records:
                name, story = session_name(record), story_of(record)
                entity = session_as_amended(merged, key_of(name), private=request.private)
                if (former := record_of(entity)) == record:
                    continue
                given = Addition(
                    name=name,
                    type=registers.LESSON,
                    about=[path.removeprefix(f"{root}/") for path in story.files],
                    observations=story.observations(),
                    retracted=story_of(former).observations() if former else (),
                    extras={registers.SESSION_RECORD: record},
                    private=request.private,
                )
                edits += author.amend(divide_addition(view, given))
            notes.extend([] if edits else ["It was already recorded."])
            return edits

        reply = self.editor.edit(request, session_name(records[0]), make)
        if (reply.private or reply.entity.private) and not request.private:
            notes.append("It is private, as it was before. `loregraph share` publishes it.")
        return msgspec.structs.replace(reply, notes=[*reply.notes, *notes])


@handles
def capture(request: Capture, call: Call, capturer: Capturer) -> replies.Edited:
    if (request.path is None) == (request.text is None):
        raise bad_request("Give `path` or `text`, and not both.")
    source = "The text" if request.path is None else call.shown(call.locate(request.path))
    try:
        text = _text(call, request)
        files = call.checked_out().files
        given = (
            junit.read_report(text, str(call.project.root), files)
            if junit.is_xml(text)
            else _record(text, request.task)
        )
    except (ValueError, LoregraphError) as error:
        cause = "it is not valid Unicode" if isinstance(error, UnicodeError) else str(error)
        message = f"{source} was not captured: {without_secrets(cause).rstrip('.')}."
        raise LoregraphError(getattr(error, "code", "unreadable"), message) from error
    if isinstance(given, junit.Report):
        if not request.private:
            given.failed = {test: junit.without_values(e) for test, e in given.failed.items()}
        return capturer.report(given, hash_value(text.strip()))
    return capturer.records([given])


def _text(call: Call, request: Capture) -> str:
    if request.path is None:
        return decode_text((request.text or "").encode())
    raw = read_limited(call.locate(request.path), limits.IMPORT_BYTES)
    text = junit.in_declared_encoding(raw)
    if not junit.is_xml(text) and (fault := encoding_fault(raw)):
        raise ValueError(fault)
    return text


def _record(text: str, task: str | None) -> Record:
    if len(text) > limits.REQUEST_BYTES:
        most = limits.REQUEST_BYTES // limits.MB
        raise LoregraphError("too_large", f"a record may be {most} MB at most")
    document = without_secrets(parse_json(text).whole())
    check_fits_a_file([document])
    if not cckms.is_session(document):
        if taskmaster.is_tasks(document):
            return taskmaster.task_record(document, task)
        raise ValueError(
            "it is no session record (it has no `session_id`), JUnit XML report or TaskMaster task"
        )
    if task is not None:
        raise ValueError("`task`: it is a session record, which has no tasks")
    cckms.check_session(document)
    if not story_of(document).observations():
        raise ValueError("`attempts`, `context.initial_failures` and `key_insights` are all empty")
    record: Record = document
    return record


def _nothing_to_learn(call: Call, passed: int) -> replies.Edited:
    """No failure, as a pipeline captures every run. The entity only describes the report."""
    said = f"No test failed ({passed:,} passed), and no open lesson is fixed by it."
    entity = replies.Entity(name="Test report", type="Report", observations=[said], private=False)
    position = call.ledger.state.position
    return replies.Edited(entity, position, None, [f"{said} Nothing was recorded."])
