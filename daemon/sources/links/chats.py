"""What a session did that a commit could have come from, and where its files are."""

import posixpath
import re
from collections import Counter
from collections.abc import Container, Iterator

import msgspec

from loregraph.projections.chats.edits import file_name
from loregraph.projections.chats.sessions import Session, Sessions, Transcript
from loregraph.projections.state import State

_MOST_TURNS_BACK = 4
_ABSOLUTE = r"/|~/|[A-Za-z]:/"


class Act(msgspec.Struct, frozen=True, gc=False):
    """A turn that wrote files, or may have made a commit."""

    turn: str
    position: int
    time_ms: int | None
    is_timed: bool
    """If not, `time_ms` is the last time that the chat gave before it."""
    written: tuple[str, ...]
    commits: bool
    lead: int | None = None
    """The position of the agent's remark that announced it."""


class Chat(msgspec.Struct, frozen=True):
    transcripts: tuple[str, ...]
    """The paths of its copies."""
    acts: tuple[Act, ...]
    span: tuple[int, int] | tuple[None, None] = (None, None)
    """The times of its first and last act, if all have one."""

    def names(self) -> set[str]:
        return {file_name(mention) for act in self.acts for mention in act.written}


class File(msgspec.Struct, frozen=True):
    path: str
    is_sure: bool
    """If not, it may be a namesake in another project."""


def chat_of(state: State, session: Session) -> Chat:
    sessions, acts = state.sessions, []
    for transcript, index in sessions.turns_of(session):
        turn = sessions.turns[turn_id := transcript.turns[index]]
        commits = turn_id in state.links.committing
        if turn.written or commits:
            time_ms = sessions.place_of(transcript, index).time_ms or transcript.started_ms
            when, lead = (time_ms, turn.is_timed), _lead(sessions, transcript, index)
            acts.append(Act(turn_id, turn.position, *when, turn.written, commits, lead))
    paths = {sessions.transcripts[key].path for key in session.transcripts}
    times = [act.time_ms for act in acts if act.time_ms is not None]
    span = (min(times), max(times)) if times and len(times) == len(acts) else (None, None)
    return Chat(tuple(sorted(paths)), tuple(acts), span)


def _lead(sessions: Sessions, transcript: Transcript, index: int) -> int | None:
    for turn_id in reversed(transcript.turns[max(index - _MOST_TURNS_BACK, 0) : index]):
        if (turn := sessions.turns[turn_id]).by_person:
            break
        is_call = turn.read or turn.written or turn.opening.startswith("<")
        if turn.role == "agent" and turn.chars and not is_call:
            return turn.position
    return None


def find_files(chat: Chat, known: Container[str]) -> dict[str, File]:
    """The file behind each path that the chat wrote to.

    The checkout's folder on its author's machine is the one that explains most of the paths.
    """
    base = next((p.partition(".specstory/")[0] for p in chat.transcripts if ".specstory/" in p), "")
    mentions = sorted({mention for act in chat.acts for mention in act.written})
    readings = {
        mention: [(root, path) for root, path in _readings(mention, base) if path in known]
        for mention in mentions
    }
    votes = Counter(root for options in readings.values() for root, _ in options if root)
    home = min(votes, key=lambda root: (-votes[root], len(root), root), default="")
    files = {}
    for mention, options in readings.items():
        if options:
            root, path = next((option for option in options if option[0] == home), options[0])
            files[mention] = File(path, root in ("", home))
    return files


def _readings(mention: str, base: str) -> Iterator[tuple[str, str]]:
    """Each folder that could be the checkout, with the path in it; no folder if that is plain."""
    spelled = posixpath.normpath(mention.replace("\\", "/").removeprefix("file://"))
    if not re.match(_ABSOLUTE, spelled):
        yield "", posixpath.normpath(base + spelled)
        if spelled.startswith(base):
            yield "", spelled
    elif base and f"/{base}" in spelled:
        yield "", base + spelled.rpartition(f"/{base}")[2]
    else:
        parts = spelled.split("/")
        for start in range(1, len(parts)):
            root, tail = "/".join(parts[:start]) + "/", "/".join(parts[start:])
            yield root, tail
            if base:
                yield root, base + tail
