"""What became of a change, which chat it came from, and who still uses it."""

import itertools
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from loregraph.daemon.analysers.findings.comparable import Card, FindingCard
from loregraph.events.support.dates import iso
from loregraph.events.support.wording import first_few
from loregraph.events.types.values import Evidence
from loregraph.projections.code.view import CodeView
from loregraph.projections.git.history import CommitHistory
from loregraph.projections.view import View

_SURE_LINK = 0.8
_MOST_SYMBOLS = 3


class FindingRemark(NamedTuple):
    text: str
    evidence: Evidence
    confidence: float = 1.0


class Reverts:
    """Those among the `reached` commits."""

    def __init__(self, history: CommitHistory, reached: Container[str]) -> None:
        self.targets: dict[str, list[str]] = {}
        """The commits that each revert names."""
        self._reverts_of: dict[str, list[str]] = {}
        found = [(c.time_ms, sha) for sha, c in history.commits.items() if c.reverts]
        for _, sha in sorted(found, reverse=True):
            for prefix in history.commits[sha].reverts if sha in reached else ():
                if len(named := history.starting_with(prefix)) == 1:
                    self.targets.setdefault(sha, []).append(named[0])
                    self._reverts_of.setdefault(named[0], []).append(sha)
        self.undone = {sha: by for sha in self._reverts_of if (by := self._in_force(sha))}
        """Each commit with its newest revert that was not reverted in its turn."""

    def _in_force(self, sha: str, seen: tuple[str, ...] = ()) -> str | None:
        # Times cannot order these, as several may fall in one second.
        later = (by for by in self._reverts_of.get(sha, ()) if by not in seen)
        return next((by for by in later if not self._in_force(by, (*seen, sha))), None)


def remarks_on(view: View, card: FindingCard, reverts: Mapping[str, str]) -> list[FindingRemark]:
    """At most one of each kind, and none that the finding has made itself."""
    kinds = [_undoings(view, card, reverts), _chats(view, card)]
    if not card.commits & reverts.keys():
        kinds.append(_users(view.code, card))
    firsts = (remark for kind in kinds for remark in itertools.islice(kind, 1))
    return [remark for remark in firsts if not _is_said(card, remark)] if card.is_event else []


def _is_said(card: FindingCard, remark: FindingRemark) -> bool:
    cited, own = remark.evidence, card.finding
    if cited.commit:
        return cited.commit in card.commits
    return any(item.path == cited.path for item in own.evidence) or any(
        str(cited.path) in text for text in own.observations
    )


def _undoings(view: View, card: Card, reverts: Mapping[str, str]) -> Iterator[FindingRemark]:
    commits = view.state.history.commits

    def told(what: str, sha: str) -> FindingRemark:
        day, subject = iso(commits[sha].time_ms)[:10], commits[sha].subject
        return FindingRemark(f"{what} on {day}, in {sha[:8]}: “{subject}”.", Evidence(commit=sha))

    for sha in sorted(card.commits & reverts.keys()):
        yield told(
            "Reverted" if len(card.commits) == 1 else f"{sha[:8]} was reverted", reverts[sha]
        )
    files, past = view.checked_out.files, view.file_history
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


def _chats(view: View, card: Card) -> Iterator[FindingRemark]:
    """Only chats that are committed, which teammates can read."""
    state = view.state
    files = view.checked_out.files
    for sha in sorted(card.commits):
        for turn, confidence in state.links.turns_of(sha):
            for place in view.places(turn) if confidence >= _SURE_LINK else ():
                chat = state.sessions.transcripts[place.transcript]
                if chat.checkout == view.checkout and chat.path in files:
                    text = f"Commit {sha[:8]} came out of the chat {chat.path}."
                    lines = (place.first_line, place.last_line)
                    yield FindingRemark(text, Evidence(path=chat.path, lines=lines), confidence)


def _users(code: CodeView, card: Card) -> Iterator[FindingRemark]:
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
            yield FindingRemark(f"`{name}` is still used by {users}.", first)
