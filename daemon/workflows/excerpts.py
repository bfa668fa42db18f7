"""Gathers the words behind a finding: its commits, its chat and the documents that it cites."""

from collections.abc import Iterator
from dataclasses import dataclass

from loregraph.daemon.analysers.findings.quality import specific_words
from loregraph.daemon.analysers.insights import passages
from loregraph.daemon.analysers.insights.passages import Piece
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.formats.chats.base import KnownChat
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.hunks import hunks_of
from loregraph.daemon.git.runner import Git
from loregraph.daemon.sources.chats.reader import drafted
from loregraph.events.run_replies import Candidate
from loregraph.events.support import limits
from loregraph.events.support.files import decode_text
from loregraph.events.types.findings import Finding
from loregraph.events.types.observed import CommitSeen, Placement, TurnSeen
from loregraph.events.types.values import Evidence
from loregraph.projections.chats.rows import Transcript
from loregraph.projections.view import View

_MOST_BYTES = 1900
_MOST_COMMITS = 2
_MOST_FILES = 30
_MOST_TURNS = 40
_MOST_LINES = 60


@dataclass
class Excerpts:
    """A finding always gets the same ones, so an answer is checked against what was shown."""

    ledger: Ledger
    git: Git
    view: View
    """Has the committed code."""

    def candidate(self, input_hash: str, finding: Finding) -> Candidate:
        topic = specific_words(" ".join(finding.observations))
        commits = [item for item in finding.evidence if item.commit][:_MOST_COMMITS]
        pieces, private = list[Piece](), finding.private
        for path in dict.fromkeys(item.path for item in finding.evidence if item.path):
            cited = [item for item in finding.evidence if item.path == path]
            with self.ledger.reading():
                chats = [t for t in self.view.state.sessions.transcripts.values() if t.path == path]
                chats.sort(key=lambda chat: self.view.chat_preference(chat.key))
            if chats:
                placed, is_private = self._turns(chats[0], cited, private=finding.private)
                pieces += self._of_chat(chats[0], placed, cited, topic)
                private |= is_private
            else:
                pieces += self._of_file(path, cited, topic)
        # A commit that is not cited first is only what came of it.
        told = [
            piece if item == finding.evidence[0] else piece._replace(worth=piece.worth / 50)
            for item in commits
            for piece in self._of_commit(item, topic)
        ]
        excerpts = passages.chosen([*told, *pieces], _MOST_BYTES)
        return Candidate(input_hash, finding.name, finding.type, excerpts, private)

    def _of_commit(self, item: Evidence, topic: set[str]) -> Iterator[Piece]:
        with self.ledger.reading():
            commit, code = self.view.commit(item.commit or ""), self.view.code
        for event in self.ledger.events_at([commit.position] if commit else [], CommitSeen):
            yield from passages.of_message(event.message, item)
            # Only what is indexed, which leaves out chats and all that the team has excluded.
            roles = {c.path: code.role(c.path) for c in event.changes if c.path in code.files}
            paths = [path for path, role in roles.items() if role in ("source", "docs")]
            for hunk in hunks_of(self.git, event.sha, paths[:_MOST_FILES]):
                source = f"{'added to' if hunk.is_added else 'removed from'} {hunk.path}"
                lines = self.ledger.as_stored("\n".join(hunk.lines)).split("\n")
                is_prose = roles.get(hunk.path) == "docs"
                for piece in passages.of_change(source, lines, item, topic, is_prose=is_prose):
                    yield piece._replace(worth=piece.worth * (1 if hunk.is_added else 0.6))

    def _turns(
        self, chat: Transcript, cited: list[Evidence], *, private: bool
    ) -> tuple[list[Placement], bool]:
        """As they are committed, if that has all that is cited; and whether they are private."""
        content = None if private else self._committed(chat.path)
        if content is not None:
            from loregraph.daemon.formats.chats import specstory

            parsed = specstory.parse(content, KnownChat(hash=chat.hash))
            if parsed.hash != chat.hash:
                placed = drafted(parsed)[1]
                last = max((item.lines or (0, 0))[1] for item in cited)
                if placed and last <= placed[-1].last_line:
                    return placed, False
                content = None
        with self.ledger.reading():
            return list(self.view.state.sessions.shown(chat, 0)), content is None

    def _of_chat(
        self, chat: Transcript, placed: list[Placement], cited: list[Evidence], topic: set[str]
    ) -> Iterator[Piece]:
        """From the request that led to the first turn cited, to the person's reply to the last."""
        spans = [item.lines for item in cited if item.lines]
        with self.ledger.reading():
            known = self.view.state.sessions.turns
            turns = [(place, known[place.turn]) for place in placed if place.turn in known]
        hit = [
            number
            for number, (place, _) in enumerate(turns)
            if any(first <= place.last_line and place.first_line <= last for first, last in spans)
        ]
        if not hit:
            return
        start = next((n for n in range(hit[0], -1, -1) if turns[n][1].by_person), hit[0])
        end = next((n for n in range(hit[-1] + 1, len(turns)) if turns[n][1].by_person), None)
        between = range(start, len(turns) if end is None else end + 1)
        marks = (start, *hit, between[-1])
        nearest = sorted(between, key=lambda n: min(abs(n - mark) for mark in marks))
        for place, turn in (turns[number] for number in sorted(nearest[:_MOST_TURNS])):
            evidence = Evidence(path=chat.path, lines=(place.first_line, place.last_line))
            role = "user" if turn.by_person else "agent"
            for event in self.ledger.events_at([turn.position], TurnSeen):
                for block in (block for block in event.blocks if block.kind == "prose"):
                    top = place.first_line + block.offset
                    lines = [range(a - top, b - top + 1) for a, b in spans if b >= top]
                    pointed = min(lines, key=lambda span: span.start, default=range(0))
                    pointed = range(0) if chat.is_agents_own else pointed
                    yield from passages.of_speech(role, block.text, evidence, topic, pointed)

    def _of_file(self, path: str, cited: list[Evidence], topic: set[str]) -> Iterator[Piece]:
        # Masked whole, as a cut through a secret would leave a part that is not recognised.
        lines = self.ledger.as_stored(self._committed(path) or "").split("\n")
        for item in cited:
            first, last = item.lines or (1, _MOST_LINES)
            text = "\n".join(lines[first - 1 : max(last, first + 3)][:_MOST_LINES])
            yield from passages.of_document(text, item, topic)

    def _committed(self, path: str) -> str | None:
        with self.ledger.reading():
            blob = self.view.checked_out.files.get(path)
        found = read_blobs(self.git, [blob], limits.TRANSCRIPT_BYTES) if blob else ()
        return next((decode_text(raw) for _, raw in found if isinstance(raw, bytes)), None)
