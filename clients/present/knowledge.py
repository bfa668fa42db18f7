"""The pages of show, history and the verbs that edit an entity."""

from collections.abc import Iterator
from typing import Any

import msgspec

from loregraph.clients.present.catalog import presents
from loregraph.clients.present.hits import PRIVATE, result
from loregraph.clients.present.inline import (
    BlockQuote,
    Code,
    Either,
    OwnWords,
    Quote,
    Style,
    Styled,
    Text,
    aside,
    joined,
    listed,
    names,
    within_budget,
)
from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.clients.present.wording import cited, moment, nothing
from loregraph.events.replies import Edited, Entity, History, Listed, Shown, Written
from loregraph.events.requests.base import USUAL_LIMIT
from loregraph.events.requests.knowledge import (
    Add,
    Confirm,
    Correct,
    Forget,
    GetHistory,
    ListMemory,
    Relate,
    Share,
    Show,
)
from loregraph.events.support.wording import counted, flat, shortened

_MOST_LISTED = 10
_SHOWN_CHARS = 5000
_OBSERVATION_CHARS = 300
_VALUE_CHARS = 500
_PROSE_FIELDS = ("description", "problem", "solution", "quick_reference")
_ALL_PRIVATE = "This change is private: it stays in this clone, and there is nothing to commit."
_EVENTS = {
    ("alive", False): "forgot it",
    ("reset", True): "began it anew",
    ("foreign_version", True): "imported a new version of it",
}


@presents(Show)
def show(request: Show, reply: Shown) -> Page:
    entity = reply.entity
    chars = _SHOWN_CHARS * max(request.limit, USUAL_LIMIT) // USUAL_LIMIT
    room = max(chars // max(len(entity.observations), 1), _OBSERVATION_CHARS)
    page = _entity_page(entity, room)
    page.for_more = "Raise `limit`, or name fewer lines."
    return page


@presents(ListMemory)
def list_memory(_: ListMemory, reply: Listed) -> Page:
    items = [result(hit) for hit in reply.results]
    section = Section(Either(agent="Newest first"), items, has_more=reply.truncated)
    none = None if items else nothing(reply, "Nothing of that kind is remembered.")
    return Page([none, section], Either(agent="What is remembered"))


@presents(Add, Correct, Relate, Share)
def add(_: Add | Correct | Relate | Share, reply: Edited) -> Page:
    return edited_page("Remembered", reply)


@presents(Confirm)
def confirm(_: Confirm, reply: Edited) -> Page:
    return edited_page("Confirmed", reply)


@presents(Forget)
def forget(_: Forget, reply: Edited) -> Page:
    return edited_page("Forgot a part of", reply)


def edited_page(done: str, reply: Edited) -> Page:
    if reply.entity.forgotten:
        page = Page([], ("Forgot ", Quote(reply.entity.name), "."))
    else:
        page = _entity_page(reply.entity, _OBSERVATION_CHARS)
        page.title = (Either(agent=f"{done} "), page.title)
    if reply.file:
        sharing = ("This changes shared knowledge: commit ", Code(reply.file), " to share it.")
        page.blocks.append(Styled(sharing, "dim"))
    elif reply.private:
        page.blocks.append(Styled(_ALL_PRIVATE, "dim"))
    if reply.documents:
        page.blocks.append(("Insight documents written: ", names(reply.documents, 3), "."))
    page.for_more = "`loregraph show` prints them all."
    return page


def _entity_page(entity: Entity, observation_chars: int) -> Page:
    # Imported here, as it loads OpenSSL, which no query needs.
    from loregraph.events.types.registers import INSIGHT

    def marks(is_private: bool) -> list[Text]:
        """Of a private entity, its title says it once."""
        return [PRIVATE] if is_private and not entity.private else []

    def marked(text: Text, is_private: bool) -> Text:
        return (text, " (", PRIVATE, ")") if text and marks(is_private) else text

    def field(name: str, text: Text) -> Text:
        return marked(text, name in entity.private_fields)

    def each(texts: list[str], private: list[str]) -> Text:
        return within_budget(
            [marked(Code(text, 100), text in private) for text in texts], _MOST_LISTED
        )

    traits = [
        field("type", entity.type and Code(entity.type, 60)),
        field("significance", f"significance {entity.significance}" if entity.significance else ""),
        PRIVATE if entity.private else None,
        "stale" if entity.stale else None,
        "confirmed" if entity.confirmed else None,
        "superseded" if entity.superseded_by else None,
    ]
    observations = [
        Item(BlockQuote(text, observation_chars), marks=marks(text in entity.private_observations))
        for text in entity.observations
    ]
    relations = [
        Item(
            (Quote(tie.source), Styled(f" —{tie.type}→ ", "dim"), Quote(tie.target)),
            marks=marks(tie in entity.private_relations),
        )
        for tie in entity.relations
    ]
    places = [
        marked(cited(item), item in entity.private_evidence)
        for item in entity.evidence
        if not item.author
    ]
    prose = {name: _words(entity.fields.get(name)) for name in _PROSE_FIELDS}
    facts = {name: field(name, text and Quote(text, 400)) for name, text in prose.items()} | {
        "tags": each(entity.tags, entity.private_tags),
        "about": each(entity.about, entity.private_about),
        "stale": " ".join(entity.stale_because),
        "evidence": listed(places, _MOST_LISTED),
        "insight": field(INSIGHT, _insight(entity.fields.get(INSIGHT))),
        "by": ", ".join(item.author for item in entity.evidence if item.author),
        "updated": (entity.updated or "")[:10],
    }
    blocks: list[Block] = [
        entity.superseded_by and ("It no longer holds: see ", Code(entity.superseded_by, 200), "."),
        Section(Either(agent="Observations"), observations, bullet="-"),
        Section(Either(agent="Relations"), relations),
    ]
    for name, text in facts.items():
        blocks.append(text and (Styled(f"  {name.replace('_', ' ')}: ", "dim"), text))
    return Page(blocks, (Quote(entity.name), aside(joined(", ", traits))))


def _insight(document: object) -> Text:
    if not isinstance(document, str) or not document:
        return None
    size = counted(len(document.splitlines()), "line")
    return (f"a document of {size}", Either(person=", which --json has as fields.insight"))


@presents(GetHistory)
def history(request: GetHistory, reply: History) -> Page:
    items = [_write(write) for write in _news(reply.writes)]
    section = Section("Writes, newest first", items[::-1], has_more=reply.truncated)
    return Page([section], Either(agent=("History of ", Quote(request.name))))


def _news(writes: list[Written]) -> Iterator[Written]:
    """Every `add` repeats the name and that it is alive, which is news only the first time."""
    spellings = set()
    for write in writes:
        if write.field == "name" and str(write.value) not in spellings:
            spellings.add(str(write.value))
            yield write
        elif write.field not in ("name", "alive") or write.value is False:
            yield write


def _write(write: Written) -> Item:
    when, private = moment(write.time), "privately" if write.visibility == "private" else None
    who = [OwnWords(write.author, 80), private, f"position {write.position}"]
    edit = Either(person=joined("  ", [when, *who]), agent=(when, " (", joined(", ", who), ")"))
    word, colour, why = _outcome(write)
    outcome = Either(person=Styled(word.ljust(8), colour), agent=word and f"{word}: ")
    return Item((outcome, _change(write)), marks=[why], shared=edit)


def _outcome(write: Written) -> tuple[str, Style, Text]:
    # A name loses to its own repetition, which is no loss.
    if write.field == "name":
        return "", "dim", None
    if not write.counts:
        return "undone", "red", "its file is out of reach"
    if not write.won:
        return "lost", "yellow", "a newer write won"
    return "won", "green", "hidden now" if write.hidden else None


def _change(write: Written) -> Text:
    if isinstance(write.value, bool) and (write.field, write.value) in _EVENTS:
        return _EVENTS[write.field, write.value]
    if write.field == "confirmed":
        return "confirmed it"
    value = write.removed if write.value is None else write.value
    if write.field == "relation" and isinstance(value, dict):
        value = f"{value.get('relationType') or ''} {value.get('to')}"
    elif write.field == "observation" and isinstance(value, dict):
        value = value.get("content", value)
    said = Quote(shortened(flat(_words(value)), _VALUE_CHARS), _VALUE_CHARS)
    return ("removed " if write.value is None else "", OwnWords(write.field, 40), ": ", said)


def _words(value: Any) -> str:
    """Any JSON value, to be read."""
    match value:
        case dict():
            parts = ((name, _words(item)) for name, item in value.items())
            return "; ".join(f"{name}: {text}" for name, text in parts if text)
        case list():
            return ", ".join(map(_words, value))
        case str() | None:
            return value or ""
        case _:
            return msgspec.json.encode(value).decode()
