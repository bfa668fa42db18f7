"""The texts that evidence points at. Files are read as they are committed."""

from collections.abc import Iterable

from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.git.runner import Git
from loregraph.daemon.workflows.task import World
from loregraph.events.replies import Evidence
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text
from loregraph.events.support.wording import first_few
from loregraph.events.types.observed import CommitSeen, TurnSeen
from loregraph.projections.text.excerpts import shorten

_QUOTED_CHARS = 700
_QUOTED_LINES = 60
_MOST_TURNS = 4


def quotes_of(world: World, evidence: Iterable[Evidence], *, private: bool) -> dict[Evidence, str]:
    """Without what cannot be read. Only for a private finding is an uncommitted chat quoted."""
    positions: dict[Evidence, list[int]] = {}
    blobs: dict[Evidence, str] = {}
    with world.reading() as view:
        sessions, files = view.state.sessions, view.state.checkout(view.checkout).files
        chats = {chat.path: chat for chat in sessions.transcripts.values()} if private else {}
        for item in evidence:
            if item.commit and (commit := view.commit(item.commit)):
                positions[item] = [commit.position]
            elif item.path and (chat := chats.get(item.path)):
                first, last = item.lines or (1, _QUOTED_LINES)
                places = (sessions.place_of(chat, index) for index in range(len(chat.turns)))
                positions[item] = [
                    sessions.turns[chat.turns[place.index]].position
                    for place in places
                    if place.first_line <= last and first <= place.last_line
                ][:_MOST_TURNS]
            elif item.path and item.path in files:
                blobs[item] = files[item.path]
    ledger = world.ledger
    events = ledger.log.events_at({position for each in positions.values() for position in each})
    texts = {
        item: "\n".join(_said(events[position]) for position in each)
        for item, each in positions.items()
    }
    git = Git(world.project.root)
    for blob, content in read_blobs(git, sorted({*blobs.values()}), limits.IMPORT_BYTES):
        # Masked whole, as a cut through a secret would leave a part that is not recognised.
        lines = ledger.as_stored(_text(content)).split("\n")
        for item in (item for item in blobs if blobs[item] == blob):
            first, last = item.lines or (1, _QUOTED_LINES)
            # A lone line says little without those after it.
            texts[item] = "\n".join(lines[first - 1 : max(last, first + 3)][:_QUOTED_LINES])
    return {item: shorten(text, _QUOTED_CHARS) for item, text in texts.items() if text.strip()}


def _text(content: bytes | int | None) -> str:
    try:
        return decode_text(content) if isinstance(content, bytes) else ""
    except LoregraphError:
        return ""


def _said(event: object) -> str:
    if isinstance(event, CommitSeen):
        paths = first_few([change.path for change in event.changes], 4)
        return f"{shorten(event.message, _QUOTED_CHARS - 150)} (Changed: {paths or 'nothing'})"
    if isinstance(event, TurnSeen):
        said = " ".join(block.text for block in event.blocks if block.kind == "prose")
        return f"{event.role}: {shorten(said, _QUOTED_CHARS // 2)}"
    return ""
