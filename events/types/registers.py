"""The fields of an entity, and how keys and hashes are made. All of this is a stored format."""

import hashlib
import unicodedata
from collections.abc import Iterable
from typing import Any

from loregraph.events.support.ordering import ordered_json
from loregraph.events.types.authored import Write

ALIVE = "alive"
NAME = "name"
TYPE = "type"
SIGNIFICANCE = "significance"
TAGS = "tags"
ABOUT = "about"
ANCHOR = "anchor"
"""For each place in `about`, what its code held when this was last stated."""
OBSERVATION = "observation"
RELATION = "relation"
EVIDENCE = "evidence"
EXTRA = "extra"
"""Another tool's field, kept as `{"is": value}` so that its null is not taken for empty."""
RESET = "reset"
"""Written by an `add` whose author saw the entity deleted; hides all older writes."""
FOREIGN_VERSION = "foreign_version"
"""Written by each version from another tool; hides the observations of older ones."""
SEQUENCE = "sequence"
"""The keys of the observations, in their order. Those that it lacks follow, oldest first."""
CONFIRMED = "confirmed"
"""The hash of what the entity said when somebody vouched for it. It is never shared."""

BOOKKEEPING = (ALIVE, RESET, FOREIGN_VERSION, SEQUENCE, CONFIRMED)

DOCUMENT_KEY = ""
"""No entity can have this key. Its registers hold the top-level fields of foreign exports."""
DEFAULT_TYPE = "Note"
LESSON = "Lesson"
CONVENTION = "Convention"
SUPERSEDES = "supersedes"
"""The relation from what holds now to what it replaced."""
STANDS_FOR = "stands_for"
"""The extra that holds the id of the drawn lesson or rule, or the chat, that it was made from."""
INSIGHT = "insight"
"""The extra that holds an entity's insight document, as markdown."""
LLM_INPUT = "llm_input"
"""The extra that holds what a model made of a finding, with the hash of what it was shown."""
ONTOLOGY = "ontology"
"""The extra that holds a finding's class, and the ontology that defines it."""
UPPER_ONTOLOGY = "upper"
SESSION_RECORD = "cckms"
"""The extra that holds a troubleshooting session's whole record."""


def key_of(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
        return " ".join(text.split())
    return " ".join(text.lower().split())


def is_lesson_type(value: Any) -> bool:
    return isinstance(value, str) and key_of(value) == key_of(LESSON)


def hash_value(value: Any) -> str:
    return hashlib.sha256(ordered_json(value)).hexdigest()[:12]


def observation_text(value: Any) -> str:
    """An observation is a string, or another tool's object that usually has a `content`."""
    content = value.get("content") if isinstance(value, dict) else value
    return content if isinstance(content, str) else ordered_json(value).decode()


def relation_type(value: dict[str, Any]) -> str:
    return str(value.get("relationType") or "")


def relation_key(kind: str, target: str) -> str:
    return f"{key_of(kind)}\t{key_of(target)}"


def relation_target(slot_key: str) -> str:
    return slot_key.partition("\t")[2]


def slot_key(field: str, value: Any) -> str:
    """The key that a value of a many-valued field is filed under."""
    if field == OBSERVATION:
        return hashlib.sha256(key_of(observation_text(value)).encode()).hexdigest()[:16]
    if field == RELATION:
        return relation_key(relation_type(value), value["to"])
    return hash_value(value) if field == EVIDENCE else ""


def write(field: str, value: Any, *, key: str | None = None, order: int = 0) -> Write:
    key = slot_key(field, value) if key is None else key
    return Write(field=field, key=key, value=value, order=order, hash=hash_value(value))


def write_extra(name: str, value: Any) -> Write:
    return write(EXTRA, {"is": value}, key=name)


def in_order(writes: Iterable[Write]) -> tuple[Write, ...]:
    """One order, so that equal writes make the same event."""
    return tuple(sorted(writes, key=lambda w: (w.field != NAME, w.field, w.order, w.key, w.hash)))


def fault_in_value(field: str, value: Any) -> str | None:
    """Why a value from a file cannot go in this field, if it cannot."""
    if field == ALIVE:
        fits = isinstance(value, bool)
    elif field == NAME:
        fits = isinstance(value, str) and bool(key_of(value))
    elif value is None:
        fits = True
    elif field == TYPE:
        fits = isinstance(value, str)
    elif field in (TAGS, ABOUT, SEQUENCE):
        fits = isinstance(value, list) and all(isinstance(item, str) for item in value)
    elif field == OBSERVATION:
        fits = isinstance(value, str | dict)
    elif field == RELATION:
        ends = (value.get("from"), value.get("to")) if isinstance(value, dict) else (None,)
        fits = all(isinstance(end, str) for end in ends)
    elif field == EXTRA:
        fits = isinstance(value, dict) and "is" in value
    else:
        fits = field != EVIDENCE or isinstance(value, dict)
    if fits:
        return None
    return f"its {field} cannot be {ordered_json(value)[:60].decode(errors='ignore')}"
