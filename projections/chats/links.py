"""Which chat turns led to which commits."""

from collections.abc import Iterable

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.types.links import ChatLinks, ChatsLinked, TurnLink
from loregraph.events.types.observed import TurnSeen
from loregraph.projections.chats.edits import has_unnamed_edits
from loregraph.projections.support.periods import stood_at


class LinkRow(msgspec.Struct, array_like=True, gc=False):
    """A link that stood from position `since` until position `until`."""

    link: TurnLink
    session: str
    since: int
    until: int | None = None


class LinkedChat(msgspec.Struct, array_like=True):
    hash: str = ""
    rows: list[int] = []
    """Those that stand."""


class CommitLinks(msgspec.Struct):
    rows: list[LinkRow] = []
    by_turn: dict[str, list[int]] = {}
    by_commit: dict[str, list[int]] = {}
    chats: dict[str, LinkedChat] = {}
    committing: set[str] = set()
    """The turns that may have made a commit, which spares reading all the others again."""
    patching: set[str] = set()
    """Likewise, those that show an edit and name no file."""
    event_id: str | None = None

    def commits_of(self, turn_id: str, at: int | None = None) -> list[tuple[str, float]]:
        """Each commit with the link's confidence, the surest first."""
        rows = self._standing(self.by_turn.get(turn_id, ()), at)
        return [(row.link.sha, row.link.confidence) for row in rows]

    def turns_of(self, sha: str) -> list[tuple[str, float]]:
        return [(row.link.turn, row.link.confidence) for row in self.to_commit(sha)]

    def to_commit(self, sha: str, at: int | None = None) -> list[LinkRow]:
        return self._standing(self.by_commit.get(sha, ()), at)

    def by_each_chat(self, sha: str, at: int | None) -> list[LinkRow]:
        """As `to_commit`, but a turn that several chats have counts for each."""
        return self._sorted(self.by_commit.get(sha, ()), at)

    def of_session(self, session: str) -> list[TurnLink]:
        chat = self.chats.get(session)
        return [self.rows[number].link for number in chat.rows] if chat else []

    def fold_turn(self, event: TurnSeen, record: Record) -> None:
        if any("commit" in command and "git" in command for command in event.commands) or (
            # The output of a command can be a turn of its own, or be pasted by the person.
            event.role in ("user", "tool")
            and any(" changed, " in block.text for block in event.blocks)
        ):
            self.committing.add(record.id)
        if has_unnamed_edits(event):
            self.patching.add(record.id)

    def fold_linked(self, event: ChatsLinked, record: Record) -> None:
        self.event_id = record.id
        for change in event.chats:
            self._fold_chat(change, record.position)

    def _fold_chat(self, change: ChatLinks, position: int) -> None:
        chat = self.chats.pop(change.session, None) or LinkedChat()
        dropped = set(change.dropped)
        for number in chat.rows:
            if self.rows[number].link in dropped:
                self.rows[number].until = position
        standing = [number for number in chat.rows if self.rows[number].until is None]
        for link in change.added:
            standing.append(number := len(self.rows))
            self.rows.append(LinkRow(link, change.session, position))
            self.by_turn.setdefault(link.turn, []).append(number)
            self.by_commit.setdefault(link.sha, []).append(number)
        if change.hash:
            self.chats[change.session] = LinkedChat(change.hash, standing)

    def _standing(self, numbers: Iterable[int], at: int | None) -> list[LinkRow]:
        """A resumed chat repeats the turns of the one before it. Each pair counts once."""
        surest: dict[tuple[str, str], LinkRow] = {}
        for row in self._sorted(numbers, at):
            surest.setdefault((row.link.turn, row.link.sha), row)
        return list(surest.values())

    def _sorted(self, numbers: Iterable[int], at: int | None) -> list[LinkRow]:
        every = (self.rows[number] for number in numbers)
        rows = [row for row in every if stood_at(row.since, row.until, at)]
        rows.sort(key=lambda row: (-row.link.confidence, row.link.sha, row.link.turn, row.session))
        return rows
