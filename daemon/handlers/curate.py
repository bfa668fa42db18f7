"""`curate`: hands the asker's model the best candidates, and keeps what it can quote."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pydantic
from msgspec.structs import replace

from loregraph.daemon.analysers.insights.candidates import Candidates
from loregraph.daemon.analysers.semantics import readings
from loregraph.daemon.core.jobs import LiveRun
from loregraph.daemon.core.ledger import now_ms
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.dispatch import handles
from loregraph.daemon.sources.knowledge.sharing import Sharing
from loregraph.daemon.workflows.excerpts import Excerpts
from loregraph.daemon.workflows.explained_commits import ExplainedCommits
from loregraph.daemon.workflows.insights.documents import Documents
from loregraph.events.requests.workflows import Curate
from loregraph.events.run_replies import Candidate, Curated, Refusal
from loregraph.events.types.findings import Finding, LlmReading
from loregraph.events.types.runs import FindingsKept
from loregraph.projections.queries.knowledge import derivation
from loregraph.projections.queries.lessons.by_name import with_copies
from loregraph.projections.queries.lessons.drawn import retirement
from loregraph.projections.view import View

_MOST_BATCHES = 8
_MOST_IN_A_BATCH = 8
_HEADING_BYTES = 150
_INSTRUCTIONS = (
    'An answer is `{"id": "…", "name": "…", "claims": [{"kind": "problem", "text": "…", "quote": '
    f'"…"}}]}}`, or `{{"id": "…", "reject": "why"}}`. {readings.QUESTION}'
)


class Rounds:
    def __init__(self) -> None:
        self.batches: dict[str, int] = {}
        """By checkout, how many have been handed out since a round began."""


@dataclass
class Curator:
    """Use it in the turn of runs, so that none changes the findings meanwhile."""

    call: Call
    sharing: Sharing
    commits: ExplainedCommits

    def candidates(self) -> tuple[View, Candidates]:
        view = self.call.committed_view()
        with self.call.ledger.reading():
            history = frozenset(view.state.history.ancestors(view.checked_out.head))
            return view, Candidates(view, history)

    def apply(self) -> None:
        """Bring the findings in step with the readings, ours and teammates'."""
        ledger = self.call.ledger
        with ledger.reading():
            if not derivation.has_readings(ledger.state.knowledge):
                return
        view, candidates = self.candidates()
        with self.sharing.source.lock:
            with ledger.reading():
                held = derivation.overruling_exports(view.state.knowledge, candidates.applied({}))
            # The same findings may come and go again, which the position tells apart.
            kept = FindingsKept(f"after-{ledger.position}", {})
            if (events := self.sharing.recorder.holding(held, kept))[:-1] or not all(held.values()):
                ledger.append(events)

    def take(self, answers: list[Any], reply: Curated) -> None:
        """Records what holds of them, and tells in `reply` what did and what did not."""
        call, ledger = self.call, self.call.ledger
        view, known = self.candidates()
        findings = self._offered(known)
        excerpts, new = Excerpts(ledger, call.git, view), dict[str, tuple[LlmReading, bool]]()
        for answer in _parsed(answers, reply):
            before = new.get(answer.id) or known.readings.get(answer.id)
            earlier, was_private = before or (None, False)
            if (finding := findings.get(answer.id)) is None or (earlier and not earlier.keep):
                why = "It was rejected already." if earlier else "No candidate has this id."
                reply.refused += [Refusal(answer.id, why)] * (not (earlier and answer.reject))
                continue
            candidate = excerpts.candidate(answer.id, finding)
            reading = readings.reading_of(answer, candidate, finding)
            reply.refused += (Refusal(answer.id, why) for why in reading.unfounded)
            if reading.claims or not reading.unfounded:
                reading = _corrected(earlier, reading)
                (reply.kept if reading.keep else reply.rejected).append(
                    reading.name or finding.name
                )
                if reading != earlier:
                    new[answer.id] = (reading, candidate.private or was_private)
        with self.sharing.source.lock:
            with ledger.reading():
                now, recorder = call.present(), self.sharing.recorder
                edits = [
                    derivation.reading_edit(now, r, now_ms(), private=p) for r, p in new.values()
                ]
                gone = (findings[name].id for name, (reading, _) in new.items() if not reading.keep)
                lessons = filter(None, map(known.lessons.get, gone))
                ids = [name for lesson in lessons for name in with_copies(now, lesson)]
            if edits := list(map(recorder.without_erased, edits)):
                reply.files = recorder.record(
                    call.project, edits, also=[retirement(ids)] * bool(ids)
                )

    def hand_out(self, most_bytes: int, reply: Curated) -> None:
        """At least one, if there is room for any. A batch is all private or all shared."""
        view, known = self.candidates()
        waiting = {n: one for n, one in self._offered(known).items() if n not in known.readings}
        reply.remaining, batch = len(waiting), reply.candidates
        if not most_bytes:
            return
        for tried, candidate in enumerate(self._worth_asking(view, known, waiting)):
            cost = _HEADING_BYTES + sum(_size(e.source) + _size(e.text) for e in candidate.excerpts)
            if not batch or (cost <= most_bytes and candidate.private == batch[0].private):
                batch.append(candidate)
                most_bytes -= cost
            if len(batch) == _MOST_IN_A_BATCH or tried >= len(batch) + 3:
                break
        reply.remaining *= bool(batch)

    def _offered(self, known: Candidates) -> dict[str, Finding]:
        messages = self.commits.among(known.history)
        with self.call.ledger.reading():
            return known.all(messages)

    def _worth_asking(
        self, view: View, known: Candidates, waiting: dict[str, Finding]
    ) -> Iterator[Candidate]:
        excerpts = Excerpts(self.call.ledger, self.call.git, view)
        for name, finding in waiting.items():
            with self.call.ledger.reading():
                if known.is_overturned(finding.id):
                    continue
            if (candidate := excerpts.candidate(name, finding)).excerpts:
                yield candidate


@handles
def curate(
    request: Curate,
    call: Call,
    curator: Curator,
    rounds: Rounds,
    live: LiveRun,
    documents: Documents,
) -> Curated:
    with live.turn:
        call.settle()
        curator.sharing.settle(call.project)
        handed = 0 if request.answers is None else rounds.batches.get(call.checkout, 0)
        reply = Curated([], 0, handed, _MOST_BATCHES)
        if request.answers is not None:
            curator.take(request.answers, reply)
            curator.apply()
            reply.documents, reply.notes = documents.write(call.project)
        curator.hand_out(request.size if handed < _MOST_BATCHES else 0, reply)
        if reply.candidates:
            reply.batch, reply.instructions = handed + 1, _INSTRUCTIONS
        rounds.batches[call.checkout] = reply.batch
        return reply


def _parsed(answers: list[Any], reply: Curated) -> Iterator[readings.Answer]:
    for number, given in enumerate(answers, 1):
        name = str(given.get("id", "")).strip("` ")[:40] if isinstance(given, dict) else ""
        try:
            answer = readings.Answer.model_validate(given)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "The answer"
            why = f"{place}: {first['msg']}." if first["loc"] else f"{place} must be an object."
            reply.refused.append(Refusal(name or f"answer {number}", why))
        else:
            yield answer.model_copy(update={"id": name})


def _corrected(earlier: LlmReading | None, new: LlmReading) -> LlmReading:
    """A later answer adds to the first, and replaces a claim that had the same quote."""
    new = replace(new, unfounded=())
    if earlier is None or not new.keep:
        return new
    again = {(claim.kind, claim.quote) for claim in new.claims}
    kept = [claim for claim in earlier.claims if (claim.kind, claim.quote) not in again]
    claims = (*kept, *new.claims)[-2 * readings.MOST_CLAIMS :]
    significance = new.significance or earlier.significance
    return replace(new, name=new.name or earlier.name, claims=claims, significance=significance)


def _size(text: str) -> int:
    """As it is drawn, with its share of the markup."""
    return len(text.encode()) + 10
