"""Puts matches in their final order, and reads from the log only those that may come next."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from loregraph.events.log.reader import LogReader
from loregraph.projections.chats.rows import Place
from loregraph.projections.git.history import Commit
from loregraph.projections.queries.chats.hits import link_weight
from loregraph.projections.queries.search.hit_candidates import (
    HitCandidate,
    candidates,
    commit_weight,
    recency_weight,
)
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.search.excerpts import AS_TYPED, Finder
from loregraph.projections.search.reader import Match

Ranked = tuple[float, Match, HitCandidate]
_SAME_GROUP_DECAY = 0.85


class _Rival(msgspec.Struct):
    match: Match
    weight: float
    exactness: float
    """Both are the most that they can be, until it is `read`."""
    group: str | None
    time_ms: int | None
    read: HitCandidate | None = None


class Rivals:
    def __init__(
        self, matcher: Matcher, log: LogReader, matches: Sequence[Match], finder: Finder
    ) -> None:
        self._matcher, self._log, self._finder = matcher, log, finder
        found = {id(match): rival for match in matches if (rival := self._unread(match))}
        others = [match for match in matches if id(match) not in found]
        found |= {id(m): self._of(m, read) for m, read in candidates(matcher, log, others)}
        self._rivals = [found[id(match)] for match in matches if id(match) in found]
        self._newest_ms = max((rival.time_ms or 0 for rival in self._rivals), default=0)

    def all(self) -> Iterator[Ranked]:
        """The best first. Each of a group gives way a little more than the one before it."""
        return self._in_order((rival, rival.group) for rival in self._rivals)

    def commits(self) -> Iterator[Ranked]:
        """As one group."""
        return self._in_order((one, "") for one in self._rivals if one.match.kind == "commit")

    def but_commits(self) -> Iterator[Ranked]:
        return self._in_order((r, r.group) for r in self._rivals if r.match.kind != "commit")

    def _in_order(self, grouped: Iterable[tuple[_Rival, str | None]]) -> Iterator[Ranked]:
        groups: dict[object, list[tuple[float, int, _Rival]]] = {}
        for number, (rival, group) in enumerate(grouped):
            entry = (-self._score(rival), number, rival)
            groups.setdefault(number if group is None else group, []).append(entry)
        heads = []
        for members in groups.values():
            heapq.heapify(members)
            heads.append((members[0][0], *members[0][:2], 0, members))
        heapq.heapify(heads)
        while heads:
            decayed, _, number, taken, members = heapq.heappop(heads)
            rival = heapq.heappop(members)[2]
            if rival.read:
                yield -decayed, rival.match, rival.read
                taken += 1
            else:
                for match, read in candidates(self._matcher, self._log, [rival.match]):
                    rival = self._of(match, read)
                    heapq.heappush(members, (-self._score(rival), number, rival))
            if members:
                score, number, _ = members[0]
                entry_of_group = (score * _SAME_GROUP_DECAY**taken, score, number, taken, members)
                heapq.heappush(heads, entry_of_group)

    def _score(self, rival: _Rival) -> float:
        weight = rival.weight * recency_weight(rival.time_ms, self._newest_ms)
        # A word that most documents hold scores next to zero, which no boost could lift.
        return (1 + rival.match.score) * weight * rival.exactness

    def _of(self, match: Match, read: HitCandidate) -> _Rival:
        exactness = self._finder.exactness(read.text, read.names)
        return _Rival(match, read.weight, exactness, read.group, read.time_ms, read)

    def _unread(self, match: Match) -> _Rival | None:
        """What the state tells of a commit or a turn. None for what needs no reading of the log."""
        view, thing = self._matcher.view, self._matcher.item(match).thing
        if isinstance(thing, Place):
            weight, chat = link_weight(view, [match.key]), view.chat_of(thing)
            return _Rival(match, weight, AS_TYPED, chat.session_id, thing.time_ms)
        if isinstance(thing, Commit) and thing.position == match.position:
            exactness = (
                self._finder.exactness(thing.subject) if thing.is_subject_alone else AS_TYPED
            )
            return _Rival(match, commit_weight(thing.parents), exactness, None, thing.time_ms)
        return None
