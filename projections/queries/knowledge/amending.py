"""Divides a change to an entity into what teammates get and what stays in this clone.

Its author sees the shared and the private as one, and may send back any of it. What is private
stays so when it is said again or reworded; only `share` publishes it.
"""

from collections.abc import Sequence
from typing import Any

import msgspec

from loregraph.events.types import registers
from loregraph.events.types.authored import Write
from loregraph.events.types.registers import key_of
from loregraph.projections.knowledge.authoring import Addition, no_entity
from loregraph.projections.knowledge.merge import Entity
from loregraph.projections.knowledge.merged_entities import MergedEntities
from loregraph.projections.lessons.labelled import observations_in, split_label
from loregraph.projections.queries.knowledge.anchors import anchor_of
from loregraph.projections.queries.knowledge.staleness import is_stale, present_places
from loregraph.projections.view import View


class ListChange(msgspec.Struct, frozen=True):
    added: Sequence[str] = ()
    removed: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


class Correction(msgspec.Struct, frozen=True, kw_only=True):
    """Only what its author changed, so that it undoes nothing that came meanwhile."""

    name: str
    type: str | None = None
    significance: int | None = None
    observations: ListChange = ListChange()
    reworded: Sequence[tuple[str, str]] = ()
    private_title: str | None = None
    """The observation that holds a title which may not become its name."""
    tags: ListChange = ListChange()
    about: ListChange = ListChange()


def divide_addition(view: View, given: Addition) -> list[Addition]:
    """The shared part, then the private one; either may be missing."""
    sides = _Sides(view, given.name, private=given.private)
    # The rest of such an addition is drawn from its document or record.
    if any((registers.EXTRA, name) in sides.hidden for name in given.extras):
        sides = _Sides(view, given.name, private=True)
    for field, value in (("type", given.type), ("significance", given.significance)):
        if value is not None:
            is_same = key_of(str(value)) == key_of(str(sides.whole.value(field)))
            sides.put(field, value, private=is_same and (field, "") in sides.hidden)
    for field, texts in (("observations", given.observations), ("retracted", given.retracted)):
        for text in texts:
            sides.say(field, text)
    for item in given.evidence:
        slot = (registers.EVIDENCE, registers.slot_key(registers.EVIDENCE, item))
        sides.append("evidence", item, private=slot in sides.hidden)
    for former in given.supersedes:
        is_private = view.state.knowledge.merged().is_private_entity(key_of(former))
        sides.append("supersedes", former, private=is_private)
    if given.extras:
        sides.put("extras", given.extras, private=False)
    for field, wanted in (("tags", given.tags), ("about", given.about)):
        if wanted is not None:
            sides.replace_list(field, wanted)
    if sides.is_empty or (given.supersedes and not sides.whole.alive):
        sides.restate()
    # Only relabelling an entity does not vouch for it anew.
    is_relabelling = given.type or given.significance or given.tags is not None
    if not is_relabelling or given.about is not None or given.observations:
        sides.anchor()
    return sides.additions(given.reworded)


def divide_correction(view: View, given: Correction) -> list[Addition]:
    """As `divide_addition`. Empty if the entity already is as its author wants it."""
    sides = _Sides(view, given.name, private=False)
    if not sides.whole.alive:
        raise no_entity(given.name, "It has gone since you read it, so nothing was changed.")
    for field, value in (("type", given.type), ("significance", given.significance)):
        if value is not None:
            sides.put(field, value, private=(field, "") in sides.hidden)
    for old, new in given.reworded:
        sides.say("observations", new, private=sides.was_private(old))
    for text in given.observations.added:
        sides.say("observations", text)
    for text in [*given.observations.removed, *(old for old, _ in given.reworded)]:
        if sides.whole.observation(text):
            sides.say("retracted", text)
    if given.private_title:
        sides.say("observations", given.private_title, private=True)
        for text in observations_in(sides.whole):
            if split_label(text)[0] == "title":
                sides.say("retracted", text, private=True)
    sides.change_list("tags", given.tags)
    sides.change_list("about", given.about)
    if not sides.is_empty and (given.reworded or given.observations.added or given.about):
        sides.anchor()
    return sides.additions(given.reworded)


def renewed_anchors(view: View, name: str) -> dict[str, Any] | None:
    """What its code holds now, if it is stale."""
    entity = view.state.knowledge.merged().entity(key_of(name))
    if not (entity.alive and is_stale(view, entity)):
        return None
    return {place: anchor_of(view, place) for place in entity.about}


def session_as_amended(merged: MergedEntities, key: str, *, private: bool) -> Entity:
    """What a session's next record builds on. One that follows a private record is private."""
    shared = merged.shared.entity(key)
    is_private = private or (registers.EXTRA, registers.SESSION_RECORD) in merged.private_slots(key)
    return shared if shared.alive and not is_private else merged.entity(key)


class _Sides:
    """Gathers the fields of two additions. `private` is for a change that is private as a whole."""

    def __init__(self, view: View, name: str, *, private: bool) -> None:
        merged, key = view.state.knowledge.merged(), key_of(name)
        self.whole, self._shared = merged.entity(key), merged.shared.entity(key)
        self.hidden = merged.private_slots(key)
        said = self.whole.each(registers.OBSERVATION)
        self._private_texts = {key_of(one.text) for one in said if one.write.slot in self.hidden}
        self._view, self._name = view, name
        self._is_private = private or merged.is_private_entity(key)
        self._fields: dict[bool, dict[str, Any]] = {}
        """By whether they are private."""
        self._places: tuple[list[str], list[str]] | None = None
        """As `_lists`, once `about` was changed."""

    @property
    def is_empty(self) -> bool:
        return not self._fields

    def put(self, field: str, value: Any, *, private: bool) -> None:
        self._side(private)[field] = value

    def append(self, field: str, value: Any, *, private: bool) -> None:
        self._side(private).setdefault(field, []).append(value)

    def say(self, field: str, text: str, *, private: bool = False) -> None:
        self.append(field, text, private=private or key_of(text) in self._private_texts)

    def restate(self) -> None:
        self._side(private=False)

    def was_private(self, text: str) -> bool:
        """Of an observation that may have gone since its author read it."""
        if found := self.whole.observation(text):
            return found.write.slot in self.hidden
        key = registers.slot_key(registers.OBSERVATION, text)
        return all(item.key != key for item in self._ever(registers.OBSERVATION, private=False))

    def replace_list(self, field: str, wanted: Sequence[str]) -> None:
        seen, public = self._lists(field)
        said = _publishable(wanted, seen, public)
        if len(said) == len(wanted):
            self._put_lists(field, list(wanted), said)
        else:
            # A private list hides some of the team's items, which its author did not drop.
            theirs = _changed(public, said, [item for item in seen if item not in said])
            self._put_lists(field, list(wanted), None if theirs == public else theirs)
            if said and field == "about":
                self.restate()

    def change_list(self, field: str, change: ListChange) -> None:
        if not change:
            return
        seen, public = self._lists(field)
        added = _publishable(change.added, seen, public)
        # What takes the place of a private item may be its rewording.
        if any(self._had_privately(field, item, seen, public) for item in change.removed):
            added = []
        wanted = _changed(seen, change.added, change.removed)
        if (theirs := _changed(public, added, change.removed)) != public or wanted != seen:
            self._put_lists(field, wanted, None if theirs == public else theirs)

    def anchor(self) -> None:
        """Record what the code holds now: for the team, only of the places that it knows."""
        seen, public = self._places or self._lists("about")
        standing = self.whole.about
        if (fields := self._fields.get(False)) is not None:
            if public != self._shared.about:
                fields["about"] = public
            standing = fields.get("about", standing)
            fields["anchors"] = self._anchors(public)
        if fields is None or seen != public:
            if seen != standing:
                self.put("about", seen, private=True)
            self.put("anchors", self._anchors(seen), private=True)

    def additions(self, reworded: Sequence[tuple[str, str]]) -> list[Addition]:
        return [
            Addition(name=self._name, private=private, reworded=reworded, **fields)
            for private, fields in sorted(self._fields.items())
        ]

    def _side(self, private: bool) -> dict[str, Any]:
        return self._fields.setdefault(private or self._is_private, {})

    def _ever(self, field: str, *, private: bool) -> list[Write]:
        """Also the writes that have lost, or no longer count."""
        merged = self._view.state.knowledge.merged(lambda _, row: row.private == private)
        rows = merged.rows(self.whole.key)
        return [item for row in rows for item in row.edit.writes if item.field == field]

    def _had_privately(self, field: str, item: str, seen: list[str], public: list[str]) -> bool:
        if item in seen:
            return item not in public
        ours, theirs = (
            any(item in (one.value or ()) for one in self._ever(field, private=private))
            for private in (True, False)
        )
        return ours and not theirs

    def _lists(self, field: str) -> tuple[list[str], list[str]]:
        """As its author sees it, and as teammates do."""
        if field == "tags":
            return self.whole.tags, self._shared.tags
        return present_places(self._view, self.whole), present_places(self._view, self._shared)

    def _put_lists(self, field: str, wanted: list[str], public: list[str] | None) -> None:
        """None leaves the team's list as it is."""
        if public is not None:
            self.put(field, public, private=False)
        if wanted != public:
            self.put(field, wanted, private=True)
        if field == "about":
            self._places = (wanted, self._lists(field)[1] if public is None else public)

    def _anchors(self, places: list[str]) -> dict[str, Any] | None:
        return {place: anchor_of(self._view, place) for place in places} or None


def _publishable(items: Sequence[str], seen: list[str], public: list[str]) -> list[str]:
    secret = set(map(key_of, seen)) - set(map(key_of, public))
    return [item for item in items if key_of(item) not in secret]


def _changed(items: list[str], added: Sequence[str], removed: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*(item for item in items if item not in removed), *added]))
