"""Whether a finding has evidence, is specific and new, and whether an earlier one still holds."""

from collections.abc import Container, Iterator

import msgspec

from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK, EntityEdited
from loregraph.events.types.findings import Fault, FaultKind, Finding
from loregraph.events.types.values import Evidence
from loregraph.projections.knowledge.merged_entities import all_now, shared_now
from loregraph.projections.queries.knowledge.anchors import anchor_of, follow, is_same
from loregraph.projections.text.words import telling_words, word_list
from loregraph.projections.view import View

FEWEST_WORDS = 4
_EMPTY_WORDS = word_list(
    """add added all also and any approach architecture are be been best better bug bugs but change
    changed changes clean cleanup code codebase common component decision design dev development
    error errors feature file files fix fixed fixes follow follows for from function functionality
    general generic good has have implement implementation important improve improved improvement
    improvements improves in into is issue issues it its made maintainability make many minor misc
    more new not now of on other overall pattern patterns practice practices problem project quality
    readability refactor refactored refactoring several software solution some stuff system that the
    thing things this to tweak tweaks up update updated updates use used uses various very was we
    well were wip with work working works"""
)


class EvidenceCheck:
    """Whether cited evidence exists, and whether teammates can see it. Use it while reading."""

    def __init__(self, view: View, history: Container[str]) -> None:
        self._view, self._history = view, history
        sessions = view.state.sessions
        self._chat_lines: dict[str, int] = {}
        for chat in sessions.transcripts.values():
            last = sessions.place_of(chat, len(chat.turns) - 1).last_line if chat.turns else 0
            self._chat_lines[chat.path] = max(last, self._chat_lines.get(chat.path, 0))

    def is_chat(self, item: Evidence) -> bool:
        return item.path in self._chat_lines

    def fault(self, item: Evidence, *, private: bool) -> str | None:
        if item.commit is not None:
            if item.commit not in self._history:
                return f"The commit {item.commit[:12]} is not in this branch's history."
            return None
        if item.path is None:
            return "It names no commit or file."
        is_tracked = item.path in self._view.checked_out.files
        if (length := self._chat_lines.get(item.path)) is None and not is_tracked:
            return f"There is no file {item.path}."
        if not (is_tracked or private):
            return f"{item.path} is not committed, so it cannot be shared."
        first, last = item.lines or (1, 1)
        if not 1 <= first <= last or (length is not None and last > length):
            return f"{item.path} has no lines {first} to {last}."
        return None


def specific_words(text: str) -> set[str]:
    return telling_words(text, _EMPTY_WORDS)


def faults_of(
    view: View, check: EvidenceCheck, finding: Finding, min_words: int
) -> Iterator[Fault]:
    def fault(kind: FaultKind, why: str, *, in_reading: bool = False) -> Fault:
        message = f"“{finding.name}”: {why}"
        return Fault(finding=finding.id, kind=kind, message=message, in_reading=in_reading)

    missing = (check.fault(item, private=finding.private) for item in finding.evidence)
    said = specific_words(" ".join(finding.observations))
    known = view.state.knowledge.merged(all_now if finding.private else shared_now)
    entity = known.entity(registers.key_of(finding.name))
    authored = (one for one in entity.each(registers.OBSERVATION) if one.edit.rank >= AUTHORED_RANK)
    written = " ".join(one.text for one in authored)
    if why := next(filter(None, missing), None if finding.evidence else "It cites nothing."):
        yield fault("evidence", why)
    elif not specific_words(finding.name):
        yield fault("specificity", "Its name could be that of anything. Name what it is about.")
    elif len(said) < min_words:
        yield fault("specificity", "It says too little. Say what was done, to what, and why.")
    elif written and said <= specific_words(written):
        yield fault("novelty", "Somebody has already written all of this down.")
    elif (reading := finding.reading) and reading.unfounded and not reading.claims:
        yield fault("evidence", " ".join(reading.unfounded[:3]), in_reading=True)


def present_places(view: View, edit: EntityEdited) -> tuple[str, ...] | None:
    """None if its code is as it was."""
    then = next((item.value for item in edit.writes if item.field == registers.ANCHOR), None) or {}
    if all((now := anchor_of(view, place)) and is_same(then[place], now) for place in then):
        return None
    followed = (follow(view, place, anchor) for place, anchor in then.items())
    return tuple(place for place in followed if anchor_of(view, place))


def why_retired(
    check: EvidenceCheck, edit: EntityEdited, places: tuple[str, ...] | None
) -> str | None:
    if places == ():
        return "All that it was about is gone."
    cited = [
        msgspec.convert(item.value, Evidence)
        for item in edit.writes
        if item.field == registers.EVIDENCE and item.value
    ]
    # Lines of code move, and their finding is made anew by its agent.
    grounds = [item for item in cited if item.commit or check.is_chat(item)]
    return next(filter(None, (check.fault(item, private=edit.private) for item in grounds)), None)
