"""The entity that a lesson, a rule or a chat starts as, and what a correction changes in it."""

from collections.abc import Sequence

import msgspec

from loregraph.events.support import limits
from loregraph.events.support.errors import bad_request
from loregraph.events.types import registers
from loregraph.events.types.registers import key_of
from loregraph.projections.chats.rows import Session
from loregraph.projections.knowledge.authoring import Addition
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.knowledge.merged_entities import MergedEntities
from loregraph.projections.lessons.labelled import (
    OUTCOMES,
    by_label,
    observations_in,
    split_label,
    verdict_of,
)
from loregraph.projections.queries.chats.by_name import as_entity as chat_entity
from loregraph.projections.queries.knowledge.adoption import mark_of, origin_of
from loregraph.projections.queries.lessons.by_name import as_entity
from loregraph.projections.queries.lessons.lesson import Lesson
from loregraph.projections.text.shortening import shorten
from loregraph.projections.view import View

_TYPES = {"Rule": registers.CONVENTION}
_TITLE_CHARS = 120
# One of each holds at a time, so a new one takes the former's place.
_SINGLE = ("title", "problem", "fix", "outcome")
# An outcome is that of a fix, and a correction of either rewrites the other.
_PARTS = ({"title"}, {"problem"}, {"fix", "outcome"})


def first_entity(view: View, thing: Lesson | Session) -> Addition:
    """All that it says now, as a private entity."""
    shown = as_entity(view, thing) if isinstance(thing, Lesson) else chat_entity(view, thing)
    return Addition(
        name=shown.name,
        type=_TYPES.get(shown.type, shown.type),
        about=shown.about or None,
        observations=shown.observations,
        evidence=[msgspec.to_builtins(item) for item in shown.evidence if not item.author],
        extras={registers.STANDS_FOR: mark_of(shown.fields["id"])},
        private=True,
    )


def free_name(view: View, title: str, mark: str, taken: Sequence[str] = ()) -> str:
    """Two lessons may have one title, and two entities may not."""
    name = " ".join(title.split())[: limits.NAME_CHARS - 20]
    entity = view.knowledge.entity(key_of(name))
    is_taken = (entity.alive and origin_of(entity) != mark) or key_of(name) in map(key_of, taken)
    return f"{name} ({mark.partition(':')[2][:8]})" if is_taken else name


def split_title(mark: str, observations: Sequence[str]) -> tuple[str | None, list[str]]:
    """The title that they give, and the others. A rule's title follows its words."""
    parts = [text.partition(":") for text in observations]
    titles = [rest.strip() for label, _, rest in parts if key_of(label) == "title"]
    others = ["".join(part) for part in parts if key_of(part[0]) != "title"]
    said = by_label(others)
    if not all(titles):
        raise bad_request("A title cannot be blank.")
    if not mark.startswith("session:") and not all(verdict_of(one)[0] for one in said["outcome"]):
        raise bad_request(f"An outcome is one of {', '.join(OUTCOMES)}: “Outcome: fixed. Why.”")
    words = [shorten(text, _TITLE_CHARS) for text in said["fix"] if mark.startswith("rule:")]
    return next(reversed([*words, *titles]), None), others


def builds_on_private(merged: MergedEntities, name: str, observations: Sequence[str]) -> bool:
    """Whether they correct a part that teammates do not have as its author sees it."""
    whole, shared = merged.entity(key_of(name)), merged.shared.entity(key_of(name))
    ours, theirs = by_label(observations_in(whole)), by_label(observations_in(shared))
    said = by_label(observations).keys()
    touched = (label for part in _PARTS if part & said for label in part)
    return not origin_of(shared) or any(set(ours[one]) != set(theirs[one]) for one in touched)


def same_parts(former: Sequence[str], added: Sequence[str]) -> list[tuple[str, str]]:
    """Each observation that is replaced, with the new one of its label."""
    heirs = {split_label(text)[0]: text for text in reversed(added)}
    return [(text, heirs[label]) for text in former if (label := split_label(text)[0]) in heirs]


def revision(entity: Entity, observations: Sequence[str]) -> tuple[list[str], list[str]]:
    """The observations to add, and those that they replace."""
    former, added = observations_in(entity), list(observations)
    if origin_of(entity).startswith("session:"):
        is_retitled = "title" in by_label(added)
        return added, [text for text in former if is_retitled and split_label(text)[0] == "title"]
    was, said = by_label(former), by_label(added)
    outcome, _ = verdict_of(next(reversed(said["outcome"] or was["outcome"]), ""))
    had_failed = verdict_of(next(reversed(was["outcome"]), ""))[0] == "failed"
    if said["fix"] and had_failed and said["fix"] != was["fix"]:
        added += [f"Failed: {fix}" for fix in was["fix"]]
        added += [] if said["outcome"] else ["Outcome: unknown"]
    elif said["outcome"] and not said["fix"] and origin_of(entity).startswith("lesson:"):
        added += [f"{'Fix' if outcome == 'fixed' else 'Last tried'}: {fix}" for fix in was["fix"]]
    replaced = by_label(added).keys() & _SINGLE
    return added, [text for text in former if split_label(text)[0] in replaced]
