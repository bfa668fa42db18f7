"""Commits, refs and people.

A commit counts while a ref, a checkout or a counting child holds it. History has no cycles, so
counting holders is exact, and a moved ref costs only the commits that come or go.
"""

import bisect
import functools
import itertools
import re
import threading
from collections.abc import Collection, Iterator, Mapping

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.log.drafts import REDACTED
from loregraph.events.types.observed import (
    CommitSeen,
    Detail,
    IdentitiesMapped,
    PathChange,
    RefMoved,
)
from loregraph.projections.support.digest import SetDigest, hash_of
from loregraph.projections.support.lazy import SavedMap, lazily
from loregraph.projections.support.periods import Periods

_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,64})\b")
_REMEMBERED_CHANGES = 2500
_REMEMBERED_HEADS = 3
_SUBJECT_CHARS = 200
_QUICK_STEPS = 1000
# Queries run side by side, and fill the caches as they go.
_filling = threading.Lock()


class Commit(msgspec.Struct, array_like=True, gc=False):
    position: int
    parents: tuple[str, ...]
    author: str
    time_ms: int
    subject: str
    packed_changes: bytes
    """Left encoded, because most commits' changes are never read."""
    detail: Detail
    reverts: tuple[str, ...]
    body_chars: int = 0
    """Analysers pass over most commits by this, and need not read them from the log."""
    holders: int = 0
    periods: Periods = ()

    @property
    def counts(self) -> bool:
        return self.holders > 0

    @property
    def is_subject_alone(self) -> bool:
        """Whether `subject` is all of its message."""
        return not self.body_chars and len(self.subject) < _SUBJECT_CHARS

    @property
    def changes(self) -> tuple[PathChange, ...]:
        return _unpack_changes(self.packed_changes)


_pack_changes = msgspec.msgpack.Encoder().encode
_unpack_changes = msgspec.msgpack.Decoder(tuple[PathChange, ...]).decode
_unpack_commit = msgspec.msgpack.Decoder(Commit).decode


class Ref(msgspec.Struct, array_like=True, gc=False):
    target: str | None
    event_id: str


class CommitHistory(msgspec.Struct, dict=True):
    """Its cached properties spare walks over all commits, and are no part of a snapshot."""

    commits: SavedMap[Commit] = {}
    refs: dict[str, Ref] = {}
    missing: dict[str, int] = {}
    """The holders of commits that are not seen yet: the git source has work left."""
    partial: dict[str, Detail] = {}
    """Commits that count, but whose changes the clone could not show in full."""
    masked: set[str] = set()
    """Commits in whose message something was taken for a secret."""
    authors: dict[str, int] = {}
    """How many counting commits each identity wrote."""
    mailmap: dict[str, str] = {}
    mailmap_event_id: str | None = None
    total: int = 0
    content: SetDigest = msgspec.field(default_factory=SetDigest)
    latest: list[tuple[int, str]] = []
    """The last commits that were seen, or began or ceased to count, each with that position."""

    def __post_init__(self) -> None:
        self.commits = lazily(self.commits, _unpack_commit)

    def person(self, identity: str) -> str:
        return self.mailmap.get(identity, identity)

    def starting_with(self, prefix: str) -> list[str]:
        if prefix in self.commits:
            return [prefix]
        with _filling:
            names = self._sorted_names
            if len(names) < len(self.commits):
                names += itertools.islice(self.commits, len(names), None)
                names.sort()
        return names[bisect.bisect_left(names, prefix) : bisect.bisect_left(names, f"{prefix}~")]

    def changed_after(self, position: int) -> Mapping[str, Commit]:
        """At least the commits that were seen, or began or ceased to count, after `position`."""
        changes = self.latest
        if not changes or changes[0][0] > position:
            return self.commits
        later = itertools.takewhile(lambda change: change[0] > position, reversed(changes))
        return {sha: self.commits[sha] for _, sha in later}

    def ancestors(self, sha: str | None) -> set[str]:
        """The commit and all before it."""
        if sha is None:
            return set()
        with _filling:
            known = self._ancestries
            found = known.pop(sha, None) or self._ancestry(sha)
            # A commit that is still to be seen would bring more.
            if sha in found and self.commits[sha].counts and not self.missing:
                known[sha] = found
                if len(known) > _REMEMBERED_HEADS:
                    del known[next(iter(known))]
        return set(found)

    def first_parents(self, head: str | None) -> Iterator[tuple[str, Commit]]:
        """The commit, its first parent, and so on."""
        while head and (commit := self.commits.get(head)):
            yield head, commit
            head = commit.parents[0] if commit.parents else None

    def is_soon_after(self, head: str | None, sha: str) -> bool:
        """A quick look for `sha` on the first-parent line. False proves nothing."""
        line = itertools.islice(self.first_parents(head), _QUICK_STEPS)
        return head == sha or any(sha in commit.parents[:1] for _, commit in line)

    def first_parent_at(self, head: str | None, time_ms: int) -> str | None:
        """The newest commit on the first-parent line that is not later than `time_ms`."""
        return next((sha for sha, one in self.first_parents(head) if one.time_ms <= time_ms), None)

    def digest(self) -> str:
        mapped = {raw: to for raw, to in self.mailmap.items() if raw in self.authors}
        return self.content.hex(mapped)

    def fold_commit(self, event: CommitSeen, record: Record) -> None:
        subject, _, body = (message := event.message).partition("\n")
        commit = Commit(
            record.position,
            event.parents,
            event.author,
            event.committed_ms,
            subject[:_SUBJECT_CHARS],
            _pack_changes(event.changes),
            event.detail,
            reverted_by(message),
            len(body),
        )
        if REDACTED in message:
            self.masked.add(event.sha)
        former = self.commits.get(event.sha)
        self.commits[event.sha] = commit
        self._note_change(record.position, event.sha)
        if former is not None:
            self._ancestries.clear()
            commit.holders, commit.periods = former.holders, former.periods
            if former.counts:
                self._tally(event.sha, former, -1)
                self._tally(event.sha, commit, +1)
                self._hold(list(commit.parents), record.position)
                self._hold(list(former.parents), record.position, step=-1)
        elif holders := self.missing.pop(event.sha, 0):
            commit.holders, commit.periods = holders, (record.position,)
            self._tally(event.sha, commit, +1)
            self._hold(list(commit.parents), record.position)

    def fold_ref(self, event: RefMoved, record: Record) -> None:
        former = self.refs.get(event.name)
        self.refs[event.name] = Ref(event.target, record.id)
        self.move_tip(former.target if former else None, event.target, record.position)

    def fold_identities(self, event: IdentitiesMapped, record: Record) -> None:
        self.mailmap_event_id = record.id
        for raw, canonical in event.canonical.items():
            if raw == canonical:
                self.mailmap.pop(raw, None)
            else:
                self.mailmap[raw] = canonical

    def move_tip(self, old: str | None, new: str | None, position: int) -> None:
        # Holding first keeps the ancestors that both share from leaving and returning.
        if new is not None:
            self._hold([new], position)
        if old is not None:
            self._hold([old], position, step=-1)

    @functools.cached_property
    def _sorted_names(self) -> list[str]:
        return []

    @functools.cached_property
    def _ancestries(self) -> dict[str, frozenset[str]]:
        """Of the heads last asked for."""
        return {}

    def _ancestry(self, head: str) -> frozenset[str]:
        """A head that is built on a known one costs only the commits between them."""
        for base, before in reversed(self._ancestries.items()):
            if head not in before:
                new = self._walk(head, before)
                if any(base in self.commits[sha].parents for sha in new):
                    return before | new
        return frozenset(self._walk(head, ()))

    def _walk(self, head: str, stops: Collection[str]) -> set[str]:
        found, stack = set(), [head]
        while stack:
            sha = stack.pop()
            if sha not in found and sha not in stops and (commit := self.commits.get(sha)):
                found.add(sha)
                stack += commit.parents
        return found

    def _hold(self, stack: list[str], position: int, step: int = +1) -> None:
        while stack:
            sha = stack.pop()
            if (commit := self.commits.get(sha)) is None:
                if holders := self.missing.pop(sha, 0) + step:
                    self.missing[sha] = holders
                continue
            commit.holders += step
            if commit.holders == (1 if step > 0 else 0):
                commit.periods += (position,)
                self._note_change(position, sha)
                self._tally(sha, commit, step)
                stack += commit.parents

    def _note_change(self, position: int, sha: str) -> None:
        self.latest.append((position, sha))
        if len(self.latest) > 2 * _REMEMBERED_CHANGES:
            del self.latest[:-_REMEMBERED_CHANGES]

    def _tally(self, sha: str, commit: Commit, sign: int) -> None:
        self.total += sign
        identity = (sha, commit.parents, commit.author, commit.time_ms)
        self.content.shift(sign * hash_of((identity, commit.subject, commit.packed_changes)))
        if written := self.authors.get(commit.author, 0) + sign:
            self.authors[commit.author] = written
        else:
            del self.authors[commit.author]
        if commit.detail != "full" and sign > 0:
            self.partial[sha] = commit.detail
        elif commit.detail != "full":
            del self.partial[sha]


def reverted_by(message: str) -> tuple[str, ...]:
    """The commits that git's own words name, perhaps abbreviated."""
    return tuple(_REVERTS.findall(message)) if "This reverts" in message else ()
