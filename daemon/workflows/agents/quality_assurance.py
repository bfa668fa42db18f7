"""Checks each finding's evidence, specificity and novelty. Routing follows from its faults."""

import re
from collections import Counter
from collections.abc import Iterator

import pydantic

from loregraph.daemon.workflows.evidence import EvidenceCheck
from loregraph.daemon.workflows.task import AgentParameters, Task
from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK
from loregraph.events.types.findings import Fault, FaultKind, Finding, Output
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.lens import shared_now
from loregraph.projections.view import View

_FINDINGS_A_LOCK = 200
_FEWEST_WORDS = 4
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|\d+|[^\W\x00-\x7f]")
_EMPTY_WORDS = frozenset(
    """add added all also and any approach architecture are be been best better bug bugs but change
    changed changes clean cleanup code codebase common component decision design dev development
    error errors feature file files fix fixed fixes follow follows for from function functionality
    general generic good has have implement implementation important improve improved improvement
    improvements improves in into is issue issues it its made maintainability make many minor misc
    more new not now of on other overall pattern patterns practice practices problem project quality
    readability refactor refactored refactoring several software solution some stuff system that the
    thing things this to tweak tweaks up update updated updates use used uses various very was we
    well were wip with work working works""".split()  # noqa: SIM905
)


class Parameters(AgentParameters):
    min_words: int = pydantic.Field(_FEWEST_WORDS, ge=1, le=50)
    """How many telling words a finding's observations must have."""


def run(task: Task[Parameters]) -> Output:
    with task.world.reading() as view:
        check = EvidenceCheck(view, task.scope)
    faults: list[Fault] = []
    for start in range(0, len(task.findings), _FINDINGS_A_LOCK):
        with task.world.reading() as view:
            for finding in task.findings[start : start + _FINDINGS_A_LOCK]:
                faults += _faults(view, check, finding, task.parameters.min_words)
    failed = {f.finding for f in faults if not f.in_reading}
    passed = len(task.findings) - len(failed)
    kinds = Counter[str](fault.kind for fault in faults)
    return Output(
        confidence=task.confidence * passed / max(passed + len(failed) - kinds["novelty"], 1),
        summary=f"{passed} of {len(task.findings)} findings passed.",
        faults=tuple(faults),
        counts={"candidates": len(task.findings), "passed": passed, **kinds},
    )


def telling_words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text)} - _EMPTY_WORDS


def _faults(view: View, check: EvidenceCheck, finding: Finding, min_words: int) -> Iterator[Fault]:
    def fault(kind: FaultKind, why: str, *, in_reading: bool = False) -> Fault:
        message = f"“{finding.name}”: {why}"
        return Fault(finding=finding.id, kind=kind, message=message, in_reading=in_reading)

    missing = (check.fault(item, private=finding.private) for item in finding.evidence)
    said = telling_words(" ".join(finding.observations))
    lens = view.state.knowledge.lens() if finding.private else view.state.knowledge.lens(shared_now)
    entity = lens.entity(key_of(finding.name))
    written = " ".join(
        registers.observation_text(found.write.value)
        for found in entity.each(registers.OBSERVATION)
        if found.edit.rank >= AUTHORED_RANK
    )
    if why := next(filter(None, missing), None if finding.evidence else "It cites nothing."):
        yield fault("evidence", why)
    elif not telling_words(finding.name):
        yield fault("specificity", "Its name could be that of anything. Name what it is about.")
    elif len(said) < min_words:
        yield fault("specificity", "It says too little. Say what was done, to what, and why.")
    elif written and said <= telling_words(written):
        yield fault("novelty", "Somebody has already written all of this down.")
    elif reading := finding.reading:
        vague = [text for text in reading.observations if len(telling_words(text)) < min_words]
        if reading.unfounded and not reading.observations:
            why = f"“{reading.unfounded[0][:200]}” cites evidence that does not exist."
            yield fault("evidence", why, in_reading=True)
        elif vague:
            why = f"“{vague[0][:200]}” could be said of any project. Name the code and the reason."
            yield fault("specificity", why, in_reading=True)
