"""What `status` says of the chats that were not read whole."""

from collections.abc import Iterable, Iterator

from loregraph.daemon.sources.chats.reader import ChatReading, TranscriptFile
from loregraph.events.replies import Problem

_MOST_NAMED = 5


def problems_of(readings: Iterable[tuple[TranscriptFile, ChatReading]]) -> Iterator[Problem]:
    """One for each damaged chat, and one for all that an agent wrote and we do not know."""
    newer: dict[str, dict[str, list[str]]] = {}
    for file, reading in readings:
        if reading.fault:
            yield Problem(file.path, reading.fault)
        if reading.unknown and reading.event and reading.event.agent:
            newer.setdefault(reading.event.agent, {})[file.path] = reading.unknown
    for agent, by_path in newer.items():
        kinds = sorted({kind for kinds in by_path.values() for kind in kinds})
        named = ", ".join(kinds[:_MOST_NAMED]) + (" and more" if kinds[_MOST_NAMED:] else "")
        where = f"this chat and {len(by_path) - 1} more" if len(by_path) > 1 else "this chat"
        yield Problem(
            min(by_path),
            f"In {where}, {agent} wrote what this release does not know: {named}. The rest was"
            " read. Upgrade loregraph; a release that knows it reads the chats again.",
            notice=True,
        )
