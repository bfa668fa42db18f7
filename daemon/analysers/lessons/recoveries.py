"""The runs that failed for the agent, and what it did until they passed."""

from collections.abc import Iterator, Sequence

import msgspec

from loregraph.daemon.analysers.lessons.steps import FileEdit, Ran, Step
from loregraph.projections.text.error_signatures import signatures_of

# After more, nothing tells which of them was the fix.
_MOST_STEPS, _MOST_FILES = 24, 4
# A command is put right at once, or the next one is about something else.
_MOST_STEPS_TO_RESPELL = 3


class Recovery(msgspec.Struct, frozen=True):
    failure: Ran
    """The last with this error."""
    proof: Ran
    """The run that passed in the end."""
    first: int
    last: int
    """The numbers of the failure, and of the first run without its error."""
    between: Sequence[Step]

    @property
    def edits(self) -> list[FileEdit]:
        return [step for step in self.between if isinstance(step, FileEdit)]

    @property
    def written(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for edit in self.edits for path in edit.paths))


def recoveries_in(steps: Sequence[Step]) -> Iterator[Recovery]:
    runs = [(number, step) for number, step in enumerate(steps) if isinstance(step, Ran)]
    for place, (first, failure) in enumerate(runs):
        if not failure.run.faults:
            continue
        again = [
            (number, ran)
            for number, ran in runs[place + 1 : place + _MOST_STEPS]
            if ran.run.repeats(failure.run)
            or (number - first <= _MOST_STEPS_TO_RESPELL and ran.run.respells(failure.run))
        ]
        proof = next((ran for _, ran in again if ran.run.went_well), None)
        if proof is None or _has_error_of(again[0][1], failure):
            continue
        found = Recovery(failure, proof, first, again[0][0], steps[first + 1 : again[0][0]])
        if len(found.between) <= _MOST_STEPS and len(found.written) <= _MOST_FILES:
            yield found


def _has_error_of(ran: Ran, failure: Ran) -> bool:
    return signatures_of(failure.run.faults)[0] in signatures_of(ran.run.errors)
