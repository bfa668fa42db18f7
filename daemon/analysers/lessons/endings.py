"""Whether a chat broke off with a problem in hand."""

from collections.abc import Iterable

from loregraph.daemon.analysers.lessons.steps import FileEdit, Interrupted, Ran, Said, steps_of
from loregraph.events.types.lessons import Cited
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.text.requests import request_in
from loregraph.projections.text.shortening import shorten

_FEWEST_REQUEST_CHARS = 25
_SHOWN_CHARS = 160


def problem_at_end(turns: Iterable[tuple[str, TurnSeen]]) -> tuple[str, Cited] | None:
    """In a sentence, with where it shows. `turns` are the chat's last."""
    steps = [step for step in steps_of(turns, 0) if not isinstance(step, Interrupted)]
    if steps and isinstance(last := steps[-1], Said) and last.by_person:
        asked = request_in(last.text, _SHOWN_CHARS)
        if len(asked) >= _FEWEST_REQUEST_CHARS and not asked.startswith("/"):
            return f"Its last message has no answer: {asked}", last.where.cited
    for step in reversed(steps):
        if isinstance(step, FileEdit):
            break
        if isinstance(step, Ran) and (run := step.run).purpose in ("test", "build"):
            if run.passed is not False:
                break
            error = "".join(f": {shorten(line, _SHOWN_CHARS)}" for line in run.errors[:1])
            return f"It ended with its {run.purpose} failing{error}", step.where.cited
    return None
