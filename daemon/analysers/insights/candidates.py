"""The findings, lessons and commits that a model may read, and what its readings make of them."""

import functools
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from loregraph.daemon.analysers.commits.changed_files import changed_files
from loregraph.daemon.analysers.findings.quality import EvidenceCheck, specific_words
from loregraph.daemon.analysers.findings.remarks import Reverts
from loregraph.daemon.analysers.history.commit_findings import ID_PREFIX
from loregraph.daemon.analysers.insights import text
from loregraph.events.support.limits import NAME_CHARS
from loregraph.events.support.wording import flat
from loregraph.events.types import registers
from loregraph.events.types.authored import AUTHORED_RANK, EntityEdited
from loregraph.events.types.findings import Finding, LlmReading
from loregraph.events.types.registers import hash_value, key_of, write
from loregraph.events.types.values import Evidence
from loregraph.projections.git.history import Commit
from loregraph.projections.learned.subjects import is_fix
from loregraph.projections.queries.knowledge import derivation
from loregraph.projections.queries.knowledge.adoption import adopter
from loregraph.projections.queries.knowledge.derivation import LLM_ANALYST, Held
from loregraph.projections.queries.lessons.all_lessons import without_copies
from loregraph.projections.queries.lessons.drawn import drawn
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.superseded import Successors
from loregraph.projections.support.periods import counted_at
from loregraph.projections.view import View

_MOST_PLACES = 4
_WORDS_A_POINT = 15
_MOST_POINTS_FOR_WORDS = 4


class Candidates:
    """Use it while reading, with a view that has the committed code."""

    def __init__(self, view: View, history: frozenset[str]) -> None:
        self._view, self.history = view, history
        self._successors = Successors(view)
        self.readings = derivation.readings_in(view)

    @functools.cached_property
    def lessons(self) -> dict[str, Lesson]:
        """Those of this branch that hold, each by the id that a finding of it has."""
        check, found = EvidenceCheck(self._view, self.history), dict[str, Lesson]()
        for lesson in without_copies(self._view, drawn(self._view, "lesson")):
            first = lesson.evidence[0] if lesson.evidence else None
            if first and lesson.outcome != "failed" and not check.fault(first, private=True):
                chat, own = derivation.chat_prefix(lesson.session or ""), lesson.id.split(":")[1]
                found[ID_PREFIX + first.commit if first.commit else chat + own] = lesson
        return found

    def input_hash(self, finding_id: str) -> str:
        """A commit never changes. A chat goes on, and may come to another fix."""
        lessons = self._view.state.lessons
        holdings = lessons.holdings.get(finding_id.rpartition(":")[2], ())
        standing = (one.revision for one in holdings if counted_at(one.periods, None))
        fix = max((lessons.revisions[one].event.fix for one in standing), default="")
        return hash_value([finding_id, fix])

    def all(self, messages: Mapping[str, str]) -> dict[str, Finding]:
        """By hash, the most promising first. `messages` are those of more commits to offer.

        What a person wrote or forgot is left alone.
        """
        known, check = self._view.knowledge, EvidenceCheck(self._view, self.history)
        held = self._held({})
        found = [
            finding
            for finding in (derivation.finding_of(name, edits) for name, edits in held.items())
            if not finding.is_repeat and known.entity(key_of(finding.name)).is_derived
            if not any(check.fault(item, private=True) for item in finding.evidence[:1])
        ]
        for name in {*self.lessons, *(ID_PREFIX + sha for sha in messages)} - held.keys():
            found += filter(None, [self._draft(name, messages.get(name.removeprefix(ID_PREFIX)))])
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
        claims = (claim for reading, _ in self.readings.values() for claim in reading.claims)
        quoted = {ID_PREFIX + claim.evidence.commit for claim in claims if claim.evidence.commit}
        hashes = {name: self.input_hash(name) for name in sorted({*held, *self.lessons, *quoted})}
        read = {name: self.readings[one] for name, one in hashes.items() if one in self.readings}
        # The shared ones are settled first, so that nothing private can change one.
        for side in (False, True):
            renamed: dict[str, str | None] = {}
            taken = {e.key for edits in held.values() for e in edits if side or not e.private}
            for name, (reading, private) in read.items():
                if name not in held:
                    draft = self._draft(name) if reading.claims else None
                    if (
                        draft
                        and side == (private or draft.private)
                        and not self.is_overturned(name)
                    ):
                        held[name] = self._promoted(replace(draft, private=side), reading, taken)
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

    def _promoted(self, draft: Finding, reading: LlmReading, taken: set[str]) -> list[EntityEdited]:
        """An entity in the reading's words alone, as a lesson's own may be private."""
        title = flat(reading.name or reading.claims[0].text)[:NAME_CHARS]
        if not title or key_of(title) in taken:
            title = f"{title} ({reading.input_hash[:6]})".lstrip()
        taken.add(key_of(title))
        cited = tuple(dict.fromkeys(claim.evidence for claim in reading.claims))
        finding = replace(draft, name=title, observations=(), evidence=cited)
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

    def _draft(self, name: str, message: str | None = None) -> Finding | None:
        """What a lesson or a commit would be as a finding. None once its code is gone."""
        view, sha = self._view, name.removeprefix(ID_PREFIX)
        if lesson := self.lessons.get(name):
            draft = None if adopter(view, lesson.id) else _of_lesson(name, lesson)
        elif sha in self.history and sha not in self._settled:
            draft = _of_commit(sha, view.state.history.commits[sha], message or "")
        else:
            return None
        if draft is None or not draft.about:
            return draft
        left = dict.fromkeys(filter(view.has_file, map(view.file_history.latest_name, draft.about)))
        return replace(draft, about=tuple(left)[:_MOST_PLACES]) if left else None

    @functools.cached_property
    def _settled(self) -> set[str]:
        """The commits that were reverted, or whose lesson somebody dismissed."""
        state = self._view.state
        dismissed = (state.lessons.holdings.get(name, ()) for name in state.lessons.retired)
        shas = {holding.sha for holdings in dismissed for holding in holdings}
        return shas | Reverts(state.history, self.history).undone.keys()


def _of_lesson(name: str, lesson: Lesson) -> Finding:
    is_checked = lesson.outcome == "fixed"
    return Finding(
        id=name,
        name=lesson.title,
        type="Solution",
        observations=(lesson.problem, lesson.fix, *lesson.failed_attempts),
        evidence=lesson.evidence,
        confidence=0.6 + 0.2 * is_checked,
        time_ms=lesson.time_ms or 0,
        about=lesson.files,
        significance=4 + is_checked + bool(lesson.failed_attempts) - lesson.stale,
        private=lesson.private,
    )


def _of_commit(sha: str, commit: Commit, message: str) -> Finding:
    return Finding(
        id=ID_PREFIX + sha,
        name=commit.subject,
        type="Solution" if is_fix(commit.subject) else "Decision",
        observations=(message,),
        evidence=(Evidence(commit=sha),),
        confidence=0.6,
        time_ms=commit.time_ms,
        about=tuple(changed_files(commit.changes).central(commit.subject)),
        significance=4,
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
