"""What the team would tell any agent: its rules, its decisions and its working commands."""

from collections.abc import Iterable
from typing import NamedTuple

from loregraph.events.replies import Hit
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.lessons.labelled import observations_in, split_label
from loregraph.projections.queries.commands import Declared, of_each_purpose, working_commands
from loregraph.projections.queries.knowledge.adoption import title_of
from loregraph.projections.queries.knowledge.overviews import overviews
from loregraph.projections.queries.lessons.rules import standing_rules
from loregraph.projections.queries.lessons.superseded import Successors
from loregraph.projections.view import SharedView

_MOST_COMMANDS = 8
# Below this, what analysis calls a decision is mostly a choice for one task.
_LEAST_FOUND_SIGNIFICANCE = 7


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
