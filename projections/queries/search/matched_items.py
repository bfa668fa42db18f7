"""What a match of the index stands for in a view, if it still counts there."""

from collections.abc import Iterable

import msgspec

from loregraph.projections.chats.rows import Place, Transcript
from loregraph.projections.code.ua_graph import spot_of
from loregraph.projections.code.view import Spot
from loregraph.projections.git.history import Commit
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.queries.lessons.drawn import adopted_by, drawn_lesson
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.queries.lessons.recorded import recorded_lesson
from loregraph.projections.search.documents import FOREIGN_PREFIX, session_title
from loregraph.projections.search.reader import Match
from loregraph.projections.view import View

_MOST_COPIES = 5


class MatchedItem(msgspec.Struct, frozen=True, gc=False):
    id: str
    """Matches with one id would make the same hit."""
    thing: Spot | str | Commit | Place | Transcript | Entity | Lesson
    """A `str` is a file that matched by its path, and a `Place` is a turn."""

    def lesson(self, view: View) -> Lesson | None:
        """Whether an analyser drew it or somebody recorded it. A rule is none."""
        if isinstance(self.thing, Entity):
            return recorded_lesson(view, self.thing.key)
        thing = self.thing
        return thing if isinstance(thing, Lesson) and thing.kind == "lesson" else None

    def kind(self, view: View) -> str | None:
        """Of a lesson or a rule, whoever wrote it."""
        found = self.thing if isinstance(self.thing, Lesson) else self.lesson(view)
        return found.kind if found else None


def items_of(view: View, match: Match) -> list[MatchedItem]:
    """A turn or a section of a file may stand in several places."""
    kind, key = match.kind, match.key
    if key == FOREIGN_PREFIX:
        return _in_code(view, _summarised(view, match))
    if match.position == 0 and key.startswith("#"):
        return _in_code(view, view.code.sections.get(key, ()))
    if kind == "turn":
        sessions = view.state.sessions
        return [MatchedItem(sessions.turn_name(place, key), place) for place in view.places(key)]
    if kind == "file" and view.shows_file(key):
        return [MatchedItem(f"file:{key}", key)]
    if kind == "commit" and (commit := view.commit(key)):
        # A commit is seen again if its message is masked otherwise, or its clone is deepened.
        is_current = view.at is not None or commit.position == match.position
        return [MatchedItem(f"commit:{key}", commit)] if is_current else []
    if kind == "entity" and (entity := _entity_showing(view, match)):
        own = adopted_by(view, entity)
        return [MatchedItem(own.id, own) if own else MatchedItem(f"entity:{entity.key}", entity)]
    if kind in ("lesson", "rule") and (lesson := drawn_lesson(view, key)):
        return [MatchedItem(lesson.id, lesson)]
    if kind == "session" and (chat := _chat_titled(view, match)):
        return [MatchedItem(f"session:{chat.session_id}", chat)]
    return []


def _in_code(view: View, spots: Iterable[Spot]) -> list[MatchedItem]:
    if view.scope:
        spots = [spot for spot in spots if view.in_scope(spot[0])]
    items = []
    for spot in sorted(spots)[:_MOST_COPIES]:
        path, number = spot
        facts = view.code.files[path].facts
        if facts and 0 <= number < len(facts.symbols):
            name = f"symbol:{path}:{facts.symbols[number].qualname}"
        else:
            # One hit for each text file is enough: its best passage.
            name = f"file:{path}" if facts or number < 0 else f"doc:{path}"
        items.append(MatchedItem(name, spot))
    return items


def _summarised(view: View, match: Match) -> list[Spot]:
    """The code that a node of an imported graph tells of."""
    if match.position != view.ua_graph.position:
        return []
    path, name = spot_of(view.ua_graph.document["nodes"][match.part]) or ("", "")
    if (content := view.code.files.get(path)) is None:
        return []
    named = (n for n, one in enumerate(content.symbols) if name in (one.name, one.qualname))
    return [(path, next(named, -1))]


def _entity_showing(view: View, match: Match) -> Entity | None:
    """The entity, if it shows the write that matched."""
    row = view.state.knowledge.edits.get(match.key)
    if row is None or row.key is None or not (entity := view.knowledge.entity(row.key)).alive:
        return None
    write = row.edit.writes[match.part]
    shown = entity.shown.get(write.slot)
    return entity if shown and shown.write.hash == write.hash else None


def _chat_titled(view: View, match: Match) -> Transcript | None:
    key, _, title = match.key.rpartition("\n")
    chat = view.transcript(key)
    if view.at is not None:
        return chat if match.position <= view.at else None
    return chat if chat and session_title(chat.title, chat.path) == title else None
