"""What came later and overturns a lesson, a rule or a decision, though nobody said so.

A false "superseded" hides what holds, so any doubt leaves both standing.
"""

import functools
import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from loregraph.events.types import registers
from loregraph.events.types.lessons import CAUSE_LABEL, LessonDrawn
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.knowledge.rows import EditRow
from loregraph.projections.lessons.fold import Revision
from loregraph.projections.lessons.labelled import observations_in, split_label
from loregraph.projections.queries.lessons.drawn import adopted_by, with_id
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.text.stances import Stance, stances_in
from loregraph.projections.text.words import topic_of
from loregraph.projections.view import View

Said = Lesson | Entity
When = tuple[int, int]

_STATED_TYPES = ("decision", "convention", "rule")
# A word that so many share tells none of them apart.
_COMMON = 300
_MOST_COMPARED = 12
_FEWEST_WORDS = 3
_SYMPTOM_CHARS = 300
_SAME_PROBLEM = 0.65
_SAME_FIX = 0.5


class _WordIndex:
    """Which names have each word. It follows a dictionary of the state that only grows."""

    def __init__(self, read: Callable[[str, Any], tuple[str, Iterable[str]]]) -> None:
        self._read, self._lock = read, threading.Lock()
        self._rows: dict[str, Any] = {}
        self._done = 0
        self._names: dict[str, set[str]] = {}

    def sharing(self, rows: dict[str, Any], words: Iterable[str], fewest: int) -> list[str]:
        """Those that share the most and the rarest come first."""
        with self._lock:
            if rows is not self._rows:
                self._rows, self._done, self._names = rows, 0, {}
            for key in itertools.islice(reversed(rows), len(rows) - self._done):
                name, own = self._read(key, rows[key])
                for word in own:
                    self._names.setdefault(word, set()).add(name)
            self._done = len(rows)
            shared = defaultdict[str, list[float]](list)
            for names in (self._names.get(word, ()) for word in sorted(words)):
                for name in names if len(names) <= _COMMON else ():
                    shared[name].append(1 / len(names))
        enough = [(-sum(each), name) for name, each in shared.items() if each[fewest - 1 :]]
        return [name for _, name in sorted(enough)[:_MOST_COMPARED]]


def _revision_words(_: str, revision: Revision) -> tuple[str, Iterable[str]]:
    event = revision.event
    if event.kind == "lesson" and event.cited:
        words = list(_symptom(event))
    else:
        words = _cues(event.fix) if event.kind == "rule" else []
    return f"{event.kind}:{event.hash}", [f"{event.kind} {word}" for word in words]


def _edit_words(_: str, row: EditRow) -> tuple[str, Iterable[str]]:
    firsts = {write.field: write.value for write in row.edit.writes[::-1]} if row.key else {}
    if key_of(firsts.get(registers.TYPE) or _STATED_TYPES[0]) not in _STATED_TYPES:
        return "", ()
    said = None if row.is_analysis else firsts.get(registers.OBSERVATION)
    words = split_label(said)[1] if isinstance(said, str) else ""
    return row.key or "", [*_cues(row.key or ""), *_cues(words)]


_drawn_words = _WordIndex(_revision_words)
_entity_words = _WordIndex(_edit_words)


class Overturning:
    def __init__(self, view: View) -> None:
        self._view = view
        self.drawn = functools.cache(functools.partial(with_id, view))

    def of(self, thing: Said) -> list[Said]:
        """The newest first."""
        if isinstance(thing, Lesson) and thing.kind == "lesson":
            found: Iterable[Said] = self._solved_anew(thing)
        else:
            found = self._contradicting(thing)
        return sorted(found, key=_when, reverse=True)

    def _solved_anew(self, old: Lesson) -> Iterator[Lesson]:
        """Somebody brought its problem up again in a later chat, and something else was done."""
        words = _symptom(old)
        # Less than the same problem needs, as common words are not counted.
        fewest = 2 if old.signatures else max(len(words) // 3, _FEWEST_WORDS)
        for new in self._sharing("lesson", words, fewest) if old.session else ():
            is_later = new.is_reported and new.session != old.session and _is_after(new, old)
            is_tried = new.outcome == "fixed" or new.outcome == old.outcome == "unknown"
            if is_later and is_tried and _is_same_problem(old, new) and _is_other_fix(old, new):
                yield new

    def _contradicting(self, old: Said) -> Iterator[Said]:
        if not (held := _stances(old)):
            return
        view, cues = self._view, {cue for stance in held for cue in stance.cues}
        keys = _entity_words.sharing(view.state.knowledge.edits, cues, 1)
        recorded = (adopted_by(view, one) or one for one in view.knowledge.living(keys))
        for new in (*self._sharing("rule", cues, 1), *recorded):
            pairs = itertools.product(_stances(new), held)
            if _is_after(new, old) and any(ours.overturns(theirs) for ours, theirs in pairs):
                yield new

    def _sharing(self, kind: str, words: Iterable[str], fewest: int) -> Iterator[Lesson]:
        revisions, words = self._view.state.lessons.revisions, [f"{kind} {w}" for w in words]
        return filter(None, map(self.drawn, _drawn_words.sharing(revisions, words, fewest)))


def _symptom(lesson: Lesson | LessonDrawn) -> set[str]:
    """The cause is left out, as it is what may differ."""
    said = lesson.problem.partition(CAUSE_LABEL)[0][:_SYMPTOM_CHARS]
    return topic_of(said) - {"error"}


def _is_same_problem(old: Lesson, new: Lesson) -> bool:
    """Many faults are reported in the same words, so both answers must be about one thing too."""
    told = topic_of(_account(old)) & topic_of(_account(new))
    if old.signatures and new.signatures:
        # A signature leaves out paths, which may be all that tells two faults apart.
        ours, theirs = (topic_of(one.error.partition("\n")[0]) - {"error"} for one in (old, new))
        is_same = old.signatures[0] == new.signatures[0]
        if not is_same or (ours == theirs and ours & told):
            return is_same
    ours, theirs = _symptom(old), _symptom(new)
    if len(shared := ours & theirs) < max(_SAME_PROBLEM * len(ours | theirs), _FEWEST_WORDS):
        return False
    return bool(shared & told) or not set(old.files).isdisjoint(new.files)


def _account(lesson: Lesson) -> str:
    return f"{lesson.problem.partition(CAUSE_LABEL)[2]} {lesson.fix}"


def _is_other_fix(old: Lesson, new: Lesson) -> bool:
    problem = _symptom(old) | _symptom(new)
    ours, theirs = topic_of(old.fix) - problem, topic_of(new.fix) - problem
    return len(ours & theirs) < _SAME_FIX * min(len(ours), len(theirs))


def _cues(text: str) -> list[str]:
    return [cue for stance in stances_in(text) for cue in stance.cues]


def _stances(thing: Said) -> tuple[Stance, ...]:
    if isinstance(thing, Lesson):
        return stances_in(thing.fix) if thing.kind == "rule" else ()
    if key_of(thing.type) not in _STATED_TYPES:
        return ()
    said = [] if thing.is_derived else observations_in(thing)[:1]
    return tuple(one for text in (thing.name, *said) for one in stances_in(split_label(text)[1]))


def _when(thing: Said) -> When:
    """A chat with no times tells the order by its lines. A new tag does not renew an entity."""
    if isinstance(thing, Lesson):
        return thing.time_ms or 0, (thing.evidence[0].lines or (0, 0))[0]
    said = thing.each(registers.OBSERVATION) or thing.each(registers.NAME)
    return max((found.edit.ms for found in said), default=0), 0


def _is_after(new: Said, old: Said) -> bool:
    if isinstance(new, Lesson) and isinstance(old, Lesson) and new.session == old.session:
        return _when(new) > _when(old)
    return _when(new)[0] > _when(old)[0] > 0
