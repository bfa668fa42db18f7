"""Compares the chats and commits in the log with their studies, and studies the difference."""

import contextlib
import itertools
from collections.abc import Generator, Iterator

from msgspec.structs import replace

from loregraph.daemon.analysers.lessons.study import (
    ANALYSER,
    ChatOrder,
    CommitsOrder,
    Findings,
    Order,
    study,
)
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.pool import Pool
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.git.source import GitSource
from loregraph.events.log.redaction import Draft, draft
from loregraph.events.support.limits import MB
from loregraph.events.types.base import Event
from loregraph.events.types.lessons import ChatStudied, CommitsStudied, LessonDrawn, Stretch
from loregraph.projections.chats.sessions import Transcript, transcript_key
from loregraph.projections.lessons.fold import Study

_LONG_WORK_CHARS = 2 * MB
_COMMIT_CHARS = 500
_COMMITS_PER_ORDER = 2000
_BATCH_EVENTS = 200


class LessonSource(Source):
    name = "lessons"
    follows = (GitSource, TranscriptSource)
    pace = Pace(settle_s=0.1, rest_s=1.0)
    gives_way = True

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._studied: object = None
        """How history stood when it last had nothing to study."""

    def inputs(self) -> object:
        return self._ledger.state.sources_version

    def scan(self) -> None:
        with self._ledger.reading():
            state = self._ledger.state
            keys = [key for key, t in state.sessions.transcripts.items() if self._is_behind(t)]
            commits = self._commit_orders()
        chars = sum(len(order.positions) for order in commits) * _COMMIT_CHARS
        for key in keys:
            if chars <= _LONG_WORK_CHARS:
                chars += self._chat_order(key).chars
        is_long, total = chars > _LONG_WORK_CHARS, len(keys) + len(commits)
        if is_long:
            self.worker.report(0, total)
        batch: list[Event | Draft] = []
        with contextlib.closing(self._studies(keys, commits, in_processes=is_long)) as studies:
            for done, findings in enumerate(studies, start=1):
                batch += self._events(findings)
                # A study of commits names the one before it.
                if len(batch) >= _BATCH_EVENTS or isinstance(findings.order, CommitsOrder):
                    self._ledger.append(batch)
                    batch = []
                if is_long:
                    self.worker.report(done, total)
        self._ledger.append(batch)

    def _studies(
        self, keys: list[str], commits: list[CommitsOrder], *, in_processes: bool
    ) -> Generator[Findings, None, None]:
        orders: Iterator[Order] = itertools.chain(map(self._chat_order, keys), commits)
        if not in_processes:
            yield from map(study, orders)
            return
        with Pool() as pool:
            yield from pool.map(study, orders, on_crash=study)

    def _is_behind(self, transcript: Transcript) -> bool:
        known = self._ledger.state.lessons.chats.get(transcript.key)
        is_current = known and _is_usable(known) and known.covered >= transcript.position
        return bool(transcript.turns) and not is_current

    def _chat_order(self, key: str) -> ChatOrder:
        with self._ledger.reading():
            sessions = self._ledger.state.sessions
            transcript = sessions.transcripts[key]
            known = self._ledger.state.lessons.chats.get(key, Study())
            # A change to a turn places all later ones anew.
            may_resume = (
                _is_usable(known)
                and 0 < known.settled <= len(transcript.turns)
                and sessions.place_of(transcript, known.settled - 1).since <= known.covered
            )
            start = known.resume if may_resume else 0
            turns = [sessions.turns[turn_id] for turn_id in transcript.turns[start:]]
            return ChatOrder(
                self._ledger.log.path,
                [turn.position for turn in turns],
                transcript.checkout,
                transcript.path,
                transcript.family or "",
                transcript.position,
                start,
                known.settled if may_resume else 0,
                sum(turn.chars for turn in turns),
            )

    def _commit_orders(self) -> list[CommitsOrder]:
        state = self._ledger.state
        after = state.lessons.commits.covered if _is_usable(state.lessons.commits) else 0
        version = (after, len(state.history.commits), state.history.content.total)
        if version == self._studied:
            return []
        changed = state.history.changed_after(after).values()
        positions = sorted(commit.position for commit in changed if commit.position > after)
        orders, self._studied = [], None if positions else version
        for start in range(0, len(positions), _COMMITS_PER_ORDER):
            some = positions[start : start + _COMMITS_PER_ORDER]
            orders.append(CommitsOrder(self._ledger.log.path, some, after))
            after = some[-1]
        return orders

    def _events(self, findings: Findings) -> list[Event | Draft]:
        order, lessons = findings.order, self._ledger.state.lessons
        # With no title it would pass for a blanked lesson, and be drawn again at each scan.
        titled = [found for found in findings.lessons if found.lesson.title]
        drafts = [self._draft(found.lesson) for found in titled]
        if isinstance(order, CommitsOrder):
            ids, previous = tuple(drafted.id for drafted in drafts), lessons.commits.event_id
            return [
                *drafts,
                CommitsStudied(
                    ANALYSER, order.after, order.positions[-1], ids, findings.reverts, previous
                ),
            ]
        known = lessons.chats.get(transcript_key(order.checkout, order.path), Study())
        stretches = tuple(
            Stretch(drafted.id, found.first, found.last)
            for drafted, found in zip(drafts, titled, strict=True)
        )
        studied = ChatStudied(
            ANALYSER,
            order.checkout,
            order.path,
            order.covered,
            order.start,
            stretches,
            findings.resume,
            findings.settled,
            known.event_id,
        )
        return [*drafts, studied]

    def _draft(self, lesson: LessonDrawn) -> Draft:
        while (drafted := draft(lesson)).id in self._ledger.state.lessons.blank:
            lesson = replace(lesson, previous=drafted.id)
        return drafted


def _is_usable(known: Study) -> bool:
    return known.analyser == ANALYSER and not known.is_spoilt
