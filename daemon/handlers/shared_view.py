"""The view from which an answer may be published."""

from collections.abc import Container

from loregraph.daemon.formats.chats import specstory
from loregraph.daemon.formats.chats.base import KnownChat
from loregraph.daemon.git.blobs import read_blobs
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.sources.chats.reader import drafted
from loregraph.events.support import limits
from loregraph.events.support.files import decode_text
from loregraph.projections.view import SharedView, View


def shared_view(call: Call, whole: View, hidden_edits: Container[str]) -> SharedView:
    return SharedView(whole, hidden_edits, _committed(call))


def _committed(call: Call) -> dict[str, Container[str]]:
    """By transcript, the turns that HEAD has. The rest of a chat is private."""
    with call.ledger.reading():
        files = call.checked_out().files
        chats = [
            (chat.key, files[chat.path], chat.hash, set(chat.turns))
            for chat in call.ledger.state.sessions.transcripts.values()
            if chat.checkout == call.checkout and chat.path in files
        ]
    found: dict[str, Container[str]] = {}
    stored = read_blobs(call.git, [blob for _, blob, _, _ in chats], limits.TRANSCRIPT_BYTES)
    for (key, _, known, turns), (_, raw) in zip(chats, stored, strict=True):
        if isinstance(raw, bytes):
            parsed = specstory.parse(decode_text(raw), KnownChat(hash=known))
            found[key] = turns if parsed.hash == known else {at.turn for at in drafted(parsed)[1]}
    return found
