"""Compares the chats and commits in the log with their studies, and studies the difference."""

import contextlib
import itertools
from operator import attrgetter

from msgspec.structs import replace

from loregraph.daemon.analysers.lessons.lesson import ANALYSER, LEAST_BODY_CHARS, PlacedLesson
from loregraph.daemon.batches import batched
from loregraph.daemon.core.indexer import Indexer
from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.core.pool import shared_pool
from loregraph.daemon.core.source import Source
from loregraph.daemon.core.worker import Pace
from loregraph.daemon.services.embedding.model import ModelFolder
from loregraph.daemon.sources.chats.source import TranscriptSource
from loregraph.daemon.sources.code.source import CodeSource
from loregraph.daemon.sources.embeddings import Embedder
from loregraph.daemon.sources.git.source import GitSource
from loregraph.daemon.sources.long_work import results_of
from loregraph.daemon.sources.studying import Studied, StudyOrder, carry_out
from loregraph.events.log.drafts import Draft, draft
from loregraph.events.support.limits import MB
from loregraph.events.types.base import Event
from loregraph.events.types.lessons import ChatStudied, CommitsStudied, LessonDrawn, Stretch
from loregraph.projections.chats.rows import Transcript, transcript_key
from loregraph.projections.git.history import Commit
from loregraph.projections.lessons.fold import Study

_LONG_WORK_CHARS = 2 * MB
# Workers that need not start first are worth using for this many times less.
_RUNNING_GAIN = 10
_COMMIT_CHARS = 1500
_EMBEDDING_COST = 100
_COMMITS_PER_ORDER = 2000
_BATCH_EVENTS = 200


class LessonSource(Source):
    name = "lessons"
    follows = (GitSource, TranscriptSource)
    pace = Pace(settle_s=0.1, rest_s=1.0)
    gives_way = True
    alongside = (GitSource, CodeSource, Indexer)

    def __init__(
        self, ledger: Ledger, embedder: Embedder, git: GitSource, code: CodeSource
    ) -> None:
        self._ledger, self._embedder, self._git, self._code = ledger, embedder, git, code
        self._studied: object = None
        """How history stood when it last had nothing to study."""

    def inputs(self) -> object:
        return self._ledger.state.sources_version, self._model()

    def _model(self) -> ModelFolder | None:
        """English needs none: embeddings add little to what its words tell."""
        return self._embedder.fitted_model if self._embedder.profile == "multilingual" else None

    def scan(self) -> None:
        if is_busy := bool(self._git.worker.progress or self._code.worker.progress):
            self.worker.report(0, None)
            # Parsing goes first: linking then leaves the workers free.
            with self._code.reading_ahead:
                pass
        self._embedder.choose_model()
        model = self._model()
        with self._ledger.reading():
            state = self._ledger.state
            chats = [c for c in state.sessions.transcripts.values() if self._is_behind(c, model)]
            keys = [chat.key for chat in sorted(chats, key=state.sessions.end_ms, reverse=True)]
            commits = self._commit_orders()
        chars = sum(order.chars for order in commits)
        for key in keys:
            if chars <= _LONG_WORK_CHARS:
                chars += self._chat_order(key, model).chars
        most_here = (
            _LONG_WORK_CHARS // _RUNNING_GAIN if shared_pool.is_running else _LONG_WORK_CHARS
        )
        is_long, total = is_busy or chars > most_here, len(keys) + len(commits)
        orders = itertools.chain((self._chat_order(key, model) for key in keys), commits)
        batch: list[Event | Draft] = []
        with contextlib.closing(
            results_of(carry_out, orders, total, self.worker, is_long)
        ) as studies:
            for studied, lessons in studies:
                batch += self._events(studied, lessons)
                # A study of commits names the one before it.
                if len(batch) >= _BATCH_EVENTS or isinstance(studied, CommitsStudied):
                    self._ledger.append(batch)
                    batch = []
        self._ledger.append(batch)

    def _is_behind(self, transcript: Transcript, model: ModelFolder | None) -> bool:
        known = self._ledger.state.lessons.chats.get(transcript.key)
        is_current = known and _is_usable(known, model) and known.covered >= transcript.position
        return bool(transcript.turns) and not is_current

    def _chat_order(self, key: str, model: ModelFolder | None) -> StudyOrder:
        with self._ledger.reading():
            sessions = self._ledger.state.sessions
            transcript = sessions.transcripts[key]
            known = self._ledger.state.lessons.chats.get(key, Study())
            # A change to a turn places all later ones anew.
            may_resume = (
                _is_usable(known, model)
                and 0 < known.settled <= len(transcript.turns)
                and sessions.place_of(transcript, known.settled - 1).since <= known.covered
            )
            start, settled = (known.resume, known.settled) if may_resume else (0, 0)
            turns = [sessions.turns[turn_id] for turn_id in transcript.turns[start:]]
            checkout, path, covered = transcript.checkout, transcript.path, transcript.position
            return StudyOrder(
                self._ledger.log.path,
                [turn.position for turn in turns],
                sum(turn.chars for turn in turns) * (_EMBEDDING_COST if model else 1),
                ChatStudied(ANALYSER, checkout, path, covered, start, (), start, settled),
                transcript.family or "",
                model,
            )

    def _commit_orders(self) -> list[StudyOrder]:
        state = self._ledger.state
        after = state.lessons.commits.covered if _is_sound(state.lessons.commits) else 0
        version = (after, len(state.history.commits), state.history.content.total)
        if version == self._studied:
            return []
        changed = state.history.changed_after(after).values()
        # git lists the newest first, so they have the lowest positions.
        new = sorted((c for c in changed if c.position > after), key=attrgetter("position"))
        orders, self._studied = [], None if new else version
        for some in batched(new, _COMMITS_PER_ORDER):
            studied = CommitsStudied(ANALYSER, after, after := some[-1].position, ())
            telling = [commit.position for commit in some if _may_tell(commit)]
            chars = len(telling) * _COMMIT_CHARS
            orders.append(StudyOrder(self._ledger.log.path, telling, chars, studied))
        return orders

    def _events(self, studied: Studied, found: list[PlacedLesson]) -> list[Event | Draft]:
        lessons = self._ledger.state.lessons
        # With no title it would pass for a blanked lesson, and be drawn again at each scan.
        titled = [placed for placed in found if placed.lesson.title]
        drafts = [self._draft(placed.lesson) for placed in titled]
        if isinstance(studied, CommitsStudied):
            ids = tuple(drafted.id for drafted in drafts)
            return [*drafts, replace(studied, reached=ids, previous=lessons.commits.event_id)]
        known = lessons.chats.get(transcript_key(studied.checkout, studied.path), Study())
        stretches = tuple(
            Stretch(drafted.id, placed.first, placed.last)
            for drafted, placed in zip(drafts, titled, strict=True)
        )
        return [*drafts, replace(studied, lessons=stretches, previous=known.event_id)]

    def _draft(self, lesson: LessonDrawn) -> Draft:
        while (drafted := draft(lesson)).id in self._ledger.state.lessons.blank:
            lesson = replace(lesson, previous=drafted.id)
        return drafted


def _may_tell(commit: Commit) -> bool:
    return bool(commit.reverts) or (
        len(commit.parents) < 2 and commit.body_chars >= LEAST_BODY_CHARS
    )


def _is_sound(known: Study) -> bool:
    return known.analyser == ANALYSER and not known.is_spoilt


def _is_usable(known: Study, model: ModelFolder | None) -> bool:
    return _is_sound(known) and (known.multilingual or not model)
