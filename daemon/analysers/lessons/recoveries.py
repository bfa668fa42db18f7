"""The runs that failed for the agent, and what it did until they passed."""

from collections.abc import Iterator, Sequence

import msgspec

from loregraph.daemon.analysers.lessons.steps import FileEdit, Ran, Step

# After more, nothing tells which of them was the fix.
_MOST_STEPS, _MOST_FILES = 24, 4
# A command is put right at once, or the next one is about something else.
_MOST_STEPS_TO_RESPELL = 3


class Recovery(msgspec.Struct, frozen=True):
    failure: Ran
    proof: Ran
    first: int
    last: int
    """The numbers of those two steps."""
    between: Sequence[Step]

    @property
    def edits(self) -> list[FileEdit]:
        return [step for step in self.between if isinstance(step, FileEdit)]

    @property
    def written(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for edit in self.edits for path in edit.paths))


def recoveries_in(steps: Sequence[Step]) -> Iterator[Recovery]:
    """Only where the next try passed: after several, nothing tells what mended which error."""
    runs = [(number, step) for number, step in enumerate(steps) if isinstance(step, Ran)]
    for place, (first, failure) in enumerate(runs):
        if not failure.run.faults:
            continue
        again = (
            (number, ran)
            for number, ran in runs[place + 1 : place + _MOST_STEPS]
            if ran.run.repeats(failure.run)
            or (number - first <= _MOST_STEPS_TO_RESPELL and ran.run.respells(failure.run))
        )
        last, proof = next(again, (first, failure))
        found = Recovery(failure, proof, first, last, steps[first + 1 : last])
        if (
            proof.run.went_well
            and last - first <= _MOST_STEPS
            and len(found.written) <= _MOST_FILES
        ):
            yield found


def failure_mended_by(steps: Sequence[Step]) -> Ran | None:
    """The last run that failed before any edit, if the same passed after the last one."""
    if not (edits := [number for number, step in enumerate(steps) if isinstance(step, FileEdit)]):
        return None
    before, after = (
        [step for step in part if isinstance(step, Ran)]
        for part in (steps[: edits[0]], steps[edits[-1] :])
    )
    passed = [ran.run for ran in after if ran.run.went_well]
    failures = (ran for ran in reversed(before) if ran.run.faults)
    return next((ran for ran in failures if any(map(ran.run.does_the_work_of, passed))), None)
