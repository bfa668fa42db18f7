"""What the team would tell any agent: its rules, its decisions and its working commands."""

import functools
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from loregraph.events.replies import Hit
from loregraph.events.types.registers import key_of
from loregraph.projections.chats.rows import Place
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.knowledge.merged_entities import MergedEntities, shared_but
from loregraph.projections.lessons.labelled import observations_in, split_label
from loregraph.projections.queries.commands import Declared, of_each_purpose, working_commands
from loregraph.projections.queries.knowledge.adoption import title_of
from loregraph.projections.queries.knowledge.overviews import overviews
from loregraph.projections.queries.lessons.rules import standing_rules
from loregraph.projections.queries.lessons.superseded import Successors
from loregraph.projections.view import View

_MOST_COMMANDS = 8
# Below this, what analysis calls a decision is mostly a choice for one task.
_LEAST_FOUND_SIGNIFICANCE = 7


class SharedView(View):
    """Only what teammates have too, so that nothing private adds to an answer or takes from it."""

    def __init__(
        self, committed: View, hidden_edits: Container[str], chats: Mapping[str, Container[str]]
    ) -> None:
        """`chats` are the turns that HEAD has, by their transcript's key."""
        super().__init__(committed.state, committed.checkout, committed.state.position)
        self.code, self.strangers_chats = committed.code, committed.strangers_chats
        self._hidden_edits, self._chats = hidden_edits, chats

    @functools.cached_property
    def knowledge(self) -> MergedEntities:
        return self.state.knowledge.merged(shared_but(self._hidden_edits))

    def has_place(self, place: Place) -> bool:
        if place.transcript not in self._chats or place.until is not None:
            return False
        return self.chat_of(place).turns[place.index] in self._chats[place.transcript]


class Statement(NamedTuple):
    title: str
    """Empty if the words say it all."""
    words: list[str]
    about: list[str]


class Guidance(NamedTuple):
    """Each list has the most important first."""

    rules: list[Statement]
    decisions: list[Statement]
    commands: list[Hit]


def guidance(view: SharedView, declared: Iterable[Declared], limit: int) -> Guidance:
    """With one more than `limit` of the rules and of the decisions, if there are more."""
    rules = [
        _stated(view.knowledge.entity(hit.id.removeprefix("entity:")))
        if hit.kind == "entity"
        else Statement("", [hit.snippet], [])
        for hit in standing_rules(view, limit + 1)[: limit + 1]
    ]
    decided = [
        one
        for one in overviews(view)
        if key_of(one.type).endswith("decision")
        if one.source == "manual" or (one.significance or 0) >= _LEAST_FOUND_SIGNIFICANCE
    ]
    decided.sort(key=lambda d: (d.source == "auto", -(d.significance or 5), -d.created_ms, d.key))
    successors, decisions = Successors(view), list[Statement]()
    for one in decided:
        if len(decisions) <= limit and not successors.of(one.id):
            decisions.append(_stated(view.knowledge.entity(one.key)))
    commands = of_each_purpose(working_commands(view, declared), _MOST_COMMANDS)
    return Guidance(rules, decisions, commands)


def _stated(entity: Entity) -> Statement:
    labelled = map(split_label, observations_in(entity))
    words = [said for label, said in labelled if label != "title"]
    # After its first observation, analysis only tells where it found that.
    return Statement(title_of(entity), words[:1] if entity.is_derived else words, entity.about)
