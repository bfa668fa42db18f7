"""What the state itself says is missing from its answers."""

import itertools
from collections import Counter

import msgspec

from loregraph.events import replies
from loregraph.events.support.wording import counted
from loregraph.events.types.observed import Detail
from loregraph.projections.chats.rows import ChatRows
from loregraph.projections.state import State

_MISSING: dict[Detail, str] = {
    "cut": "History is cut: this is a shallow clone. `git fetch --unshallow` brings the rest.",
    "exact-renames": "Blobs are missing from this partial clone, so in {count} commits an edited "
    "and renamed file counts as a new one.",
    "no-changes": "Trees are missing from this partial clone, so the changed files of {count} "
    "commits are unknown.",
}
_GONE = "A cited chat's file is gone. `show`, given its PATH:LINES, reads it from the log."


def history_caveats(state: State) -> list[str]:
    details = Counter(state.history.partial.values())
    return [text.format(count=details[key]) for key, text in _MISSING.items() if details[key]]


def lost_files(count: int) -> list[str]:
    files = counted(count, "file")
    return [f"git lacks the text of {files} of that time, which was not searched."] * bool(count)


def unread_events(state: State) -> list[str]:
    return [
        f"{counted(count, 'event')} of type {name} came from a newer loregraph. What it wrote is "
        "kept, and will count after an upgrade."
        for name, count in sorted(state.unread.items())
    ]


def mark_gone(answer: replies.Answer, sessions: ChatRows) -> None:
    """Have its evidence say which chats are only in the log."""
    if not sessions.gone:
        return
    gone = {sessions.transcripts[key].path for key in sessions.gone}
    gone -= {t.path for t in sessions.transcripts.values() if t.present and not t.gone}
    parts = (part if isinstance(part, list) else [part] for part in msgspec.structs.astuple(answer))
    items = itertools.chain.from_iterable(parts)
    citing = [one for one in items if isinstance(one, replies.Hit | replies.Entity)]
    for one in citing:
        one.evidence = [
            msgspec.structs.replace(item, gone=True) if item.path in gone else item
            for item in one.evidence
        ]
    is_cited = any(item.gone for one in citing for item in one.evidence)
    answer.notes += [_GONE] if is_cited and not isinstance(answer, replies.Shown) else []
