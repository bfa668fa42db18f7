"""What an agent's own file repeats of other transcripts.

It shows only the turns that no other has: SpecStory's copy goes first, as teammates can see it,
a chat goes before its forks, and its file before what was saved of it in git.
The rest is kept, and shows again when the other transcript goes.
"""

import bisect
import itertools

from loregraph.events.support.dates import DAY_MS
from loregraph.events.types.observed import Placement
from loregraph.projections.chats.rows import ChatRows, Transcript, Turn

_MARKED_TURNS = 8
_BY_REQUEST = "?"
# A copy's own time may be in any zone.
_SAME_START_MS = DAY_MS

_Words = tuple[str, str, int]


def mark(sessions: ChatRows, transcript: Transcript) -> None:
    """Note its first request, and its first answers with their times."""
    for former in transcript.marks:
        sessions.marked[former].discard(transcript.key)
        if not sessions.marked[former]:
            del sessions.marked[former]
    first = list(itertools.islice(sessions.placements(transcript, 0), _MARKED_TURNS))
    turns = [sessions.turns[placement.turn] for placement in first]
    marks = {
        f"{placement.time_ms // 1000} {turn.chars} {turn.opening}"
        for placement, turn in zip(first, turns, strict=True)
        if placement.time_ms and turn.role == "agent"
    }
    asked = next((turn for turn in turns if turn.by_person), None)
    if asked and (transcript.is_agents_own or not transcript.declared_id):
        # Each side is filed apart, as only the other side is ever looked for.
        marks.add(f"{_BY_REQUEST}{transcript.is_agents_own:d} {asked.chars} {asked.opening}")
    transcript.marks = tuple(sorted(marks))
    for new in transcript.marks:
        sessions.marked.setdefault(new, set()).add(transcript.key)


def adoptable(sessions: ChatRows, file: Transcript) -> set[str]:
    """The transcripts with no session id that open as this agent's file does."""
    return _asking_alike(sessions, file) if file.is_agents_own else set()


def original_of(sessions: ChatRows, copy: Transcript) -> str | None:
    """The session of the agent's file that says what this transcript with no id does."""
    if copy.is_agents_own:
        return None
    files = (sessions.transcripts[key] for key in _asking_alike(sessions, copy))
    fitting = [
        (-agreed, file.started_ms or 0, file.declared_id)
        for file in files
        if file.declared_id and (agreed := _agreement(sessions, copy, file))
    ]
    return min(fitting)[2] if fitting else None


def hiding_places(sessions: ChatRows, transcript: Transcript) -> set[str]:
    """The agents' own files in which this transcript may hide turns."""
    files = [transcript, *_retellings(sessions, transcript)]
    if not transcript.is_agents_own:
        files = [*sessions.members(transcript.chat_id), *_answering_alike(sessions, transcript)]
    saves = {file.key for file in _main_files(sessions, transcript) if file.is_in_git}
    return saves.union(*(sessions.turns[p.turn].holders for file in files for p in file.held))


def unrepeated(sessions: ChatRows, file: Transcript) -> list[Placement]:
    """The turns that are this file's to show."""
    retold = _retellings(sessions, file)
    if retold and max([file, *retold], key=lambda one: _extent(sessions, one)) is not file:
        return []
    files = {key: sessions.transcripts[key] for key in hiding_places(sessions, file)}
    seniority = {key: _seniority(other) for key, other in files.items()}
    fuller = _fuller_than(sessions, file) if file.is_in_git else {}
    chats = {other.declared_id for other in files.values()}
    near = [member for chat in chats for member in sessions.members(chat)]
    saved = {t.key: t for t in (*near, *_answering_alike(sessions, file)) if not t.is_agents_own}
    copies = [_Copy(sessions, copy, file) for copy in saved.values() if copy.turns]
    own: dict[str | int, Placement] = {}
    key, prompt_s = file.key, None
    for index, placement in enumerate(file.held):
        turn, time_s = sessions.turns[placement.turn], (placement.time_ms or 0) // 1000
        prompt_s = time_s if turn.by_person else prompt_s
        # With no time, the same words in another file need not be a copy.
        holders = turn.holders if turn.is_timed else (key,)
        # SpecStory may file a fork's turns under its parent's id.
        is_saved = any(
            prompt_s in copy.prompts_s or any(files[k].declared_id == copy.session for k in holders)
            for copy in copies
            if copy.reaches(index, turn, time_s)
        )
        # What Entire has masked, or git-ai abridged, is another event than the turn that it was.
        is_saved |= any(
            other not in turn.holders and first <= (placement.time_ms or first) <= last
            for other, (first, last) in fuller.items()
        )
        if not is_saved and min(holders, key=seniority.__getitem__) == key:
            own.setdefault(placement.turn if turn.is_timed else len(own), placement)
    return list(own.values())


def _seniority(file: Transcript) -> tuple[object, ...]:
    return (file.is_of_other_remote, file.started_ms or 0, *_fullness(file))


def _fullness(file: Transcript) -> tuple[object, ...]:
    return (file.is_of_other_remote, file.is_in_git, -len(file.held) * file.is_in_git, file.key)


def _fuller_than(sessions: ChatRows, save: Transcript) -> dict[str, tuple[int, int]]:
    """The other files of its chat that go first, each with the times that it spans."""
    return {
        other.key: (min(times, default=0), max(times, default=0))
        for other in _main_files(sessions, save)
        if _fullness(other) < _fullness(save)
        for times in [[placed.time_ms for placed in other.held if placed.time_ms]]
    }


def _main_files(sessions: ChatRows, file: Transcript) -> list[Transcript]:
    """Its chat's, if it is one. A subagent's has the chat's id and times, but other turns."""

    def is_main(one: Transcript) -> bool:
        return one.is_agents_own and any(turn.by_person for turn in sessions.said_in(one))

    return list(filter(is_main, sessions.members(file.declared_id))) if is_main(file) else []


def _retellings(sessions: ChatRows, file: Transcript) -> list[Transcript]:
    """The same chat in its agent's other store, spelled too differently to share a timed turn."""
    if file.is_in_git or not (file.is_agents_own and file.declared_id):
        return []
    asked = {mark for mark in file.marks if mark.startswith(_BY_REQUEST)}
    members = (other for other in sessions.members(file.declared_id) if not other.is_in_git)
    alike = [other for other in members if other is not file and asked & set(other.marks)]
    timed = {p.turn for p in file.held if sessions.turns[p.turn].is_timed} if alike else set()
    return [other for other in alike if not any(p.turn in timed for p in other.held)]


def _extent(sessions: ChatRows, file: Transcript) -> tuple[int, int, str]:
    turns = list(sessions.said_in(file))
    return sum(turn.by_person for turn in turns), sum(turn.chars for turn in turns), file.key


class _Copy:
    """How much of an agent's file SpecStory saved. Its times are seconds, minutes or absent."""

    def __init__(self, sessions: ChatRows, saved: Transcript, file: Transcript) -> None:
        placed = sessions.shown(saved, 0)
        shown = [(sessions.turns[p.turn], (p.time_ms or 0) // 1000) for p in placed]
        self.session = saved.chat_id
        self.prompts_s = {second for turn, second in shown if turn.by_person}
        self._asked = {turn.opening for turn, _ in shown if turn.by_person}
        self._is_timed = shown[-1][0].is_timed
        self._until_s = max((second for turn, second in shown if turn.is_timed), default=-1)
        is_exact = self._is_timed and any(second % 60 for _, second in shown)
        held = [] if is_exact else list(sessions.said_in(file))
        self._covered = _covered([turn for turn, _ in shown], held)

    def reaches(self, index: int, turn: Turn, time_s: int) -> bool:
        # SpecStory leaves out what was typed while the agent worked.
        is_left_out = turn.opening not in self._asked and time_s not in self.prompts_s
        if turn.by_person and is_left_out and not turn.opening.startswith(("/", "`")):
            return False
        is_in_time = not self._is_timed or time_s < self._until_s + 60
        return time_s <= self._until_s or (is_in_time and index < self._covered)


def _covered(saved: list[Turn], held: list[Turn]) -> int:
    """How many of a file's turns a copy has, going by their words."""
    places: dict[_Words, list[int]] = {}
    for index, turn in enumerate(held):
        places.setdefault(_words(turn), []).append(index)
    count, is_exact = 0, False
    for turn in saved:
        indexes = places.get(_words(turn), [])
        if is_exact := (at := bisect.bisect_left(indexes, count)) < len(indexes):
            count = indexes[at] + 1
    if is_exact or not count:
        return count or len(held)
    # It ends in a turn that SpecStory spells its own way, such as a tool call.
    return next((n for n in range(count, len(held)) if held[n].by_person), len(held))


def _agreement(sessions: ChatRows, copy: Transcript, file: Transcript) -> int:
    """How many requests both have; 0 unless they are one chat."""
    if copy.started_ms and abs(copy.started_ms - (file.started_ms or 0)) > _SAME_START_MS:
        return 0
    saved = [sessions.turns[turn_id] for turn_id in copy.turns]
    held = list(sessions.said_in(file))
    asked, theirs = ([_words(t) for t in turns if t.by_person] for turns in (saved, held))
    answers = {turn.opening for turn in saved if turn.role == "agent"}
    agreed = len(set(asked) & set(theirs))
    is_answered_alike = any(turn.role == "agent" and turn.opening in answers for turn in held)
    is_mostly_same = 2 * agreed > min(len(set(asked)), len(set(theirs)))
    return agreed if is_mostly_same and (is_answered_alike or agreed > 2) else 0


def _words(turn: Turn) -> _Words:
    return (turn.role, turn.opening, turn.chars)


def _asking_alike(sessions: ChatRows, transcript: Transcript) -> set[str]:
    other_side = f"{_BY_REQUEST}{not transcript.is_agents_own:d}"
    marks = (other_side + mark[2:] for mark in transcript.marks if mark.startswith(_BY_REQUEST))
    return {key for mark in marks for key in sessions.marked.get(mark, ())}


def _answering_alike(sessions: ChatRows, transcript: Transcript) -> list[Transcript]:
    marks = (mark for mark in transcript.marks if not mark.startswith(_BY_REQUEST))
    return [sessions.transcripts[key] for key in {k for m in marks for k in sessions.marked[m]}]
