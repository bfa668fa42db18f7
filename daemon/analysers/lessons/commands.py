"""Draws the commands with which a chat set up, built, tested, linted, ran or released."""

import posixpath
from collections.abc import Iterator, Sequence

from loregraph.daemon.analysers.lessons.lesson import ANALYSER, PlacedLesson, lesson_name
from loregraph.daemon.analysers.lessons.steps import Ran, Step
from loregraph.events.types.lessons import LessonDrawn
from loregraph.projections.text.commands import ANY_PATH, is_plain, usage_of
from loregraph.projections.text.shell import simple_commands

_SCRATCH = ("/tmp/", "/private/", "/var/", "../", "$")


def commands_in(steps: Sequence[Step]) -> list[PlacedLesson]:
    """The last run of each. `written` has the folder that it was run in, if the call names one."""
    found: dict[str, PlacedLesson] = {}
    for step in steps:
        if not isinstance(step, Ran) or (run := step.run).passed is None:
            continue
        used = list(_used_in(run.script))
        # A failure may be of another command, of one file, or of some tests among many.
        is_narrow = run.some_passed or any(ANY_PATH in command for _, command in used)
        if not run.passed and (len(used) > 1 or is_narrow):
            continue
        for folder, command in used:
            name = lesson_name(f"command {command}")
            lesson = LessonDrawn(
                ANALYSER,
                name,
                title=command,
                fix=command,
                outcome="fixed" if run.passed else "failed",
                basis="It ran and passed." if run.passed else "It ran and failed.",
                written=(folder,) if folder else (),
                cited=(step.where.cited,),
                kind="command",
            )
            found[name] = PlacedLesson(lesson, step.where.index, step.where.index)
    return list(found.values())


def _used_in(script: str) -> Iterator[tuple[str, str]]:
    """Each command with its folder, up to where the script leaves the project."""
    folder = ""
    for simple in simple_commands(script):
        words = simple.words()
        if simple.program == "cd":
            folder = posixpath.normpath(posixpath.join(folder, *words[-1:]))
            if f"{folder}/".startswith(_SCRATCH) or "$" in folder:
                return
        elif usage := usage_of(words):
            # Of a machine's own path only the end can be the project's.
            tail = "/".join(folder.split("/")[-3:]).lstrip("/")
            yield folder if is_plain(folder) else f"/{tail}" * bool(folder), usage.text
