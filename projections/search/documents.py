"""What each event adds to the index. It depends on the event alone."""

import posixpath
from collections.abc import Iterable

import msgspec

from loregraph.events.log.chain import Record
from loregraph.events.support.paths import (
    AIDER_HISTORY,
    CCKMS_FOLDER,
    CHECKPOINT,
    EXPORT_FOLDER,
    is_in_specstory,
)
from loregraph.events.types import authored, observed, registers
from loregraph.events.types.base import Event
from loregraph.events.types.lessons import LessonDrawn
from loregraph.projections.chats.rows import transcript_key
from loregraph.projections.chats.titles import slug_of
from loregraph.projections.code.ua_graph import MADE_BY, spot_of
from loregraph.projections.search.passages import passages

FOREIGN_PREFIX = "/foreign"
_SEARCHED_FIELDS = (
    registers.NAME,
    registers.TYPE,
    registers.TAGS,
    registers.ABOUT,
    registers.OBSERVATION,
)
_PROSE_EXTRAS = ("description", "problem", "quick_reference", "solution")
_KNOWLEDGE_PLACES = (EXPORT_FOLDER, CHECKPOINT, f"{CCKMS_FOLDER}/")


class Document(msgspec.Struct, frozen=True, gc=False):
    kind: str
    key: str
    position: int
    part: int = 0
    title: str = ""
    body: str = ""
    aside: str = ""
    """Counts for little: tool output and an agent's thinking."""
    recurs: bool = False
    """Later events may yield it again, and it is indexed once."""
    time_ms: int | None = None
    """Of a turn."""

    @property
    def words(self) -> tuple[str, str, str]:
        return self.title, self.body, self.aside


def documents(record: Record, event: Event | None) -> list[Document]:
    position = record.position
    match event:
        case observed.CommitSeen():
            subject, _, body = event.message.partition("\n")
            # A file that no checkout of this clone has had is still found with `--as-of`.
            added = [change.path for change in event.changes if change.status in "AR"]
            message = Document("commit", event.sha, position, title=subject, body=body)
            return [message, *file_documents(added, position)]
        case observed.TurnSeen():
            return [
                Document(
                    "turn",
                    record.id,
                    position,
                    part,
                    body="\n".join(b.text for b in blocks if b.kind in ("prose", "call")),
                    aside="\n".join(b.text for b in blocks if b.kind in ("output", "thinking")),
                    time_ms=record.occurred_ms,
                )
                for part, blocks in enumerate(passages(event))
            ]
        case observed.TranscriptRead() if title := session_title(event.title, event.path):
            key = f"{transcript_key(event.checkout, event.path)}\n{title}"
            return [Document("session", key, position, body=title, recurs=True)]
        case authored.EntityEdited() if event.key != registers.DOCUMENT_KEY:
            # One for each write, so that a write that loses takes its words with it.
            names = (write.value for write in event.writes if write.field == registers.NAME)
            name = next(names, event.key)
            return [
                Document("entity", record.id, position, part, title=name, body=text)
                for part, write in enumerate(event.writes)
                if is_searched(write)
                for text in ["" if write.field == registers.NAME else text_of(write)]
            ]
        case observed.ForeignGraphRead() if event.graph:
            return [
                Document(
                    "symbol" if spot[1] else "file", FOREIGN_PREFIX, position, part, spot[1], said
                )
                for part, node in enumerate(event.graph["nodes"])
                if MADE_BY not in node and (spot := spot_of(node))
                for said in [" ".join([node.get("summary") or "", *(node.get("tags") or ())])]
            ]
        case observed.CheckoutChanged():
            return file_documents((path for path, blob in event.files.items() if blob), position)
        case LessonDrawn(kind="lesson" | "rule", is_mishap=False) if event.title:
            errors = (line for line in event.errors if line not in event.problem)
            body = "\n".join((event.problem, *errors, event.fix, *event.failed_attempts))
            return [Document(event.kind, record.id, position, title=event.title, body=body)]
    return []


def file_documents(paths: Iterable[str], position: int) -> list[Document]:
    return [
        Document("file", path, position, title=posixpath.basename(path), body=path, recurs=True)
        for path in paths
        if not is_ours(path)
    ]


def is_searched(write: authored.Write) -> bool:
    if write.field == registers.EXTRA:
        return write.key in _PROSE_EXTRAS and bool(text_of(write))
    return write.value is not None and write.field in _SEARCHED_FIELDS


def text_of(write: authored.Write) -> str:
    if write.field == registers.OBSERVATION:
        return registers.observation_text(write.value)
    if write.field == registers.RELATION and write.value:
        return f"{registers.relation_type(write.value)} {write.value.get('to')}"
    return _words_in(write.value)


def _words_in(value: object) -> str:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return ", ".join(filter(None, map(_words_in, items)))
    return "" if value is None else str(value)


def is_ours(path: str) -> bool:
    """Files that answers cite for what they hold, never as files of the project."""
    return is_in_specstory(path) or path.startswith((*_KNOWLEDGE_PLACES, AIDER_HISTORY))


def session_title(title: str | None, path: str) -> str:
    """The words that it is found by. Many transcripts have no title, and a slug for a name."""
    return title if title and title.strip("0123456789_:TZ -") else slug_of(path)
