"""Failures that recur, how significant each finding is, and what an LLM makes of them."""

from collections.abc import Iterable, Sequence

import pydantic
from msgspec.structs import replace

from loregraph.daemon.analysers.findings.quality import EvidenceCheck
from loregraph.daemon.analysers.semantics import readings, recurrence
from loregraph.daemon.analysers.semantics.significance import significance_of
from loregraph.daemon.analysers.structure.outline import outline_of
from loregraph.daemon.services.llm.session import Llm
from loregraph.daemon.workflows.task import Agent, Task, World, mean
from loregraph.events.support import limits
from loregraph.events.support.files import decode_text
from loregraph.events.support.wording import counted, first_few
from loregraph.events.types.findings import Amendment, Finding, LlmReading, Output
from loregraph.events.types.observed import CommitSeen, TurnSeen
from loregraph.events.types.values import Evidence
from loregraph.projections.queries.lessons.patterns import patterns
from loregraph.projections.text.shortening import shorten

_OF_EARLIER_RELEASES = ("semantic_analysis:convention:", "semantic_analysis:coupling:")
_KINDS_OF_RECURRENCE = 4
_QUOTED_CHARS = 700
_QUOTED_LINES = 60
_MOST_TURNS = 4


class SemanticAnalysis(Agent):
    max_patterns: int = pydantic.Field(6, ge=0, le=100)
    """How many failures that recur."""
    max_readings: int = pydantic.Field(100, ge=0, le=10_000)
    """How many findings an LLM is shown in one run."""
    batch_size: int = pydantic.Field(5, ge=1, le=20)

    brings_findings = True
    prompts_llm = True

    def run(self, task: Task) -> Output:
        outline = outline_of(task.world.base.code)
        found = [f for f in _patterns(task, self.max_patterns) if f.id not in task.faulty]
        rated = [
            replace(finding, significance=significance_of(finding, outline))
            for finding in (*task.findings, *found)
        ]
        read, proposed = self._read(task, task.llm, rated) if task.llm else ({}, [])
        found += [finding for finding in proposed if finding.id not in task.faulty]
        unfounded = sum(len(reading.unfounded) for reading in read.values())
        summary = (
            f"Found {counted(len(found), 'pattern')} and rated {counted(len(rated), 'finding')}."
        )
        if read:
            summary += (
                f" An LLM read {len(read)}, and made {counted(unfounded, 'unfounded claim')}."
            )
        return Output(
            confidence=mean(one.confidence for one in rated),
            summary=summary,
            findings=tuple(found),
            amendments=tuple(
                Amendment(id=one.id, significance=one.significance, reading=read.get(one.id))
                for one in rated
            ),
            covers=(recurrence.FAILURE, *_OF_EARLIER_RELEASES),
            counts={"patterns": len(found), "read": len(read), "unfounded": unfounded},
        )

    def _read(
        self, task: Task, llm: Llm, findings: Sequence[Finding]
    ) -> tuple[dict[str, LlmReading], list[Finding]]:
        allowed = [finding for finding in findings if llm.allows_private or not finding.private]
        with task.world.reading() as view:
            unread = [finding for finding in allowed if not readings.is_read(view, finding)]
        unread.sort(key=lambda finding: (-finding.significance, finding.id))
        read: dict[str, LlmReading] = {}
        proposed: dict[str, Finding] = {}
        for some in readings.batches(unread[: self.max_readings], self.batch_size):
            private = some[0].private
            if not (quotes := _quotes(task.world, readings.to_quote(some), private=private)):
                continue
            batch = readings.ReviewBatch(some, quotes)
            shown = batch.shown(task.faults)
            if review := llm.ask(readings.REVIEW, shown, readings.Review, private=private):
                own, across = batch.founded(review)
                read |= own
                proposed |= {finding.id: finding for finding in across}
        return read, list(proposed.values())


def _patterns(task: Task, most: int) -> list[Finding]:
    with task.world.reading() as view:
        hits = patterns(view, most * _KINDS_OF_RECURRENCE).results
        check = EvidenceCheck(view, task.scope.history)
        return list(recurrence.recurring_failures(hits, check))[:most]


def _quotes(world: World, evidence: Iterable[Evidence], *, private: bool) -> dict[Evidence, str]:
    """The texts that it points at, as committed. Only a private finding quotes another chat."""
    positions: dict[Evidence, list[int]] = {}
    blobs: dict[Evidence, str] = {}
    with world.reading() as view:
        sessions, files = view.state.sessions, view.checked_out.files
        chats = {chat.path: chat for chat in sessions.transcripts.values()} if private else {}
        for item in evidence:
            if item.commit and (commit := view.commit(item.commit)):
                positions[item] = [commit.position]
            elif item.path and (chat := chats.get(item.path)):
                first, last = item.lines or (1, _QUOTED_LINES)
                places = (sessions.place_of(chat, index) for index in range(len(chat.turns)))
                positions[item] = [
                    sessions.turns[chat.turns[place.index]].position
                    for place in places
                    if place.first_line <= last and first <= place.last_line
                ][:_MOST_TURNS]
            elif item.path and item.path in files:
                blobs[item] = files[item.path]
    ledger = world.ledger
    events = ledger.log.events_at({position for each in positions.values() for position in each})
    texts = {
        item: "\n".join(_said(events[position]) for position in each)
        for item, each in positions.items()
    }
    for blob, content in world.contents(sorted({*blobs.values()}), limits.IMPORT_BYTES).items():
        # Masked whole, as a cut through a secret would leave a part that is not recognised.
        lines = ledger.as_stored(decode_text(content)).split("\n")
        for item in (item for item in blobs if blobs[item] == blob):
            first, last = item.lines or (1, _QUOTED_LINES)
            # A lone line says little without those after it.
            texts[item] = "\n".join(lines[first - 1 : max(last, first + 3)][:_QUOTED_LINES])
    return {item: shorten(text, _QUOTED_CHARS) for item, text in texts.items() if text.strip()}


def _said(event: object) -> str:
    if isinstance(event, CommitSeen):
        paths = first_few([change.path for change in event.changes], 4)
        return f"{shorten(event.message, _QUOTED_CHARS - 150)} (Changed: {paths or 'nothing'})"
    if isinstance(event, TurnSeen):
        said = " ".join(block.text for block in event.blocks if block.kind == "prose")
        return f"{event.role}: {shorten(said, _QUOTED_CHARS // 2)}"
    return ""
