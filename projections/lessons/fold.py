"""The lessons that an analyser drew, and which of them still stand."""

import math

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.types.lessons import (
    ChatStudied,
    CommitsStudied,
    DrawnKind,
    LessonDrawn,
    LessonsRetired,
)
from loregraph.events.types.registers import key_of
from loregraph.projections.chats.edits import file_name
from loregraph.projections.chats.rows import transcript_key
from loregraph.projections.support.periods import Periods, counted_at, periods_after
from loregraph.projections.text.error_signatures import signatures_of

REVERT_PREFIX_CHARS = 7

_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(LessonDrawn).decode


class Revision(msgspec.Struct, array_like=True, gc=False):
    name: str
    packed: bytes
    """Left encoded, as a restart loads them all and a query reads a few."""
    signatures: tuple[str, ...]

    @property
    def event(self) -> LessonDrawn:
        return _unpack(self.packed)


class Holding(msgspec.Struct, array_like=True, gc=False):
    """When a revision stood in a transcript, between two turns, or else in a commit."""

    revision: str
    periods: Periods
    transcript: str = ""
    first: int = 0
    last: int = 0
    sha: str = ""


class Study(msgspec.Struct):
    """How far a transcript, or history, has been studied."""

    event_id: str | None = None
    analyser: int = 0
    covered: int = 0
    resume: int = 0
    settled: int = 0
    names: dict[str, None] = {}
    """The lessons that it ever held."""
    is_spoilt: bool = False
    """An erasure blanked one of its lessons."""
    multilingual: bool = False


class Lessons(msgspec.Struct):
    revisions: dict[str, Revision] = {}
    """By event id."""
    holdings: dict[str, list[Holding]] = {}
    """By the lesson's name."""
    kinds: dict[str, DrawnKind] = {}
    """Of the names that are not lessons'."""
    mishaps: dict[str, None] = {}
    chats: dict[str, Study] = {}
    commits: Study = msgspec.field(default_factory=Study)
    by_signature: dict[str, dict[str, None]] = {}
    by_file: dict[str, dict[str, None]] = {}
    """The lessons and decisions that ever wrote a file of each base name."""
    by_title: dict[str, dict[str, None]] = {}
    """The lessons that ever had each title, by its `key_of`."""
    reverts: dict[str, dict[str, None]] = {}
    """The commits that revert one, by the start of its hash."""
    retired: dict[str, int] = {}
    retired_fixes: dict[str, dict[str, None]] = {}
    """The retired lessons that told their fix in each turn."""
    blank: dict[str, None] = {}

    def kind_of(self, name: str) -> DrawnKind:
        return self.kinds.get(name, "lesson")

    def fold_retired(self, event: LessonsRetired, record: Record) -> None:
        for name in event.left:
            self.retired.setdefault(name, record.position)
            for held in self.holdings.get(name, ()):
                for told in self.revisions[held.revision].event.cited[:1]:
                    self.retired_fixes.setdefault(told.turn, {})[name] = None

    def fold_drawn(self, event: LessonDrawn, record: Record) -> None:
        if not event.title:
            self.blank[record.id] = None
            return
        if event.kind != "lesson":
            self.kinds[event.hash] = event.kind
        signatures = signatures_of(event.errors) if event.kind == "lesson" else ()
        self.revisions[record.id] = Revision(event.hash, _pack(event), signatures)
        self.by_title.setdefault(key_of(event.title), {})[event.hash] = None
        if event.is_mishap:
            self.mishaps[event.hash] = None
        for path in event.written if event.kind != "command" else ():
            self.by_file.setdefault(file_name(path), {})[event.hash] = None
        for known in signatures:
            self.by_signature.setdefault(known, {})[event.hash] = None

    def fold_chat(self, event: ChatStudied, record: Record) -> None:
        key = transcript_key(event.checkout, event.path)
        study = self.chats.setdefault(key, Study())
        study.resume, study.settled = event.resume, event.settled
        study.multilingual = event.multilingual and (study.multilingual or not event.start)
        held = [Holding(s.target, (), key, s.first, s.last) for s in event.lessons]
        if self.retired and study.analyser != event.analyser:
            self._keep_retired(study, key, held, record)
        self._replace(study, key, event.start, held, record)
        study.analyser, study.covered = event.analyser, event.covered

    def fold_commits(self, event: CommitsStudied, record: Record) -> None:
        held = [
            Holding(event_id, (), sha=(revision and revision.event.sha) or "")
            for event_id in event.reached
            for revision in [self.revisions.get(event_id)]
        ]
        for sha, revert in event.reverted:
            self.reverts.setdefault(sha[:REVERT_PREFIX_CHARS], {})[revert] = None
        self._replace(self.commits, "", event.after, held, record)
        self.commits.analyser, self.commits.covered = event.analyser, event.covered

    def _keep_retired(
        self, study: Study, transcript: str, held: list[Holding], record: Record
    ) -> None:
        """Another analyser may name a lesson otherwise, and it is still the one that was retired.

        So it is if it tells its fix in the same turn, or opens with the same. Where one turn held
        several, it is the one that was told nearest.
        """
        standing = [
            (old.first, self.revisions[old.revision].event)
            for name in study.names
            for old in self.holdings[name]
            if old.transcript == transcript and counted_at(old.periods, None)
        ]
        for new in held:
            event = self.revisions[new.revision].event if new.revision in self.revisions else None
            if event is None or not event.cited:
                continue
            # Its chat may have been renamed since.
            elsewhere = [
                (-1, self.revisions[old.revision].event)
                for name in self.retired_fixes.get(event.cited[0].turn, ())
                for old in self.holdings[name]
            ]
            alike = [
                (_distance(old, event), old.hash not in self.retired)
                for first, old in (*standing, *elsewhere)
                if old.kind == event.kind and old.analyser != event.analyser and old.cited
                if first == new.first or old.cited[0].turn == event.cited[0].turn
            ]
            if alike and not min(alike)[1]:
                self.fold_retired(LessonsRetired((event.hash,)), record)

    def _replace(
        self, study: Study, transcript: str, start: int, held: list[Holding], record: Record
    ) -> None:
        """What the study held from `start` on gives way to `held`."""
        study.event_id = record.id
        study.is_spoilt = bool(start and study.is_spoilt) or any(
            holding.revision in self.blank for holding in held
        )
        coming = {(new.revision, new.first, new.last): new for new in held}
        for name in study.names if transcript or not start else ():
            for old in self.holdings[name]:
                if old.transcript == transcript and old.first >= start:
                    stays = coming.pop((old.revision, old.first, old.last), None) is not None
                    if stays or counted_at(old.periods, None):
                        old.periods = periods_after(old.periods, stays, record.position)
        for new in coming.values():
            if revision := self.revisions.get(new.revision):
                new.periods = (record.position,)
                self.holdings.setdefault(revision.name, []).append(new)
                study.names[revision.name] = None


def _distance(old: LessonDrawn, new: LessonDrawn) -> tuple[float, bool]:
    one, other = old.cited[0], new.cited[0]
    lines = abs(one.first - other.first) if one.turn == other.turn else math.inf
    return lines, old.hash != new.hash
