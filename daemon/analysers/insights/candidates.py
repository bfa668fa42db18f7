"""The findings and drawn lessons that a model may read, and what its readings make of them."""

import functools
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from loregraph.daemon.analysers.findings.quality import EvidenceCheck, specific_words
from loregraph.daemon.analysers.insights import text
from loregraph.events.support.limits import NAME_CHARS
from loregraph.events.support.wording import flat
from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK, EntityEdited
from loregraph.events.types.findings import Finding, LlmReading
from loregraph.events.types.registers import hash_value, key_of, write
from loregraph.projections.queries.knowledge import derivation
from loregraph.projections.queries.knowledge.adoption import adopter
from loregraph.projections.queries.knowledge.derivation import LLM_ANALYST, Held
from loregraph.projections.queries.lessons.all_lessons import without_copies
from loregraph.projections.queries.lessons.drawn import drawn
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.superseded import Successors
from loregraph.projections.view import View

_MOST_PLACES = 4
_WORDS_A_POINT = 15
_MOST_POINTS_FOR_WORDS = 4


class Candidates:
    """Use it while reading, with a view that has the committed code."""

    def __init__(self, view: View, history: frozenset[str]) -> None:
        self._view, self._history = view, history
        self._successors = Successors(view)
        self.readings = derivation.readings_in(view)

    @functools.cached_property
    def lessons(self) -> dict[str, Lesson]:
        """Those of this branch that hold, each by the id that a finding of it has."""
        check, found = EvidenceCheck(self._view, self._history), dict[str, Lesson]()
        for lesson in without_copies(self._view, drawn(self._view, "lesson")):
            first = lesson.evidence[0] if lesson.evidence else None
            if first and lesson.outcome != "failed" and not check.fault(first, private=True):
                in_chat = (
                    derivation.chat_prefix(lesson.session or "") + lesson.id.split(":")[1][:16]
                )
                found[f"git_history:{first.commit}" if first.commit else in_chat] = lesson
        return found

    def input_hash(self, finding_id: str) -> str:
        """A commit never changes. A chat goes on, and may come to another fix."""
        lesson = (
            self.lessons.get(finding_id) if finding_id.startswith(derivation.FROM_CHAT) else None
        )
        return hash_value([finding_id, lesson.fix if lesson else ""])

    def all(self) -> dict[str, Finding]:
        """By hash, the most promising first. What a person wrote or forgot is left alone."""
        known, check = self._view.knowledge, EvidenceCheck(self._view, self._history)
        held = self._held({})
        lessons = (
            self._as_finding(n, lesson) for n, lesson in self.lessons.items() if n not in held
        )
        found = [
            finding
            for finding in (derivation.finding_of(name, edits) for name, edits in held.items())
            if not finding.is_repeat and known.entity(key_of(finding.name)).is_derived
            if not any(check.fault(item, private=True) for item in finding.evidence[:1])
        ]
        found += (finding for finding in lessons if self._stands_alone(finding.id))
        found.sort(key=lambda finding: (-_promise(finding), -finding.time_ms, finding.id))
        return {self.input_hash(finding.id): finding for finding in found}

    def is_overturned(self, finding_id: str) -> bool:
        """By a later lesson. Nothing private overturns what is shared."""
        lesson = self.lessons.get(finding_id)
        if lesson is None or (later := self._successors.of(lesson.id)) is None:
            return False
        return later.id.startswith("lesson:") and later.private <= lesson.private

    def applied(self, changed: Held) -> Held:
        """`changed`, and the findings that the readings name, explain, retire or make of lessons.

        What a reading adds is worked out anew each time, so it comes and goes with its ground.
        """
        held = self._held(changed)
        if self.readings:
            self._apply(held)
        knowledge = self._view.state.knowledge
        return changed | {
            name: edits
            for name in {*held, *knowledge.found}
            if not name.startswith(derivation.RETIRED)
            if (edits := held.get(name, [])) != derivation.held_edits(knowledge, name)
            or name in changed
        }

    def _stands_alone(self, name: str) -> bool:
        """Whether a lesson may become an entity: nobody has made it one, and its code is left."""
        view, lesson = self._view, self.lessons[name]
        is_left = (view.has_file(view.file_history.latest_name(path)) for path in lesson.files)
        return not adopter(view, lesson.id) and (not lesson.files or any(is_left))

    def _held(self, changed: Held) -> Held:
        """Each finding's own edit, without what a reading added."""
        knowledge = self._view.state.knowledge
        whole = {name: derivation.held_edits(knowledge, name) for name in knowledge.found} | changed
        return {
            name: own
            for name, edits in whole.items()
            if not name.startswith(derivation.RETIRED)
            if (own := [edit for edit in edits if edit.author != LLM_ANALYST])
        }

    def _apply(self, held: Held) -> None:
        hashes = {name: self.input_hash(name) for name in sorted({*held, *self.lessons})}
        read = {name: self.readings[one] for name, one in hashes.items() if one in self.readings}
        # The shared ones are settled first, so that nothing private can change one.
        for side in (False, True):
            renamed: dict[str, str | None] = {}
            taken = {e.key for edits in held.values() for e in edits if side or not e.private}
            for name, (reading, private) in read.items():
                if name not in held:
                    is_due = reading.claims and side == (private or self.lessons[name].private)
                    if is_due and self._stands_alone(name) and not self.is_overturned(name):
                        held[name] = self._promoted(name, reading, taken, private=side)
                elif held[name] and (edit := held[name][0]).private == side and side >= private:
                    renamed |= self._new_name(name, edit, reading, taken)
            for name, edits in held.items() if renamed else ():
                held[name] = [
                    new
                    for edit in edits
                    for new in (_renamed(edit, renamed) if edit.private >= side else [edit])
                ]
        for name, (reading, private) in read.items():
            if held.get(name):
                held[name] = self._explained(name, held[name][0], reading, private=private)

    def _new_name(
        self, name: str, edit: EntityEdited, reading: LlmReading, taken: set[str]
    ) -> dict[str, str | None]:
        """None for one that is rejected. What a person has written to keeps its name."""
        known = self._view.knowledge if edit.private else self._view.knowledge.shared
        winners = [*known.entity(edit.key).winners.values(), *known.incoming(edit.key)]
        is_repeat = derivation.finding_of(name, [edit]).is_repeat
        if is_repeat or any(one.edit.rank >= AUTHORED_RANK for one in winners):
            return {}
        if not reading.keep:
            return {edit.key: None}
        if not (new := flat(reading.name)[:NAME_CHARS]) or key_of(new) in taken - {edit.key}:
            return {}
        taken.add(key_of(new))
        return {edit.key: new}

    def _promoted(
        self, name: str, reading: LlmReading, taken: set[str], *, private: bool
    ) -> list[EntityEdited]:
        """A lesson becomes an entity in the reading's words alone, as its own may be private."""
        lesson = self._as_finding(name, self.lessons[name])
        title = flat(reading.name or reading.claims[0].text)[:NAME_CHARS]
        if not title or key_of(title) in taken:
            title = f"{title} ({reading.input_hash[:6]})".lstrip()
        taken.add(key_of(title))
        cited = tuple(dict.fromkeys(claim.evidence for claim in reading.claims))
        finding = replace(lesson, name=title, observations=(), evidence=cited, private=private)
        return [replace(derivation.finding_edit(self._view, finding), author=LLM_ANALYST)]

    def _explained(
        self, name: str, edit: EntityEdited, reading: LlmReading, *, private: bool
    ) -> list[EntityEdited]:
        """A second edit has the claims and the document, and may be the only private one."""
        finding = derivation.finding_of(name, [edit])
        writes = registers.in_order(text.claim_writes(self._view, finding, reading))
        if edit.private or not private:
            # The model has seen more than the offline document's few sentences.
            own = {w.slot: w for w in edit.writes if w.slot != (registers.EXTRA, registers.INSIGHT)}
            if reading.significance and not finding.is_repeat:
                own[registers.SIGNIFICANCE, ""] = write(
                    registers.SIGNIFICANCE, reading.significance
                )
            edit = replace(edit, writes=registers.in_order(own.values()))
        private = private or edit.private
        added = replace(edit, ms=edit.ms + 1, author=LLM_ANALYST, writes=writes, private=private)
        return [edit, added] if writes else [edit]

    def _as_finding(self, name: str, lesson: Lesson) -> Finding:
        view = self._view
        files = filter(view.has_file, map(view.file_history.latest_name, lesson.files))
        is_checked = lesson.outcome == "fixed"
        return Finding(
            id=name,
            name=lesson.title,
            type="Solution",
            observations=(lesson.problem, lesson.fix, *lesson.failed_attempts),
            evidence=lesson.evidence,
            confidence=0.6 + 0.2 * is_checked,
            time_ms=lesson.time_ms or 0,
            about=tuple(dict.fromkeys(files))[:_MOST_PLACES],
            significance=4 + is_checked + bool(lesson.failed_attempts) - lesson.stale,
            private=lesson.private,
        )


def _promise(finding: Finding) -> float:
    """Where more was said, there is more of a why to find. A document is what people will read."""
    words = len(specific_words(" ".join(finding.observations)))
    points = finding.significance + 2 * (registers.INSIGHT in finding.fields)
    return points + min(words / _WORDS_A_POINT, _MOST_POINTS_FOR_WORDS)


def _renamed(edit: EntityEdited, names: Mapping[str, str | None]) -> Iterator[EntityEdited]:
    """Under its new name, and with its relations' far ends under theirs. Nothing if rejected."""
    old = next(item.value for item in edit.writes if item.field == registers.NAME)
    if (name := names.get(edit.key, old)) is None:
        return
    writes = {}
    for item in edit.writes:
        if item.field == registers.NAME:
            item = write(registers.NAME, name)
        elif item.field == registers.RELATION:
            if (target := names.get(key_of(item.value["to"]), item.value["to"])) is None:
                continue
            item = write(item.field, item.value | {"from": name, "to": target}, order=item.order)
        writes[item.slot] = item
    yield replace(edit, key=key_of(name), writes=registers.in_order(writes.values()))
