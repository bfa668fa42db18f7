"""Words a recovery as a lesson. What was run and edited tells the fix where no sentence does."""

from collections.abc import Iterable

from msgspec.structs import replace

from loregraph.daemon.analysers.lessons.exchanges import Spoken
from loregraph.daemon.analysers.lessons.lesson import ANALYSER, PlacedLesson
from loregraph.daemon.analysers.lessons.quoting import joined, with_context
from loregraph.daemon.analysers.lessons.reading import Reading
from loregraph.daemon.analysers.lessons.recoveries import Recovery
from loregraph.daemon.analysers.lessons.repairs import error_title, name_at
from loregraph.daemon.analysers.lessons.steps import FileEdit, Ran
from loregraph.events.types.lessons import LessonDrawn
from loregraph.projections.chats.edits import file_name
from loregraph.projections.learned.roles import roles_of
from loregraph.projections.text.fences import code_span
from loregraph.projections.text.sentences import plain
from loregraph.projections.text.shortening import cut

_CODE_CHARS, _ERROR_CHARS = 160, 300
_MOST_DEEDS = 3
_LEAST_TELLING = 0.2


def mishap_of(reading: Reading, recovery: Recovery, family: str) -> PlacedLesson | None:
    failure, proof, told = recovery.failure, recovery.proof, _told(reading, recovery)
    deeds = [*map(_change, recovery.edits)] or _commands(recovery)
    if not all(deeds) or len(deeds) > _MOST_DEEDS:
        deeds = [f"Edited {_names(recovery.written)}."] if told and recovery.written else []
    if not deeds:
        return None
    earlier = reading.exchange.steps[: recovery.first]
    is_own_slip = bool(recovery.written) and any(isinstance(step, FileEdit) for step in earlier)
    errors, edits = failure.run.faults, [edit.where for edit in recovery.edits]
    places = [*(one.where for one in told), *edits[:_MOST_DEEDS], proof.where, failure.where]
    lesson = LessonDrawn(
        ANALYSER,
        name_at(failure.where, family),
        error_title(errors[0]),
        f"{_code(failure.run.command)} failed with “{cut(plain(errors[0]), _ERROR_CHARS)}”.",
        " ".join(filter(None, [joined(told), *dict.fromkeys(deeds)])),
        "fixed",
        f"What had failed then passed: {_code(proof.run.command)}.",
        errors=errors,
        written=recovery.written,
        cited=tuple(dict.fromkeys(where.cited for where in places)),
        edits=tuple(dict.fromkeys(where.cited.turn for where in edits)),
        is_clear=not is_own_slip,
        is_mishap=True,
    )
    return PlacedLesson(lesson, failure.where.index, max(where.index for where in places))


def with_errors_of(placed: PlacedLesson, recovery: Recovery) -> PlacedLesson:
    """A lesson that tells of this recovery is found by its error."""
    lesson, failure = placed.lesson, recovery.failure
    errors = tuple(dict.fromkeys([*lesson.errors, *failure.run.faults]))
    cited = tuple(dict.fromkeys([*lesson.cited, failure.where.cited]))
    found = replace(lesson, errors=errors, cited=cited)
    return replace(placed, lesson=found, last=max(placed.last, failure.where.index))


def _told(reading: Reading, recovery: Recovery) -> list[Spoken]:
    """The likeliest cause and fix that were told on the way, or at once if that ended the work."""
    exchange = reading.exchange
    deeds = (n for n, step in enumerate(exchange.steps) if isinstance(step, FileEdit | Ran))
    end = len(exchange.steps) if max(deeds) == recovery.last else recovery.last
    among = [one for one in exchange.told if recovery.first < one.step < end]
    rated = {one: roles_of(one.sentence) for one in among}
    chosen: set[Spoken] = set()
    for role in ("cause", "fix") if among else ():
        best = max(among, key=lambda one: rated[one][role])
        chosen.update(with_context(best, among) if rated[best][role] >= _LEAST_TELLING else ())
    return [one for one in among if one in chosen]


def _commands(recovery: Recovery) -> list[str]:
    """What tells the fix where no file was edited."""
    failure, proof = recovery.failure.run, recovery.proof.run
    if proof.respells(failure):
        return [f"Ran it as {_code(proof.script)}."]
    if proof.script != failure.script:
        return []
    ran = [step.run for step in recovery.between if isinstance(step, Ran)]
    deeds = [f"Ran {_code(run.command)}." for run in ran if run.passed]
    return deeds if ran else ["It passed when it was run again, with nothing changed."]


def _change(edit: FileEdit) -> str:
    """Empty unless it is short enough to show."""
    lines = edit.call.split("\n")
    if not edit.paths:
        return f"Ran {_code(edit.call)}." if edit.call and not lines[1:] else ""
    old, new = (
        [line[1:].strip() for line in lines if line[:1] == sign and line.strip(f"{sign} \t")]
        for sign in "-+"
    )
    if not (old or new) or max(len(" ".join(side)) for side in (old, new)) > _CODE_CHARS:
        return ""
    before, after = _code(" ".join(old)), _code(" ".join(new))
    what = f"changed {before} to {after}" if old else f"added {after}"
    return f"In {_names(edit.paths)}, {what if new else f'removed {before}'}."


def _names(paths: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(map(file_name, paths)))


def _code(text: str) -> str:
    return code_span(cut(" ".join(text.split()), _CODE_CHARS))
