"""Whatever a name or a hit's id stands for, with its whole text, in the shape of an entity."""

from collections.abc import Iterator

from loregraph.events.log.reader import LogReader
from loregraph.events.replies import Entity, Hit
from loregraph.events.support import limits
from loregraph.events.support.errors import ambiguous
from loregraph.events.types.observed import CommitSeen
from loregraph.events.types.registers import key_of
from loregraph.events.types.values import Evidence
from loregraph.projections.queries.chats.by_name import read_chat
from loregraph.projections.queries.code.hits import commit_hit, file_hit, passage_hit, symbol_hit
from loregraph.projections.queries.knowledge import entities
from loregraph.projections.queries.knowledge.adoption import adopter, title_of
from loregraph.projections.queries.lessons.by_name import (
    as_entity,
    entity_name,
    is_hash,
    lesson_named,
)
from loregraph.projections.queries.lessons.patterns import patterns
from loregraph.projections.queries.lessons.superseded import Successors
from loregraph.projections.view import View

CODE_KINDS = ("file", "symbol", "doc")
_MOST_PATHS = 200


def named(view: View, log: LogReader, name: str) -> Entity:
    """Anything but code, whose text is not in the log."""
    if not view.knowledge.entity(key_of(name)).alive and (
        found := _commit(view, log, name) or _pattern(view, name) or _chat(view, log, name)
    ):
        return found
    if lesson := lesson_named(view, name):
        entity = as_entity(view, lesson)
    else:
        entity = entities.show(view, name := entity_name(view, name)).entity
    if successor := Successors(view).of(lesson.id if lesson else f"entity:{key_of(name)}"):
        entity.superseded_by = successor.name
    return entity


def code_named(view: View, name: str) -> Hit | None:
    """A file, a symbol or a passage. Of a file that is not indexed, the snippet says why."""
    kind, _, place = name.partition(":")
    if kind not in CODE_KINDS or view.knowledge.entity(key_of(name)).alive:
        return None
    files = view.code.files
    if place in files or view.has_file(place):
        why = view.code.skipped.get(place, "it is not indexed")
        return file_hit(place, f"Its text is not shown: {why}.")
    for path, part in place_named(view, place):
        for symbol in files[path].symbols if kind == "symbol" else ():
            if symbol.qualname == part:
                return symbol_hit(view, path, symbol)
        for section in files[path].sections if kind == "doc" else ():
            if str(section.first_line) == part:
                return passage_hit(path, section, "")
    return None


def place_named(view: View, place: str) -> Iterator[tuple[str, str]]:
    """Each way to read it as a file and a part of that. Both may have a colon."""
    if place in view.code.files:
        yield place, ""
    for at, char in enumerate(place[: 10 * limits.NAME_CHARS]):
        if char == ":" and place[:at] in view.code.files:
            yield place[:at], place[at + 1 :]


def with_text(hit: Hit, texts: list[str]) -> Entity:
    return Entity(
        name=hit.title,
        type=hit.id.partition(":")[0].capitalize(),
        observations=texts,
        evidence=hit.evidence,
        private=hit.private,
        updated=hit.time,
        fields={"id": hit.id},
    )


def _commit(view: View, log: LogReader, name: str) -> Entity | None:
    kind, _, digits = name.lower().partition(":")
    if kind != "commit" or not is_hash(digits):
        return None
    shas = [sha for sha in view.state.history.starting_with(digits) if view.commit(sha)]
    if shas[1:]:
        raise ambiguous(name, "commits", [f"commit:{sha}" for sha in shas])
    event = log.event_at(view.state.history.commits[shas[0]].position) if shas else None
    if not isinstance(event, CommitSeen):
        return None
    hit = commit_hit(view, event.sha)
    hit.evidence.append(Evidence(author=hit.author))
    entity = with_text(hit, [event.message.strip()])
    entity.about = [change.path for change in event.changes[:_MOST_PATHS]]
    return entity


def _pattern(view: View, name: str) -> Entity | None:
    found = patterns(view, limits.RESULTS).results if name.startswith("pattern:") else ()
    if (hit := next((hit for hit in found if hit.id == name), None)) is None:
        return None
    failed = (("Failed", attempt) for attempt in hit.failed_attempts or ())
    told = [("Problem", hit.problem), *failed, ("Fix", hit.fix)]
    return with_text(hit, [hit.snippet, *(f"{label}: {text}" for label, text in told if text)])


def _chat(view: View, log: LogReader, name: str) -> Entity | None:
    """What somebody noted of a whole chat comes before its turns."""
    if not (chat := read_chat(view, log, name)) or not (own := adopter(view, chat.fields["id"])):
        return chat
    chat.name, chat.tags, chat.significance = title_of(own), own.tags, own.significance
    if name.startswith("session:"):
        noted = entities.describe(view, own.key)
        chat.private_observations = noted.private_observations + chat.observations * chat.private
        chat.private_evidence = chat.evidence * chat.private
        chat.private_tags, chat.private_fields = noted.private_tags, noted.private_fields
        chat.observations[:0], chat.private = noted.observations, noted.private
    return chat
