"""Words a recovery as a lesson. What was run and edited tells the fix where no sentence does."""

import itertools
from collections.abc import Iterable

from msgspec.structs import replace

from loregraph.daemon.analysers.lessons.exchanges import Spoken
from loregraph.daemon.analysers.lessons.lesson import ANALYSER, PlacedLesson
from loregraph.daemon.analysers.lessons.quoting import joined, with_context
from loregraph.daemon.analysers.lessons.reading import Reading
from loregraph.daemon.analysers.lessons.recoveries import Recovery
from loregraph.daemon.analysers.lessons.repairs import error_title, name_at
from loregraph.daemon.analysers.lessons.runs import working_words
from loregraph.daemon.analysers.lessons.steps import FileEdit, Ran
from loregraph.events.support.wording import flat
from loregraph.events.types.lessons import LessonDrawn
from loregraph.projections.chats.edits import file_name
from loregraph.projections.learned.roles import roles_of
from loregraph.projections.text.commands import usage_of
from loregraph.projections.text.fences import code_span
from loregraph.projections.text.sentences import plain
from loregraph.projections.text.shortening import cut

_CODE_CHARS, _ERROR_CHARS = 160, 300
_WHOLE_COMMAND_CHARS = 90
_MOST_DEEDS = 3
_LEAST_TELLING = 0.2


def mishap_of(reading: Reading, recovery: Recovery, family: str) -> PlacedLesson | None:
    failure, proof, told = recovery.failure, recovery.proof, _told(reading, recovery)
    deeds = [*map(_change, recovery.edits)] or _commands(recovery)
    if not all(deeds) or len(deeds) > _MOST_DEEDS:
        deeds = [f"Edited {_names(recovery.written)}."] if told and recovery.written else []
    if not deeds or not _is_proved(recovery) or _is_own_slip(reading, recovery):
        return None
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
        is_mishap=True,
    )
    return PlacedLesson(lesson, failure.where.index, max(where.index for where in places))


def with_errors_of(placed: PlacedLesson, failure: Ran) -> PlacedLesson:
    """A lesson is then found by the error that the agent met, though no sentence has it."""
    lesson = placed.lesson
    errors = tuple(dict.fromkeys([*lesson.errors, *failure.run.faults]))
    cited = tuple(dict.fromkeys([*lesson.cited, failure.where.cited]))
    found = replace(lesson, errors=errors, cited=cited)
    return replace(placed, lesson=found, last=max(placed.last, failure.where.index))


def _is_proved(recovery: Recovery) -> bool:
    """If the run changed along with the files, either may have done it."""
    return not recovery.written or recovery.proof.run.does_the_work_of(recovery.failure.run)


def _is_own_slip(reading: Reading, recovery: Recovery) -> bool:
    """Nobody else will meet a mistake in what the agent had only just written."""
    steps, fault = reading.exchange.steps, recovery.failure.run.faults[0]
    earlier = itertools.takewhile(
        lambda s: not (isinstance(s, Ran) and fault in s.run.errors), steps
    )
    fresh = {path for step in earlier if isinstance(step, FileEdit) for path in step.paths}
    errors = " ".join(recovery.failure.run.faults)
    is_named = any(file_name(path) in errors for path in fresh)
    return bool(recovery.edits) and (is_named or not fresh.isdisjoint(recovery.written))


def _told(reading: Reading, recovery: Recovery) -> list[Spoken]:
    """The likeliest cause and fix that were told on the way, or later if no other edit was made."""
    exchange = reading.exchange
    end = len(exchange.steps) if exchange.edits == recovery.edits else recovery.last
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
        return [_respelling(proof.script, failure.script)]
    ran = [step.run for step in recovery.between if isinstance(step, Ran)]
    deeds = [run for run in ran if run.passed and not _is_check(run.command)]
    return [f"Ran {_code(run.command)}." for run in deeds if proof.script == failure.script]


def _is_check(command: str) -> bool:
    """It changes nothing, so it is no fix."""
    return bool((usage := usage_of(command.split())) and usage.purpose in ("test", "lint"))


def _respelling(script: str, failed: str) -> str:
    if len(script) <= _WHOLE_COMMAND_CHARS:
        return f"Ran it as {_code(script)}."
    ours, theirs = working_words(script), working_words(failed)
    ways = {
        "with": [word for word in script.split() if word in ours - theirs],
        "without": [word for word in failed.split() if word in theirs - ours],
    }
    told = (
        f"{way} {_code(' '.join(dict.fromkeys(words)))}" for way, words in ways.items() if words
    )
    return f"Ran it {' and '.join(told)}."


def _change(edit: FileEdit) -> str:
    """Empty unless it is short enough to show."""
    lines = edit.call.split("\n")
    if not edit.paths:
        return f"Ran {_code(edit.call)}." if edit.call and not lines[1:] else ""
    old, new = (
        [line[1:].strip() for line in lines if line[:1] == sign and line.strip(f"{sign} \t")]
        for sign in "-+"
    )
    if old == new or max(len(" ".join(side)) for side in (old, new)) > _CODE_CHARS:
        return ""
    before, after = _code(" ".join(old)), _code(" ".join(new))
    what = f"changed {before} to {after}" if old else f"added {after}"
    return f"In {_names(edit.paths)}, {what if new else f'removed {before}'}."


def _names(paths: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(map(file_name, paths)))


def _code(text: str) -> str:
    return code_span(cut(flat(text), _CODE_CHARS))
