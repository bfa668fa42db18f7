"""Adds what became of a finding and where it came from, and relates it to other entities."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pydantic

from loregraph.daemon.workflows.cards import EVENT_TYPES, Card, card_of, existing, leading
from loregraph.daemon.workflows.relations import Kinship
from loregraph.daemon.workflows.task import AgentParameters, Task
from loregraph.events.replies import Evidence
from loregraph.events.support.times import iso
from loregraph.events.support.wording import counted, first_few
from loregraph.events.types.findings import Amendment, Output
from loregraph.projections.code.view import CodeView
from loregraph.projections.view import View

_FINDINGS_A_LOCK = 25
_SURE_LINK = 0.8
_MOST_SYMBOLS = 3


class Parameters(AgentParameters):
    max_relations: int = pydantic.Field(4, ge=0, le=20)
    """How many it adds to one finding."""


class Remark(NamedTuple):
    text: str
    evidence: Evidence
    confidence: float = 1.0


def run(task: Task[Parameters]) -> Output:
    cards = [card_of(finding) for finding in leading(task.findings)]
    keys = {card.key for card in cards if not card.private}
    with task.world.reading() as view:
        reverts = _reverts(view, task.scope.history)
    others = [card for card in existing(task).cards if card.key not in keys]
    kinship = Kinship([*cards, *others], reverts)
    events = [card for card in cards if card.type in EVENT_TYPES]
    remarks: dict[Card, list[Remark]] = defaultdict(list)
    for start in range(0, len(events), _FINDINGS_A_LOCK):
        with task.world.reading() as view:
            for card in events[start : start + _FINDINGS_A_LOCK]:
                fate = next(_fates(view, card, reverts), None)
                remarks[card] += filter(None, [fate, next(_chats(view, card), None)])
    amendments, confidences = [], []
    for card in cards:
        assert card.finding
        if card.type in EVENT_TYPES and not card.commits & reverts.keys():
            remarks[card] += filter(None, [next(_users(task.world.base.code, card), None)])
        new = [remark for remark in remarks[card] if not _is_said(card, remark)]
        links = kinship.links(card)[: task.parameters.max_relations]
        confidences += [remark.confidence for remark in new] + [sure for _, sure in links]
        if new or links:
            amendments.append(
                Amendment(
                    id=card.finding.id,
                    observations=tuple(remark.text for remark in new),
                    evidence=tuple(remark.evidence for remark in new),
                    relations=tuple(link for link, _ in links),
                )
            )
    said = sum(len(one.observations) for one in amendments)
    related = sum(len(one.relations) for one in amendments)
    return Output(
        confidence=statistics.fmean(confidences or [task.confidence]),
        summary=f"Added {counted(said, 'observation')} and {counted(related, 'relation')}.",
        amendments=tuple(amendments),
        counts={"observations": said, "relations": related},
    )


def _reverts(view: View, reached: frozenset[str]) -> dict[str, str]:
    """The commit that undid each, unless it was undone in turn."""
    history = view.state.history
    found = sorted((c.time_ms, sha) for sha, c in history.commits.items() if c.reverts)
    undone: dict[str, str] = {}
    for _, sha in reversed(found):
        if sha in reached and sha not in undone:
            for prefix in history.commits[sha].reverts:
                if len(named := history.starting_with(prefix)) == 1:
                    undone.setdefault(named[0], sha)
    return undone


def _is_said(card: Card, remark: Remark) -> bool:
    assert card.finding
    cited, own = remark.evidence, card.finding
    if cited.commit:
        return cited.commit in card.commits
    return any(item.path == cited.path for item in own.evidence) or any(
        str(cited.path) in text for text in own.observations
    )


def _fates(view: View, card: Card, reverts: dict[str, str]) -> Iterator[Remark]:
    commits = view.state.history.commits

    def told(what: str, sha: str) -> Remark:
        day, subject = iso(commits[sha].time_ms)[:10], commits[sha].subject
        return Remark(f"{what} on {day}, in {sha[:8]}: “{subject}”.", Evidence(commit=sha))

    for sha in sorted(card.commits & reverts.keys()):
        yield told(
            "Reverted" if len(card.commits) == 1 else f"{sha[:8]} was reverted", reverts[sha]
        )
    files, past = view.state.checkout(view.checkout).files, view.past
    changes = (c for sha in card.commits if sha in commits for c in commits[sha].changes)
    added = sorted({c.path for c in changes if c.status == "A"})
    if not added or any(path in files or past.latest_name(path) in files for path in added):
        return
    # Unless they all went together, no one commit was the end of it.
    ends = {touches[-1].sha for path in added if (touches := past.of(path))}
    if len(ends) == 1 and any(
        change.status == "D" and change.path == past.latest_name(added[0])
        for change in commits[min(ends)].changes
    ):
        yield told(f"What it added ({first_few(added)}) was deleted", min(ends))


def _chats(view: View, card: Card) -> Iterator[Remark]:
    """Only chats that are committed, which teammates can read."""
    state = view.state
    files = state.checkout(view.checkout).files
    for sha in sorted(card.commits):
        for turn, confidence in state.links.turns_of(sha):
            for place in view.places(turn) if confidence >= _SURE_LINK else ():
                chat = state.sessions.transcripts[place.transcript]
                if chat.checkout == view.checkout and chat.path in files:
                    text = f"Commit {sha[:8]} came out of the chat {chat.path}."
                    lines = (place.first_line, place.last_line)
                    yield Remark(text, Evidence(path=chat.path, lines=lines), confidence)


def _users(code: CodeView, card: Card) -> Iterator[Remark]:
    """Of a symbol that the finding's name is about: those that it merely touched say nothing."""
    places = [place.partition(":") for place in card.about if ":" in place]
    named = [(path, name) for path, _, name in places if name.rpartition(".")[2] in card.name]
    for path, name in named[:_MOST_SYMBOLS]:
        edges = sorted(
            (edge.source_path, edge.line)
            for edge in (code.edges_to(path, [name]) if code.symbol(path, name) else ())
            if edge.confidence == "resolved" and edge.source_path != path
            if edge.source and code.role(edge.source_path) == "source"
        )
        if edges:
            users = first_few(list(dict.fromkeys(user for user, _ in edges)), 3)
            first = Evidence(path=edges[0][0], lines=(edges[0][1], edges[0][1]))
            yield Remark(f"`{name}` is still used by {users}.", first)
